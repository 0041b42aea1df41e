"""`attribute` on drawn road signs, and `part_of` on cups pasted into photos of people."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from commands import novelty, replay
from pasting import cut_out, eth80, paste, surface
from sklearn.metrics import roc_auc_score

from novelty_ros.detection.cropping import crop_window
from novelty_ros.io.datasets import pictures_in
from novelty_ros.io.decoding import decode_file
from novelty_ros.types.box import Box

COLOURS = {"red": (200, 25, 35), "blue": (25, 70, 190), "green": (20, 140, 70)}
CORNERS = {"octagon": 8, "circle": 64, "square": 4}
EACH = 40
SIGN_RULE = "attribute: {label: stop sign, has: {colour: red, shape: octagon}}"
PART_RULE = "part_of: {part: {label: cup}, whole: {detected: person}}"


def sign(colour, shape, random):
    """STOP on a sign of any size, tilt and shade, on a drawn surface."""
    piece, turn = np.zeros((256, 256, 4), np.uint8), 2 * np.pi / CORNERS[shape]
    angles = turn * (np.arange(CORNERS[shape]) + 0.5)
    outline = np.c_[np.cos(angles), np.sin(angles)] / np.cos(turn / 2)
    paint = np.clip(random.uniform(0.75, 1.2) * np.array(COLOURS[colour]), 0, 255)
    for reach, fill in ((110, (245,) * 3), (102, paint.tolist())):
        cv2.fillPoly(piece, [np.int32(128 + reach * outline)], (*fill, 255))
    cv2.putText(piece, "STOP", (48, 150), cv2.FONT_HERSHEY_SIMPLEX, 2.1, (245, 245, 245, 255), 8)
    tilt = cv2.getRotationMatrix2D((128, 128), random.uniform(-8, 8), 1)
    height = random.integers(160, 360)
    box = Box(*random.integers(20, [880, 340]), height * random.uniform(0.75, 1), height)
    paste(image := surface(random), cv2.warpAffine(piece, tilt, (256, 256)), box)
    return image


def signs(random):
    """The label is taught from red octagons alone, and the attributes from every sort."""
    sorts = [(colour, shape) for colour in COLOURS for shape in CORNERS]
    lessons = [("stop sign", sign("red", "octagon", random)) for _ in range(8)]
    for colour, shape in sorts * 3:
        image = sign(colour, shape, random)
        lessons += [(f"colour={colour}", image), (f"shape={shape}", image)]
    wrong = [sign(*sorts[1 + n % (len(sorts) - 1)], random) for n in range(EACH)]
    return lessons, [sign("red", "octagon", random) for _ in range(EACH)], wrong


def people(data):
    """The photos with a large person and no cup, each with all its people's labelled boxes."""
    classes = (data / "coco128/classes.txt").read_text().splitlines()
    for path in pictures_in(data / "coco128/images"):
        if not (labels := data / f"coco128/labels/{path.stem}.txt").exists():
            continue
        photo, rows = decode_file(path), np.loadtxt(labels, ndmin=2).reshape(-1, 5)
        names, sizes = [classes[int(n)] for n in rows[:, 0]], np.tile(photo.shape[1::-1], 2)
        boxes = [
            Box(x - width / 2, y - height / 2, width, height)
            for name, (x, y, width, height) in zip(names, rows[:, 1:] * sizes, strict=True)
            if name == "person"
        ]
        if "cup" not in names and any(min(box[2:]) > 120 for box in boxes):
            yield photo, boxes


def with_cup(photo, boxes, cup, held, random):
    """Wholly within the largest person's box, or clear of everybody. None if there is no room."""
    piece, largest = cut_out(random.choice(cup)), max(boxes, key=lambda box: box.area)
    width = random.integers(70, 100)
    height = width * piece.shape[0] // piece.shape[1]
    for _ in range(500):
        box = Box(
            *random.integers(0, np.subtract(photo.shape[1::-1], [width, height])), width, height
        )
        if box.ios(largest) == 1 if held else not any(box.ios(other) for other in boxes):
            paste(image := photo.copy(), piece, box)
            return image, box
    return None


def parts(data, random):
    """The cup is taught from crops of other views, pasted into other photos."""
    taught, rest = np.split(random.permutation(eth80(data, tuning=False)["cup"][0]), [16])
    photos, lessons = list(people(data)), []
    for number in range(16):
        image, box = with_cup(*photos[number % 4], taught[number:][:1], True, random)
        lessons.append(("cup", image[crop_window(box, image)]))
    normal, wrong = (
        [made[0] for photo in photos[4:] if (made := with_cup(*photo, rest, held, random))]
        for held in (True, False)
    )
    return lessons, normal, wrong


def measure(rule, regions, lessons, normal, wrong):
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        named = [(f"lessons/{label}", image) for label, image in lessons]
        for number, (place, image) in enumerate(named + [("shown", i) for i in normal + wrong]):
            (folder / place).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / place / f"{number}.png"), image[..., ::-1])
        novelty("learn", folder / "lessons", "--store", folder / "store.db", "--regions", regions)
        (folder / "rules.yaml").write_text(f"rules: [{{name: it, {rule}}}]")
        frames = replay(folder / "shown", folder, "--rules", folder / "rules.yaml", "--fps", 0.1)
    verdicts, odd = [f["verdicts"][0] for f in frames], np.arange(len(frames)) >= len(normal)
    violated = np.array([verdict["state"] == "violated" for verdict in verdicts])
    unseen = np.array([not verdict["objects"] for verdict in verdicts])
    print(
        f"{rule}: AUROC {roc_auc_score(odd, [verdict['score'] for verdict in verdicts]):.3f}; "
        f"violated in {sum(violated & ~odd)} of {len(normal)} normal images and "
        f"{sum(violated & odd)} of {len(wrong)} others; the object was not picked in "
        f"{sum(unseen & ~odd)} and {sum(unseen & odd)}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has coco128/ and eth80/")
    data = parser.parse_args().data
    measure(SIGN_RULE, "objects", *signs(np.random.default_rng(0)))
    measure(PART_RULE, "frame", *parts(data, np.random.default_rng(0)))


if __name__ == "__main__":
    main()
