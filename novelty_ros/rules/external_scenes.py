"""Scenes from another detector's word alone, for a monitor that runs without perception."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import count

from novelty_ros.detection.limits import checked_external_boxes
from novelty_ros.geometry.pixel_velocity import SPEED_WINDOW, Waypoint, box_velocity, latest_jump
from novelty_ros.types.box import ExternalDetection
from novelty_ros.types.labels import RESERVED_LABELS, label_key
from novelty_ros.types.scene import (
    Candidate,
    Location,
    Recognition,
    Regions,
    Scene,
    SceneObject,
    State,
)
from novelty_ros.types.time import SECOND

CANDIDATES = 3
MAX_GAP = 2 * SECOND
LEAST_WAYPOINTS = 5
FIRST_MADE_UP = 900_001
"""Of the numbers for boxes whose ids are not numbers, well clear of those that are."""
NO_METRES = Location(why_not="boxes alone give no metres")


class ExternalScenes:
    def __init__(self, camera: str) -> None:
        self._camera = camera
        self._numbers = count(FIRST_MADE_UP)
        self._tracks: dict[str, tuple[int, list[Waypoint]]] = {}

    def scene(self, stamp: int, claims: Sequence[ExternalDetection]) -> Scene:
        claims = checked_external_boxes(claims)
        self._tracks = {
            key: (number, path)
            for key, (number, path) in self._tracks.items()
            if 0 < stamp - path[-1].stamp <= MAX_GAP
        }
        own = {key for key, uses in Counter(c.id for c in claims).items() if key and uses == 1}
        others = self._numbers if own else count(1)
        objects = [
            _object(c, *(self._follow(c, stamp) if c.id in own else (next(others), [])), stamp)
            for c in claims
        ]
        return Scene(stamp, self._camera, Regions.DETECTIONS, tuple(objects), taught=None)

    def _follow(self, claim: ExternalDetection, stamp: int) -> tuple[int, list[Waypoint]]:
        if claim.id not in self._tracks:
            is_number = claim.id.isdecimal() and len(claim.id) < 19
            self._tracks[claim.id] = int(claim.id) if is_number else next(self._numbers), []
        number, path = self._tracks[claim.id]
        path.append(Waypoint(stamp, claim.box))
        while len(path) > LEAST_WAYPOINTS and stamp - path[0].stamp > 2 * SPEED_WINDOW:
            del path[0]
        return number, path


def _object(claim: ExternalDetection, number: int, path: list[Waypoint], stamp: int) -> SceneObject:
    recognition, (velocity, error) = _recognition(claim.scores), box_velocity(path)
    return SceneObject(
        number,
        claim.box,
        recognition,
        detected=recognition.label or (recognition.state.value if claim.scores else None),
        pixel_velocity=velocity,
        pixel_speed_error=error,
        jump=latest_jump(path),
        examined=stamp,
        location=NO_METRES,
    )


def _recognition(scores: Sequence[tuple[str, float]]) -> Recognition:
    """The detector has decided that a thing is there, so its scores only share that out."""
    shares: dict[str, float] = {}
    spellings = {label_key(name): name for name, _ in scores if label_key(name)}
    for name, score in scores:
        if key := label_key(name):
            shares[key] = shares.get(key, 0) + (score if 0 < score < math.inf else 1e-12)
    ranked, total = Counter(shares).most_common(CANDIDATES), sum(shares.values())
    if not ranked or ranked[0][0] in RESERVED_LABELS:
        return Recognition(State.PENDING if ranked and ranked[0][0] == "pending" else State.UNKNOWN)
    candidates = tuple(Candidate(spellings[key], share / total) for key, share in ranked)
    return Recognition(State.KNOWN, candidates[0].label, None, candidates)
