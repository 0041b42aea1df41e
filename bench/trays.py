"""Teach objects from photographs, paste their other views on trays, and count each label."""

import argparse
import shutil
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from commands import novelty, replay
from pasting import eth80, tray

FAMILIES = [["car"], ["cup"], ["apple", "pear", "tomato"], ["cow", "dog", "horse"]]
"""Kinds from two families are clearly different."""
ROUNDS, TRAYS_A_ROUND, VIEWS_TAUGHT = 5, 10, 16


def one_round(objects, random, folder, teach_on_trays):
    """Whether each tray's counts are all exact. `objects` has each label's pictures."""
    untaught, truths = {}, []
    for label, pictures in objects.items():
        (lesson := folder / "lessons" / label).mkdir(parents=True)
        taught, untaught[label] = np.split(random.permutation(pictures), [VIEWS_TAUGHT])
        for picture in taught:
            if teach_on_trays:
                cv2.imwrite(str(lesson / picture.name), tray([picture], random)[0][..., ::-1])
            else:
                shutil.copy(picture, lesson)
    novelty("learn", folder / "lessons", "--store", folder / "store.db", "--regions", "objects")

    (folder / "trays").mkdir()
    for number in range(TRAYS_A_ROUND):
        labels = random.choice(list(objects), random.integers(4, 13)).tolist()
        image, _ = tray([random.choice(untaught[label]) for label in labels], random)
        cv2.imwrite(str(folder / f"trays/{number}.png"), image[..., ::-1])
        truths.append(Counter(labels))
    frames = replay(folder / "trays", folder)
    seen = [Counter(filter(None, (found["label"] for found in f["objects"]))) for f in frames]
    for counts, truth in zip(seen, truths, strict=True):
        if counts != truth:
            print(f"missing {dict(truth - counts)}, extra {dict(counts - truth)}")
    return [counts == truth for counts, truth in zip(seen, truths, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has eth80/ and eth80_masks/")
    parser.add_argument("--tuning", action="store_true", help="use the objects numbered 3 and 5")
    parser.add_argument("--all-kinds", action="store_true", help="all eight, look-alikes too")
    parser.add_argument("--teach-on-trays", action="store_true", help="not on ETH-80's backdrop")
    arguments = parser.parse_args()

    kinds, random, exact = eth80(arguments.data, arguments.tuning), np.random.default_rng(0), []
    for _ in range(ROUNDS):
        labels = kinds if arguments.all_kinds else [str(random.choice(f)) for f in FAMILIES]
        objects = {label: kinds[label][random.integers(len(kinds[label]))] for label in labels}
        with TemporaryDirectory() as scratch:
            exact += one_round(objects, random, Path(scratch), arguments.teach_on_trays)
    print(f"every label's count is exact on {sum(exact)} of {len(exact)} trays")


if __name__ == "__main__":
    main()
