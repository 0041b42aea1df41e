"""Builds scenes from another detector's boxes, for a monitor that runs without perception."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count

import numpy as np

from novelty_ros.config.tuning.detection import ExternalScenesTuning
from novelty_ros.config.tuning.geometry import PixelVelocityTuning
from novelty_ros.detection.limits import checked_external_boxes
from novelty_ros.geometry.pixel_velocity import Waypoint, box_velocities, is_long_step, latest_jump
from novelty_ros.tracking.newcomers import find_newcomers
from novelty_ros.types.box import Box, ExternalDetection
from novelty_ros.types.labels import RESERVED_LABELS, label_key
from novelty_ros.types.scene import (
    Candidate,
    Jump,
    Location,
    Recognition,
    Regions,
    Scene,
    SceneObject,
    State,
)

FIRST_GENERATED_ID = 900_001
"""The first object id for boxes whose own ids are not numbers. It is well above the usual ones."""
MAX_ID_DIGITS = 18
"""A number with at most this many digits fits a 64-bit object id."""
ROW = 5
"""The number of values that a track keeps for each box."""
NO_LOCATION = Location(why_not="boxes alone give no metres")


class _Track:
    """The recent boxes with one of the detector's ids."""

    def __init__(self, object_id: int, stamp: int, box: Box) -> None:
        self.id, self.box, self.first_stamp, self.last_stamp = object_id, box, stamp, stamp
        self.rows = array("d", (0, *box))
        """For each box, the time since `first_stamp` and its four values.

        An object for each box would keep the garbage collector busy.
        """
        self.window_start = 0
        """The index in `rows` of the first box that the velocity is fitted to."""
        self._long_step_time = -1

    def add(self, stamp: int, box: Box, tuning: ExternalScenesTuning) -> None:
        rows, time, window_ns = self.rows, stamp - self.first_stamp, tuning.pixel_velocity.window_ns
        if is_long_step(self.box, box):
            self._long_step_time = time
        self.box, self.last_stamp = box, stamp
        rows.extend((time, *box))
        while (
            self.window_start < len(rows) - 2 * ROW and time - rows[self.window_start] > window_ns
        ):
            self.window_start += ROW
        while len(rows) > ROW * tuning.min_waypoints and time - rows[0] > 2 * window_ns:
            del rows[:ROW]
            self.window_start -= ROW

    def jump(self, tuning: PixelVelocityTuning) -> Jump | None:
        if self._long_step_time < (rows := self.rows)[0]:
            return None
        starts = range(0, len(rows), ROW)
        return latest_jump(
            [Waypoint(int(rows[i]), Box(*rows[i + 1 : i + ROW])) for i in starts], tuning
        )


class ExternalScenes:
    """Turns one detector's messages into scenes. Velocities come from the detector's own ids."""

    def __init__(self, camera: str, tuning: ExternalScenesTuning = ExternalScenesTuning()) -> None:
        self._camera, self._tuning = camera, tuning
        self._generated_ids = count(FIRST_GENERATED_ID)
        self._tracks: dict[str, _Track] = {}

    def scene(self, stamp: int, detections: Sequence[ExternalDetection]) -> Scene:
        """Return the scene of one message. Raises BrokenFrameError if its boxes are invalid.

        A box is tracked only if it has an id that no other box of the message has.
        """
        detections, tuning = checked_external_boxes(detections), self._tuning
        tracks = self._update_tracks(stamp, detections)
        velocities = _velocities(tracks.values(), tuning.pixel_velocity)
        lifetimes = {t.id: (t.first_stamp, t.last_stamp) for t in self._tracks.values()}
        new = find_newcomers(lifetimes, stamp, tuning.newcomers)
        untracked_ids = self._generated_ids if tracks else count(1)
        objects = []
        for box, scores, key in detections:
            track, recognition = tracks.get(key), _recognition(scores, tuning.max_candidates)
            velocity, speed_error = velocities.get(track, (None, 0.0))
            found = SceneObject(
                track.id if track else next(untracked_ids),
                box,
                recognition,
                detected=recognition.label or (recognition.state.value if scores else None),
                pixel_velocity=velocity,
                pixel_speed_error=speed_error,
                jump=track.jump(tuning.pixel_velocity) if track else None,
                examined=stamp,
                location=NO_LOCATION,
                is_new=track is not None and track.id in new,
                is_tracked=track is not None,
            )
            objects.append(found)
        return Scene(stamp, self._camera, Regions.DETECTIONS, tuple(objects), taught=None)

    def _update_tracks(
        self, stamp: int, detections: Sequence[ExternalDetection]
    ) -> dict[str, _Track]:
        """Add each box to the track of its id, and return those tracks."""
        earlier, uses = self._tracks, Counter([detection.id for detection in detections])
        self._tracks = {
            key: track
            for key, track in earlier.items()
            if 0 < stamp - track.last_stamp <= self._tuning.max_gap_ns
        }
        tracks = {}
        for box, _, key in detections:
            if not key or uses[key] > 1:
                continue
            if track := self._tracks.get(key):
                track.add(stamp, box, self._tuning)
            else:
                # A stamp that has not advanced ends a path, but the object is still the same.
                object_id = earlier[key].id if key in earlier else self._new_id(key)
                track = self._tracks[key] = _Track(object_id, stamp, box)
            tracks[key] = track
        return tracks

    def _new_id(self, key: str) -> int:
        is_number = key.isdecimal() and len(key) <= MAX_ID_DIGITS
        return int(key) if is_number else next(self._generated_ids)


def _velocities(
    tracks: Iterable[_Track], tuning: PixelVelocityTuning
) -> dict[_Track | None, tuple[tuple[float, float], float]]:
    """Return the velocity and the speed's error of each track that spans enough time."""
    by_length = defaultdict(list)
    for track in tracks:
        if track.rows[-ROW] - track.rows[track.window_start] >= tuning.min_span_ns:
            by_length[len(track.rows) - track.window_start].append(track)
    measured: dict[_Track | None, tuple[tuple[float, float], float]] = {}
    for batch in by_length.values():
        values = np.frombuffer(b"".join([track.rows[track.window_start :] for track in batch]))
        time, left, top, width, height = values.reshape(len(batch), -1, ROW).transpose(2, 0, 1)
        samples = np.stack([time, left + width / 2, top + height / 2], axis=2)
        velocities, errors = box_velocities(samples, width[:, -1] * height[:, -1], tuning)
        for track, (x, y), error in zip(batch, velocities.tolist(), errors.tolist(), strict=True):
            measured[track] = (x, y), error
    return measured


def _recognition(scores: Sequence[tuple[str, float]], max_candidates: int) -> Recognition:
    """Return a box's recognition. If it has only one class, the score makes no difference."""
    return _of_class(scores[0][0]) if len(scores) == 1 else _of_classes(scores, max_candidates)


@lru_cache(maxsize=4096)
def _of_class(name: str) -> Recognition:
    return _of_classes([(name, 1)], max_candidates=1)


def _of_classes(scores: Sequence[tuple[str, float]], max_candidates: int) -> Recognition:
    """Normalise the class scores to sum to 1, since the detector has decided that a box exists."""
    totals: dict[str, float] = {}
    spellings = {label_key(name): name for name, _ in scores if label_key(name)}
    for name, score in scores:
        if key := label_key(name):
            totals[key] = totals.get(key, 0) + (score if 0 < score < math.inf else 1e-12)
    ranked, total = Counter(totals).most_common(max_candidates), sum(totals.values())
    if not ranked or ranked[0][0] in RESERVED_LABELS:
        return Recognition(State.PENDING if ranked and ranked[0][0] == "pending" else State.UNKNOWN)
    candidates = tuple(Candidate(spellings[key], score / total) for key, score in ranked)
    return Recognition(State.KNOWN, candidates[0].label, None, candidates)
