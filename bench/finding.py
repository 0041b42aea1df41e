"""Does each object get a box, and only one? For the default finder, and for its rivals."""

import argparse
import time
from pathlib import Path

import numpy as np
from pasting import eth80, tray
from patch_regions import PatchRegions

from novelty_ros.config.settings import DEFAULT_DETECTOR
from novelty_ros.detection.postprocess import SURE
from novelty_ros.io.datasets import pictures_in
from novelty_ros.io.decoding import decode_file
from novelty_ros.models.detector import Detector
from novelty_ros.types.box import Box, Detection

OUTSIDE_COCO = ("calculator", "headphones", "projector")


class ObjectnessAlone(Detector):
    """The detector's own scores, with no sifting."""

    def find(self, image):
        ranked = sorted(self.propose(image), key=lambda found: -found.score)
        return [Detection(found.box, doubtful=found.score < SURE) for found in ranked]


def hits(truth, boxes):
    return sum(truth.iou(box) >= 0.5 for box in boxes)


def sure(found):
    return [detection.box for detection in found if not detection.doubtful]


def on_coco(finder, folder):
    best20, large, small, counts, seconds = [], [], [], [], 0
    for picture in pictures_in(folder / "images"):
        image, labels = decode_file(picture), folder / "labels" / f"{picture.stem}.txt"
        seconds -= time.perf_counter()
        found = finder.find(image)
        seconds += time.perf_counter()
        counts.append(len(sure(found)))
        rows = np.array(labels.read_text().split() if labels.exists() else [], float)
        for _, x, y, width, height in rows.reshape(-1, 5):
            shares = [x - width / 2, y - height / 2, width, height]
            truth = Box(*np.multiply(shares, image.shape[1::-1] * 2))
            (large if width * height > 0.01 else small).append(hits(truth, sure(found)))
            if width * height > 0.01:
                best20.append(hits(truth, [detection.box for detection in found[:20]]))
    large, small = np.array(large), np.array(small)
    print(
        f"  coco128: recall at 20 boxes {np.mean(np.array(best20) > 0):.1%} of {len(large)};"
        f" at the defaults {np.mean(large > 0):.1%},"
        f" small objects {np.mean(small > 0):.1%} of {len(small)},"
        f" duplicates {np.mean(large > 1):.1%}, {np.mean(counts):.1f} boxes a frame"
    )
    return seconds


def on_office(finder, folder):
    """These photos have no boxes. Each shows its object large and in the middle."""
    boxed = []
    for picture in (path for kind in OUTSIDE_COCO for path in pictures_in(folder / kind)):
        whole = Box.around(image := decode_file(picture))
        middle = Box(*whole.centre, 1, 1)
        boxes = sure(finder.find(image))
        boxed.append(any(box.area > 0.15 * whole.area and middle.within(box).area for box in boxes))
    print(f"  office10, outside COCO's classes: {sum(boxed)} of {len(boxed)} get a box")


def on_trays(finder, data, tuning):
    random, exact = np.random.default_rng(0), 0
    pictures = [path for kind in eth80(data, tuning).values() for one in kind for path in one]
    for _ in range(50):
        image, truths = tray(random.choice(pictures, random.integers(4, 13)), random)
        boxes = sure(finder.find(image))
        exact += len(boxes) == len(truths) and all(hits(truth, boxes) for truth in truths)
    print(f"  pasted trays: {exact} of 50 have one box an object, and no other")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has coco128/, office10/, eth80/ and eth80_masks/")
    parser.add_argument("--detector", default=DEFAULT_DETECTOR)
    parser.add_argument("--tuning", action="store_true", help="only trays of objects 3 and 5")
    arguments = parser.parse_args()

    finders = {
        "the default": Detector(arguments.detector),
        "objectness alone": ObjectnessAlone(arguments.detector),
        "patch features": PatchRegions(),
    }
    seconds = []
    for name, finder in finders.items():
        print(name, flush=True)
        on_trays(finder, arguments.data, arguments.tuning)
        if not arguments.tuning:
            on_office(finder, arguments.data / "office10/webcam")
            seconds.append(on_coco(finder, arguments.data / "coco128"))
            print(f"  time: {seconds[-1] / seconds[0]:.2f} of the default's")


if __name__ == "__main__":
    main()
