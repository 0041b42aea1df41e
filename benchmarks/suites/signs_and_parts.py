"""An `attribute` rule on drawn road signs, and a `part_of` rule on cups in photos of people."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.arrays import auroc, pick, shuffled
from benchmarks.datasets import coco128, eth80
from benchmarks.datasets.images import save_image
from benchmarks.datasets.pasting import paste
from benchmarks.datasets.signs import VARIANTS, draw_sign
from benchmarks.replaying import UNRELATED_FPS, learn_folder, replay_images
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.detection.cropping import crop_window
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Regions

SIGN_RULE = {
    "name": "Stop signs are red octagons",
    "attribute": {"label": "stop sign", "has": {"colour": "red", "shape": "octagon"}},
}
PART_RULE = {
    "name": "A cup lies within a person",
    "part_of": {"part": {"label": "cup"}, "whole": {"detected": "person"}},
}
LESSON_PHOTOS = 4
"""The number of photos that the cup is taught in. They are not judged."""
MIN_PERSON_SIDE_PX = 120

VERDICTS = Table(
    "verdicts",
    Column("rule", "{rule}"),
    Column("AUROC", "{auroc:.3f}"),
    Column("normal ones `violated`", "{normal_violated:d} of {normal:d}"),
    Column("others `violated`", "{others_violated:d} of {others:d}"),
    Column("the rule's object not found", "{not_found:d} of {pictures:d}"),
)


class Pictures(NamedTuple):
    """The pictures for one rule."""

    lessons: list[tuple[str, Pixels]]
    normal: list[Pixels]
    violating: list[Pixels]


def measure(run: Run) -> Measurements:
    """Teach and judge the pictures of both rules."""
    signs = _judge(run, SIGN_RULE, Regions.OBJECTS, _signs(run, np.random.default_rng(0)))
    cups = _judge(run, PART_RULE, Regions.FRAME, _cups(run, np.random.default_rng(0)))
    return {VERDICTS: [signs, cups]}


def _judge(run: Run, rule: dict[str, Any], taught_regions: Regions, pictures: Pictures) -> Row:
    photos, count = run.new_folder(), len(pictures.normal)
    for number, (label, image) in enumerate(pictures.lessons):
        save_image(photos / label / f"{number}.png", image)
    store, images = learn_folder(run, photos, taught_regions), pictures.normal + pictures.violating
    frames = replay_images(run, images, [rule], store=store, fps=UNRELATED_FPS)
    scores = [frame.verdicts[0].score or 0.0 for frame in frames]
    row = [rule["name"], auroc(scores[:count], scores[count:])]
    for part in (frames[:count], frames[count:]):
        row += sum(frame.is_violated() for frame in part), len(part)
    return *row, sum(not frame.verdicts[0].objects for frame in frames), len(frames)


def _signs(run: Run, random: Generator) -> Pictures:
    """Teach the label from red octagons alone, and the attributes from every variant."""
    (proper, *others), count = VARIANTS, run.size(40, 2)
    lessons = [("stop sign", draw_sign(*proper, random)) for _ in range(run.size(8, 1))]
    for colour, shape in run.size(VARIANTS * 3, VARIANTS[::4]):
        image = draw_sign(colour, shape, random)
        lessons += [(f"colour={colour}", image), (f"shape={shape}", image)]
    violating = [draw_sign(*others[number % len(others)], random) for number in range(count)]
    return Pictures(lessons, [draw_sign(*proper, random) for _ in range(count)], violating)


def _cups(run: Run, random: Generator) -> Pictures:
    """Teach the cup from crops of other views, which are pasted into other photos."""
    views, taught = shuffled(eth80.load(run.data)["cup"][0], random), run.size(16, 2)
    photos, lessons = [], []
    for photo, objects in coco128.load(run.data):
        people = [box for name, box in objects if name == "person"]
        has_large_person = any(min(box[2:]) > MIN_PERSON_SIDE_PX for box in people)
        if has_large_person and all(name != "cup" for name, _ in objects):
            photos.append((photo, people))
    for number, view in enumerate(views[:taught]):
        pasted = _with_cup(*photos[number % LESSON_PHOTOS], [view], random, held=True)
        assert pasted, "a photo for the lessons has no room for the cup"
        image, box = pasted
        lessons.append(("cup", image[crop_window(box, image)]))
    normal, violating = (
        [
            pasted[0]
            for photo, people in photos[LESSON_PHOTOS:]
            if (pasted := _with_cup(photo, people, views[taught:], random, held=held))
        ]
        for held in (True, False)
    )
    return Pictures(lessons, normal, violating)


def _with_cup(
    photo: Pixels, people: list[Box], cup: eth80.Views, random: Generator, *, held: bool
) -> tuple[Pixels, Box] | None:
    """Paste a cup within the largest person, or clear of everybody. None if there is no room."""
    piece, largest = eth80.cut_out(pick(cup, random)), max(people, key=lambda box: box.area)
    width = int(random.integers(70, 100))
    height = width * piece.shape[0] // piece.shape[1]
    for _ in range(500):
        left, top = random.integers(0, np.subtract(photo.shape[1::-1], [width, height]))
        box = Box(left, top, width, height)
        if box.ios(largest) == 1 if held else not any(box.ios(person) for person in people):
            paste(image := photo.copy(), piece, box)
            return image, box
    return None


SUITE = Suite(measure, (VERDICTS,), datasets=("coco128", *eth80.FOLDERS), tuned=coco128.TUNING)
