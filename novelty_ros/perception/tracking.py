"""Follow boxes from frame to frame, by where each was heading."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from novelty_ros.scene import SECOND, Detection

LOST_AFTER = SECOND
"""A track that has had no box for this long ends, unless it was in the very last frame."""
MAX_GAP = 2 * SECOND
"""Between two frames. A longer gap ends every track."""
MAX_JITTER = SECOND // 5
"""A stamp that goes back by more than this is a jump, and ends every track."""
SPEED_WINDOW = SECOND // 2
SHORTEST_SPEED_SPAN = SECOND // 20
MAX_MISSING = 500
MAX_COST = 2.0
"""Roughly, in sizes of the box between where it was expected and where it is."""
OTHER_CLASS_COST = 0.5


@dataclass(eq=False)
class Track:
    id: int
    detection: Detection
    path: deque[tuple[int, tuple[float, float]]] = field(default_factory=deque)
    """The latest stamps, rising, each with the box's centre."""
    velocity: tuple[float, float] | None = None
    """In pixels a second."""

    def move(self, detection: Detection, stamp: int) -> None:
        self.detection = detection
        if self.path and stamp <= self.path[-1][0]:
            self.velocity = None  # An equal or late stamp says nothing about speed.
            return
        self.path.append((stamp, detection.box.centre))
        while len(self.path) > 2 and stamp - self.path[0][0] > SPEED_WINDOW:
            self.path.popleft()
        if stamp - self.path[0][0] >= SHORTEST_SPEED_SPAN:
            seconds = [(then - stamp) / SECOND for then, _ in self.path]
            # Rounded, so that a still box has a speed of exactly zero.
            x, y = np.polyfit(seconds, [centre for _, centre in self.path], 1)[0].round(6)
            self.velocity = float(x), float(y)

    def expected_centre(self, stamp: int) -> tuple[float, float]:
        seconds = max(stamp - self.path[-1][0], 0) / SECOND
        (x, y), (x_speed, y_speed) = self.detection.box.centre, self.velocity or (0, 0)
        return x + seconds * x_speed, y + seconds * y_speed


class Tracker:
    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self._in_view: list[Track] = []
        self._missing: list[Track] = []
        self._stamp = 0

    def update(self, detections: Sequence[Detection], stamp: int) -> list[Track]:
        """One track a detection, in the same order."""
        if not -MAX_JITTER <= stamp - self._stamp <= MAX_GAP:
            self._in_view, self._missing = [], []
        self._stamp = stamp
        known = self._in_view + [t for t in self._missing if stamp - t.path[-1][0] <= LOST_AFTER]

        matched = _match(known, detections, stamp)
        self._in_view = [
            matched.get(index) or Track(next(self._ids), detection)
            for index, detection in enumerate(detections)
        ]
        for track, detection in zip(self._in_view, detections, strict=True):
            track.move(detection, stamp)
        self._missing = [track for track in known if track not in self._in_view][:MAX_MISSING]
        return self._in_view


def _match(tracks: list[Track], detections: Sequence[Detection], stamp: int) -> dict[int, Track]:
    """The track that each detection continues, by the detection's index."""
    if not tracks or not detections:
        return {}
    expected = np.array([track.expected_centre(stamp) for track in tracks])[:, None]
    old_sizes = np.array([track.detection.box[2:] for track in tracks])[:, None]
    old_classes = np.array([track.detection.detected or "" for track in tracks])[:, None]
    centres = np.array([detection.box.centre for detection in detections])
    sizes = np.array([detection.box[2:] for detection in detections])
    classes = np.array([detection.detected or "" for detection in detections])

    costs = np.linalg.norm(centres - expected, axis=2) / np.sqrt(old_sizes.prod(axis=2))
    costs += np.abs(np.log(sizes / old_sizes)).sum(axis=2)
    costs += OTHER_CLASS_COST * (classes != old_classes)
    # Capped, so that hopeless pairs cannot pull good ones apart.
    rows, columns = linear_sum_assignment(np.fmin(costs, MAX_COST))
    return {
        int(column): tracks[row]
        for row, column in zip(rows, columns, strict=True)
        if costs[row, column] < MAX_COST
    }
