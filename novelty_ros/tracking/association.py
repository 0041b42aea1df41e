"""Which box continues which object.

A cost is, roughly, minus the logarithm of how likely the pair is. Place, size, colour and the
backbone's embedding each add a term. Sizes are roots of areas, and embeddings lie radii apart.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from novelty_ros.tracking.colour_descriptor import colour_distance
from novelty_ros.tracking.track import Observation, Track
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.box import Box
from novelty_ros.types.time import SECOND

NEW_OBJECT = 9.0
"""A pair that costs more is two objects."""
LOST_AFTER = 4 * SECOND
JITTER = 0.15
"""Of a box's centre, in sizes."""
SWERVE, ANY_SPEED = 0.35, 2.5
"""Sizes a second by which an object strays from its heading or, with none yet, from its place."""
STOP, OTHER_CLASS, DOUBT = 1.0, 1.0, 3.0
DOUBTFUL_WITHIN = SECOND // 2
"""A doubtful box does not bring back an object that has been missing for longer."""
COLOUR_WEIGHT, USUAL_COLOUR = 14, 0.45
LOOKS_WEIGHT, USUAL_LOOKS = 10, 0.65
"""A distance over the usual one counts against a pair, and one under it for it."""
CROWDED_TRUST = 0.5
SIZE_JITTER = np.array([0.25, 0.15])
"""Of the logarithms of width and height."""
JUMP = NEW_OBJECT + 2
"""For any distance at all, so that only a good likeness makes up for it."""
JUMP_WITHIN, JUMP_LIKENESS = SECOND // 2, 0.5
OTHER_THING, DRIFTED = 1.05, 1.25
"""From its recent views, and from its first. Nothing that far off continues an object."""
SWAPPED = 0.7
"""The same for an object that was holding still, in a box of the same size."""


def match(
    tracks: Sequence[Track], observations: Sequence[Observation], embeddings: Floats | None
) -> dict[int, Track]:
    """The track that each sight continues, by the sight's index. All sights are of one frame."""
    tracks = [track for track in tracks if observations and _may_continue(track, observations[0])]
    if not tracks:
        return {}
    boxes = _Boxes(observations, embeddings)
    moves, jumps = np.stack([boxes.costs(track) for track in tracks], axis=1)
    # Sure boxes go to sure objects first, or a second box on an object could grow into its twin.
    sure = np.outer([t.confirmed for t in tracks], [not s.detection.doubtful for s in observations])
    matched, free = {}, np.ones_like(sure)
    for costs in (np.where(sure, moves, np.inf), np.fmin(moves, jumps)):
        # Capped, so that hopeless pairs cannot pull good ones apart.
        capped = np.where(free, np.fmin(costs, NEW_OBJECT), NEW_OBJECT)
        for row, column in zip(*linear_sum_assignment(capped), strict=True):
            if capped[row, column] < NEW_OBJECT:
                matched[int(column)] = tracks[row]
                free[row], free[:, column] = False, False
    return matched


def is_lost(track: Track, era: int, stamp: int) -> bool:
    return track.last.time.era != era or stamp - track.last.time.stamp > LOST_AFTER


def _may_continue(track: Track, observation: Observation) -> bool:
    missed = observation.time.number - track.last.time.number - 1
    if missed < 0 or is_lost(track, observation.time.era, observation.time.stamp):
        return False
    return track.confirmed or not missed


def _was_missed(track: Track, observation: Observation) -> bool:
    return observation.time.number > track.last.time.number + 1


class _Boxes:
    def __init__(self, observations: Sequence[Observation], embeddings: Floats | None) -> None:
        self._frame, self._embeddings = observations[0], embeddings
        self._centres = np.array([observation.steady_centre for observation in observations])
        self._sides = np.array([observation.detection.box[2:] for observation in observations])
        self._colours = np.stack([observation.colours for observation in observations])
        self._clipped = np.array([observation.clipped for observation in observations])
        crowded = np.array([observation.crowded for observation in observations])
        self._trust = np.where(crowded, CROWDED_TRUST, 1)
        self._classes = np.array(
            [observation.detection.detected or "" for observation in observations]
        )
        self._doubtful = np.array([observation.detection.doubtful for observation in observations])
        self._plain = ~(self._clipped | crowded | self._doubtful)

    def costs(self, track: Track) -> tuple[Doubles, Doubles]:
        """Of each box as the track's next: by moving there, and by jumping there."""
        sides = np.median(
            [observation.detection.box[2:] for observation in track.path[-5:]], axis=0
        )
        place, expected = self._place(track, sides)
        resized = np.abs(np.log(self._sides / sides))
        rest = self._box(track, resized) + self._colour(track)
        if self._embeddings is None or not track.gallery:
            return place + rest, np.full(len(rest), np.inf)

        distance = track.gallery.distance(self._embeddings)
        rest += self._trust * LOOKS_WEIGHT * (np.maximum(distance, 0.25) - USUAL_LOOKS)
        same_box = (resized.max(axis=1) < 0.2) & self._plain
        limit = np.where(same_box & track.gallery.steady, SWAPPED, OTHER_THING)
        drifted = (track.gallery.drift(self._embeddings) > DRIFTED) & self._plain
        rest[(distance > limit) | drifted] = np.inf
        return place + rest, np.where(
            self._may_jump(track, expected, distance), JUMP + rest, np.inf
        )

    def _box(self, track: Track, resized: Doubles) -> Doubles:
        """For its size, its class and its score."""
        # A box grows quickly as its object comes into the picture.
        slack = np.where(self._clipped | track.last.clipped, 3, 1)[:, None]
        cost = np.minimum(np.sum((resized / (slack * SIZE_JITTER)) ** 2, axis=1) / 2, 4)
        cost += OTHER_CLASS * (self._classes != (track.last.detection.detected or ""))
        away = self._frame.time.stamp - track.last.time.stamp
        long_missed = away > DOUBTFUL_WITHIN and _was_missed(track, self._frame)
        cost[self._doubtful] += np.inf if long_missed else DOUBT
        return np.asarray(cost)

    def _colour(self, track: Track) -> Doubles:
        usual = np.sum([observation.colours for observation in track.path[-10:]], axis=0)
        unlike = colour_distance(self._colours, usual[None] / np.linalg.norm(usual))[:, 0]
        return np.asarray(self._trust * COLOUR_WEIGHT * (unlike - USUAL_COLOUR))

    def _place(self, track: Track, sides: Doubles) -> tuple[Doubles, Box]:
        """The cost of each box's place, and the box that was expected."""
        seconds = max(self._frame.time.stamp - track.last.time.stamp, 0) / SECOND
        heading = track.heading()
        stayed = track.last.steady_centre
        went_on = stayed if heading is None else stayed + seconds * heading
        spread = JITTER + seconds * (ANY_SPEED if heading is None else SWERVE)
        variance = spread**2 * sides.prod()
        on, still = (
            np.sum((self._centres - at) ** 2, axis=1) / variance for at in (went_on, stayed)
        )
        expected = Box(*(went_on + self._frame.pan - sides / 2), *sides)
        was_missing = _was_missed(track, self._frame)
        if was_missing and not expected.within(self._frame.image).area:
            return np.full(len(on), np.inf), expected  # It has left, and this one is arriving.
        stop = STOP * (1 + 3 * was_missing)
        return np.fmin(on / 2, still / 2 + stop) + 2 * np.log(spread / JITTER), expected

    def _may_jump(self, track: Track, expected: Box, distance: Floats) -> NDArray[Any]:
        """Not at the picture's edge, where one part leaves a belt as its twin arrives."""
        before, now = track.last.time, self._frame.time
        just_seen = now.number == before.number + 1 or now.stamp - before.stamp <= JUMP_WITHIN
        leaving = track.last.clipped or expected.sides_on_edge_of(self._frame.image)
        return np.asarray((just_seen and not leaving) & self._plain & (distance < JUMP_LIKENESS))
