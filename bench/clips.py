"""Teach the first second of cup.mp4. Is the rest of it known, and is box.mp4 unknown?"""

from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from commands import FOOTAGE, novelty, replay

from novelty_ros.replay.inputs import open_recording
from novelty_ros.scene import SECOND


def report(what, frames, state):
    objects = [frame["objects"][0] for frame in frames]
    right = sum(found["state"] == state for found in objects)
    novelties = [found["novelty"] for found in objects]
    print(
        f"{what}: {right} of {len(objects)} {state}, "
        f"novelty {min(novelties):.2f} to {max(novelties):.2f}"
    )


def main():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (flask := folder / "lessons/flask").mkdir(parents=True)
        shots = open_recording(FOOTAGE / "cup.mp4").shots
        for shot in takewhile(lambda shot: shot.stamp < SECOND, shots):
            cv2.imwrite(str(flask / f"{shot.stamp}.png"), shot.decode()[..., ::-1])
        novelty("learn", flask.parent, "--store", folder / "store.db")
        later = [frame for frame in replay("cup.mp4", folder) if frame["stamp"] >= 1]
        report("later frames of cup.mp4", later, "known")
        report("frames of box.mp4", replay("box.mp4", folder), "unknown")


if __name__ == "__main__":
    main()
