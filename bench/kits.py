"""A kit of 12 taught objects, pasted on drawn trays: complete, or with one fault."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import yaml
from commands import novelty, replay
from pasting import eth80, tray

PARTS, VIEWS_TAUGHT = 12, 16
FAULTS = "none", "missing", "none", "extra", "none", "foreign", "none", "swapped for a foreign"


def choose(kinds, random):
    """One object of each kind, then a second of four kinds. The rest are foreign."""
    shuffled = [[kind[i] for i in random.permutation(len(kind))] for kind in kinds.values()]
    order = random.permutation(len(shuffled))
    objects = [shuffled[k][rank] for rank in range(min(map(len, shuffled))) for k in order]
    return objects[:PARTS], objects[PARTS:]


def parts_of(fault, untaught, foreign, random):
    things = list(untaught)
    if fault in ("missing", "swapped for a foreign"):
        del things[random.integers(PARTS)]
    if fault not in ("none", "missing"):
        others = untaught if fault == "extra" else foreign
        things.append(others[random.integers(len(others))])
    return [random.choice(pictures) for pictures in things]


def one_kit(kinds, trays, random, folder):
    """Each tray's fault and verdict."""
    kit, foreign = choose(kinds, random)
    labels, untaught = [pictures[0].parent.name for pictures in kit], []
    for label, pictures in zip(labels, kit, strict=True):
        (lesson := folder / "lessons" / label).mkdir(parents=True)
        taught, rest = np.split(random.permutation(pictures), [VIEWS_TAUGHT])
        untaught.append(rest)
        for picture in taught:
            cv2.imwrite(str(lesson / picture.name), tray([picture], random)[0][..., ::-1])
    novelty("learn", folder / "lessons", "--store", folder / "store.db", "--regions", "objects")

    (folder / "trays").mkdir()
    faults = [FAULTS[number % len(FAULTS)] for number in range(trays)]
    for number, fault in enumerate(faults):
        image, _ = tray(parts_of(fault, untaught, foreign, random), random)
        cv2.imwrite(str(folder / f"trays/{number}.png"), image[..., ::-1])
    rule = {"name": "the kit is complete", "contains": dict.fromkeys(labels, 1)}
    (folder / "rules.yaml").write_text(yaml.safe_dump({"rules": [rule]}))
    frames = replay(folder / "trays", folder, "--rules", folder / "rules.yaml", "--fps", 0.1)
    return list(zip(faults, (frame["verdicts"][0] for frame in frames), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has eth80/ and eth80_masks/")
    parser.add_argument("--tuning", action="store_true", help="use the objects numbered 3 and 5")
    parser.add_argument("--kits", type=int, default=4)
    parser.add_argument("--trays", type=int, default=80, help="of each kit")
    arguments = parser.parse_args()

    kinds, random, results = eth80(arguments.data, arguments.tuning), np.random.default_rng(0), []
    for _ in range(arguments.kits):
        with TemporaryDirectory() as scratch:
            results += one_kit(kinds, arguments.trays, random, Path(scratch))
    for fault, verdict in results:
        if (fault == "none") == (verdict["state"] == "violated"):
            print(
                f"fault {fault}, but {verdict['state']} at {verdict['score']:.2f}: {verdict['why']}"
            )
    for fault in dict.fromkeys(FAULTS):
        violated = [verdict["state"] == "violated" for ours, verdict in results if ours == fault]
        print(f"fault {fault}: {sum(violated)} of {len(violated)} trays are violated")


if __name__ == "__main__":
    main()
