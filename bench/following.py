"""On vtest.avi with a real detector's boxes: our ids against ByteTrack's, scored by motmetrics."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import motmetrics
import numpy as np
import pets
import supervision
from commands import FOOTAGE, replay
from scipy.stats import rankdata
from trackers import ByteTrackTracker

from novelty_ros.types.box import Box

SCALINGS = {
    "all 1": np.ones_like,
    "over 100": lambda scores: np.minimum(scores / 100, 1),
    "over the median": lambda scores: np.minimum(scores / np.median(scores), 1),
    "by rank": lambda scores: rankdata(scores) / len(scores),
}
"""ByteTrack needs confidences in 0..1, and this detector's are not."""
LOOKED_AT = 150
"""The tracker's mistakes in these frames were studied while it was designed."""


def byte_track(rows, scores):
    """Each frame's boxes, by id."""
    tracker, corners = ByteTrackTracker(frame_rate=pets.FPS), rows[:, 2:6].copy()
    corners[:, 2:] += corners[:, :2]
    for number in range(1, pets.FRAMES + 1):
        here = rows[:, 0] == number
        found = tracker.update(supervision.Detections(corners[here], confidence=scores[here]))
        yield {
            int(name): Box(*box[:2], *(box[2:] - box[:2]))
            for name, box in zip(found.tracker_id, found.xyxy, strict=True)
            if name >= 0
        }


def report(name, frames, truth):
    events, later = (motmetrics.MOTAccumulator(auto_id=True) for _ in range(2))
    for number, boxes in enumerate(frames, start=1):
        people = truth[truth[:, 0] == number]
        overlaps = np.array([[Box(*p[2:6]).iou(b) for b in boxes.values()] for p in people])
        distances = np.where(overlaps >= 0.5, 1 - overlaps, np.nan)
        events.update(people[:, 1], list(boxes), distances)
        if number > LOOKED_AT:
            later.update(people[:, 1], list(boxes), distances)
    names = ["idf1", "mota", "num_switches", "num_false_positives", "num_misses"]
    idf1, mota, *errors = motmetrics.metrics.create().compute(events, metrics=names).iloc[0]
    print(f"{name}: IDF1 {idf1:.3f}, MOTA {mota:.3f}; switches, false, missed: {np.int_(errors)}")
    idf1, mota = motmetrics.metrics.create().compute(later, metrics=names[:2]).iloc[0]
    print(f"  after frame {LOOKED_AT}: IDF1 {idf1:.3f}, MOTA {mota:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has pets09/")
    folder = parser.parse_args().data / "pets09"

    truth, rows = pets.labels(folder), np.loadtxt(folder / "det.txt", delimiter=",")
    for name, scale in SCALINGS.items():
        report(f"ByteTrack, confidences {name}", byte_track(rows, scale(rows[:, 6])), truth)
    with TemporaryDirectory() as scratch:
        options = ["--detections", folder / "det.txt", "--fps", pets.FPS]
        frames = replay(FOOTAGE / "vtest.avi", Path(scratch), *options)
    report("ours", [{o["id"]: Box(*o["box"]) for o in f["objects"]} for f in frames], truth)


if __name__ == "__main__":
    main()
