"""ByteTrack, from Roboflow's `trackers`."""

import numpy as np
from scipy.stats import rankdata

from benchmarks.arrays import Array
from novelty_ros.types.box import Box

Tracks = list[dict[int, Box]]
"""For each frame, the box of each id."""


def confidence_scalings(scores: Array) -> list[Array]:
    """Return four ways to map a detector's unbounded scores to the 0..1 that ByteTrack needs."""
    return [
        np.ones_like(scores),
        np.minimum(scores / 100, 1),
        np.minimum(scores / np.median(scores), 1),
        rankdata(scores) / len(scores),
    ]


def byte_track(rows: Array, confidences: Array, frames: int, fps: int) -> Tracks:
    """Track the detections in the rows of a MOTChallenge file."""
    from supervision import Detections
    from trackers import ByteTrackTracker

    tracker, corners, tracks = ByteTrackTracker(frame_rate=fps), rows[:, 2:6].copy(), []
    corners[:, 2:] += corners[:, :2]
    for number in range(1, frames + 1):
        in_frame = rows[:, 0] == number
        found = tracker.update(Detections(corners[in_frame], confidence=confidences[in_frame]))
        pairs = zip(found.tracker_id, found.xyxy, strict=True)
        tracks.append({int(n): Box(*box[:2], *(box[2:] - box[:2])) for n, box in pairs if n >= 0})
    return tracks
