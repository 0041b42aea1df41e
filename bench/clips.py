"""On cup.mp4 and box.mp4: is the taught flask known, the box unknown, and does each keep its id?"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from commands import FOOTAGE, novelty, replay

from novelty_ros.io.inputs import open_recording
from novelty_ros.types.box import Box

FIRST_SECOND = 27
COLOURS = {"cup.mp4": ((0, 0, 0), (180, 255, 40)), "box.mp4": ((15, 130, 130), (35, 255, 255))}
"""In HSV. The clips have no labels, but the flask alone is black, and the box alone is yellow."""


def learn(folder, frames, regions):
    (flask := folder / "lessons/flask").mkdir(parents=True)
    for number, recorded in enumerate(open_recording(FOOTAGE / "cup.mp4").frames):
        if number in frames:
            cv2.imwrite(str(flask / f"{number}.png"), recorded.decode()[..., ::-1])
    novelty("learn", flask.parent, "--store", folder / "store.db", "--regions", regions)


def subjects(clip, frames):
    """For each frame, the object whose box is the flask's or the box's, or None."""
    for recorded, frame in zip(open_recording(FOOTAGE / clip).frames, frames, strict=True):
        mask = cv2.inRange(cv2.cvtColor(recorded.decode(), cv2.COLOR_RGB2HSV), *COLOURS[clip])
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((5, 5)))  # The arm has a dark rim.
        mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((25, 25)))
        stats = cv2.connectedComponentsWithStats(mask)[2][1:]
        # A thumb can cut the flask in two.
        pieces = stats[stats[:, 4] > 0.2 * stats[:, 4].max()]
        corner, end = pieces[:, :2].min(axis=0), (pieces[:, :2] + pieces[:, 2:4]).max(axis=0)
        truth = Box(*corner, *(end - corner))
        matches = (found for found in frame["objects"] if truth.iou(Box(*found["box"])) >= 0.5)
        yield next(matches, None)


def one_id(clip, found):
    ((_, frames),) = Counter(subject["id"] for subject in found if subject).most_common(1)
    print(f"{clip}: one id in {frames} of {len(found)} frames")


def whole_frames(folder):
    learn(folder, range(FIRST_SECOND), "frame")
    for clip, first, state in [("cup.mp4", FIRST_SECOND, "known"), ("box.mp4", 0, "unknown")]:
        objects = [f["objects"][0] for f in replay(FOOTAGE / clip, folder, "--regions", "frame")]
        right = sum(found["state"] == state for found in objects[first:])
        print(f"whole frames of {clip}: {right} of {len(objects[first:])} {state}")


def boxes(folder, regions):
    learn(folder, range(0, FIRST_SECOND, 6), regions)
    frames = replay(FOOTAGE / "cup.mp4", folder)
    flasks = list(subjects("cup.mp4", frames))
    later = list(zip(flasks, frames, strict=True))[FIRST_SECOND:]
    known = sum(bool(flask and flask["label"]) for flask, _ in later)
    others = sum(any(o["label"] for o in f["objects"] if o is not flask) for flask, f in later)
    print(
        f"learned from 5 files with --regions {regions}: the flask's box is known in {known} of "
        f"{len(later)} later frames, and another box is called flask in {others}"
    )
    return flasks


def main():
    with TemporaryDirectory() as scratch:
        whole_frames(Path(scratch, "whole"))
        boxes(Path(scratch, "frame"), "frame")
        one_id("cup.mp4", boxes(folder := Path(scratch, "objects"), "objects"))
        one_id("box.mp4", list(subjects("box.mp4", replay(FOOTAGE / "box.mp4", folder))))


if __name__ == "__main__":
    main()
