"""Tiny drawn stand-ins for the data sets and the clips, in the same layout, for smoke runs."""

from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.datasets import bottles, scenes
from benchmarks.datasets.images import save_image
from benchmarks.datasets.pasting import paste
from novelty_ros.io.annotations import LabelledBox, LabelledPicture
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box

SIDE = 64
CLIP_SIZE, CLIP_FPS, CLIP_FRAMES = (320, 240), 3, 24
"""A clip lasts 8 s, since the demo's bag takes 7 s from one."""
PEOPLE = 4
ETH80_KINDS = "apple", "car", "cow", "cup", "dog", "horse", "pear", "tomato"
OFFICE_CLASSES = "calculator", "headphones", "mug", "projector"
CALIBRATION = """<Camera>
<Geometry width="320" height="240" dpx="0.01" dpy="0.01"/>
<Intrinsic focal="4" kappa1="0" cx="160" cy="120" sx="1"/>
<Extrinsic tx="0" ty="0" tz="15000" rx="2.2" ry="0" rz="0"/>
</Camera>"""


def draw_datasets(data: Path, names: Iterable[str]) -> None:
    """Write stand-ins for the named data sets into a new folder."""
    data.mkdir()
    for name in names:
        if not (data / name).exists():
            _DRAWERS[name](data, np.random.default_rng(0))


def draw_clip(path: Path) -> None:
    """Write a stand-in for the clip of this name: a black flask, a yellow box, or people."""
    random = np.random.default_rng(0)
    codec = cv2.VideoWriter.fourcc(*("MJPG" if path.suffix == ".avi" else "mp4v"))
    video = cv2.VideoWriter(str(path), codec, CLIP_FPS, CLIP_SIZE)
    for frame in range(1, CLIP_FRAMES + 1):
        image = random.integers(170, 180, (*CLIP_SIZE[::-1], 3), np.uint8)
        if path.stem == "cup":
            cv2.rectangle(image, (120 + frame, 50, 60, 140), (15, 15, 15), cv2.FILLED)
        elif path.stem == "box":
            cv2.rectangle(image, (90 + frame, 80, 130, 80), (20, 210, 230), cv2.FILLED)
        else:
            for person in range(PEOPLE):
                colour = 60 * person, 40, 220 - 60 * person
                cv2.rectangle(image, _person_box(person, frame), colour, cv2.FILLED)
        video.write(image)
    video.release()


def _person_box(person: int, frame: int) -> tuple[int, int, int, int]:
    return 20 + 55 * person + 3 * frame, 60 + 20 * person, 24, 60


def _view(identity: int, random: Generator) -> tuple[Pixels, Pixels]:
    """Return a random view of the polygon that a number stands for, and its mask."""
    design = np.random.default_rng(identity)
    corners = int(design.integers(4, 9))
    angles = 2 * np.pi * np.arange(corners) / corners + random.normal(0, 0.3)
    radii = SIDE * design.uniform(0.3, 0.45, (corners, 1))
    points = (SIDE / 2 + radii * np.c_[np.cos(angles), np.sin(angles)]).astype(np.int32)
    mask = np.zeros((SIDE, SIDE), np.uint8)
    cv2.fillPoly(mask, [points], (255,))
    image = np.where(mask[..., None], design.permutation([20, int(design.integers(230)), 230]), 110)
    return (image + random.integers(0, 20, image.shape)).astype(np.uint8), mask


def _draw_classes(folder: Path, names: Iterable[object], count: int, random: Generator) -> None:
    for identity, name in enumerate(names):
        for number in range(count):
            save_image(folder / f"{name}/{number}.png", _view(identity, random)[0])


def _cub200(data: Path, random: Generator) -> None:
    _draw_classes(data / "cub200/train", range(8), 4, random)
    _draw_classes(data / "cub200/test", range(8), 2, random)
    # This test picture is of another class, so that there is a wrong answer to measure.
    save_image(data / "cub200/test/0/2.png", _view(1, random)[0])


def _flowers17(data: Path, random: Generator) -> None:
    for number in range(4):
        save_image(data / f"flowers17/{number}.png", _view(100 + number, random)[0])


def _office10(data: Path, random: Generator) -> None:
    _draw_classes(data / "office10/amazon", OFFICE_CLASSES, 1, random)
    _draw_classes(data / "office10/webcam", OFFICE_CLASSES, 2, random)


def _eth80(data: Path, random: Generator) -> None:
    names = [f"{kind}{number}" for kind in ETH80_KINDS for number in (1, 2, 3, 5)]
    for identity, name in enumerate(names):
        for number in range(4):
            image, mask = _view(identity, random)
            save_image(data / f"eth80/{name}/{number}.png", image)
            save_image(data / f"eth80_masks/{name}/{number}.png", mask)


def _coco128(data: Path, random: Generator) -> None:
    (data / "coco128/labels").mkdir(parents=True)
    (data / "coco128/classes.txt").write_text("person\nball\n")
    for number in range(6):
        image = random.integers(150, 170, (300, 400, 3), np.uint8)
        cv2.rectangle(image, (20, 30, 160, 240), random.integers(0, 120, 3).tolist(), cv2.FILLED)
        cv2.circle(image, (360, 30), 12, (220, 40, 40), cv2.FILLED)
        save_image(data / f"coco128/images/{number}.png", image)
        labels = "0 0.25 0.5 0.4 0.8\n1 0.9 0.1 0.06 0.08\n"
        (data / f"coco128/labels/{number}.txt").write_text(labels)


def _cookies(data: Path, random: Generator) -> None:
    box = Box(100, 60, 2 * SIDE, 2 * SIDE)
    for folder, number in product(("teach", "good", "cracked"), range(2)):
        image = random.integers(110, 130, (*CLIP_SIZE[::-1], 3), np.uint8)
        paste(image, np.dstack(_view(0, random)), box)
        if folder == "cracked":
            cv2.line(image, (140, 110), (190, 140), (0, 0, 0), 3)
        save_image(data / f"cookies/{folder}/{number}.png", image)
    (data / "cookies/cracks.json").write_text('{"0.png": [[140, 110, 190, 140]]}')


def _scenes(data: Path, random: Generator) -> None:
    parts = [LabelledBox(f"part {n}", Box(40 + 2 * SIDE * n, 60, SIDE, SIDE)) for n in range(2)]
    for name, (split, count) in product(scenes.SETS, {"teach": 2, "test": 1}.items()):
        folder, pictures = data / scenes.FOLDER / name, []
        boxes = parts[:1] if name == "screws" else parts  # The real set has one label too.
        for number in range(count):
            image = random.integers(110, 130, (*CLIP_SIZE[::-1], 3), np.uint8)
            for identity, labelled in enumerate(boxes):
                paste(image, np.dstack(_view(identity, random)), labelled.box)
            save_image(path := folder / f"images/{split}{number}.png", image)
            pictures.append(LabelledPicture(path, tuple(boxes)))
        scenes.write_coco(folder / f"{split}.json", pictures)


def _pets09(data: Path, _: Generator) -> None:
    (folder := data / "pets09").mkdir()
    rows = [
        (frame, person + 1, *_person_box(person, frame), 1, 0.1 * frame, person, 0)
        for frame in range(1, CLIP_FRAMES + 1)
        for person in range(PEOPLE)
    ]
    for name in ("gt.txt", "det.txt"):
        np.savetxt(folder / name, rows, "%g", ",")
    (folder / "View_001.xml").write_text(CALIBRATION)


def _bottles(data: Path, random: Generator) -> None:
    (data / bottles.FOLDER).mkdir()
    codec = cv2.VideoWriter.fourcc(*"mp4v")
    video = cv2.VideoWriter(str(data / bottles.CLIP), codec, CLIP_FPS, (640, 360))
    for _ in range(CLIP_FRAMES):
        image = random.integers(170, 180, (360, 640, 3), np.uint8)
        for x, y in bottles.POINTS:
            cv2.rectangle(image, (x - 30, y - 100, 60, 180), (200, 90, 40), cv2.FILLED)
        video.write(image)
    video.release()
    (data / bottles.COUNTS).write_text(f"first_frame,last_frame,bottles\n0,{CLIP_FRAMES - 1},3\n")


def _mnist(data: Path, random: Generator) -> None:
    values = np.arange(120) % 10
    images = random.integers(0, 20, (len(values), 28, 28), np.uint8)
    for image, value in zip(images, values, strict=True):
        cv2.putText(image, str(value), (5, 23), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (255,), 2)
    train, test = slice(100), slice(100, None)
    np.savez(
        data / "mnist.npz",
        x_train=images[train],
        y_train=values[train],
        x_test=images[test],
        y_test=values[test],
    )


_DRAWERS: dict[str, Callable[[Path, Generator], None]] = {
    "bottles": _bottles,
    "coco128": _coco128,
    "cookies": _cookies,
    "cub200": _cub200,
    "eth80": _eth80,
    "eth80_masks": _eth80,
    "flowers17": _flowers17,
    "mnist.npz": _mnist,
    "office10": _office10,
    "pets09": _pets09,
    "scenes": _scenes,
}
