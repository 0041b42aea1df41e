"""Whether each object gets one box and no more, from the default detector and two others."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from benchmarks.baselines.detectors import PatchRegions, by_objectness
from benchmarks.datasets import coco128, eth80
from benchmarks.datasets.trays import tray
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.config.settings import DEFAULT_DETECTOR
from novelty_ros.io.datasets import pictures_in
from novelty_ros.io.decoding import decode_file
from novelty_ros.models.detector import Detector
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box, Detection

FindBoxes = Callable[[Pixels], list[Detection]]

OUTSIDE_COCO = "calculator", "headphones", "projector"
MIN_IOU, LARGE_SHARE = 0.5, 0.01

FIGURES = Table(
    "figures",
    Column("", "{detector}"),
    Column("Large objects among the best 20 boxes", "{recall_at_20:.1%}"),
    Column("Large objects, at the defaults", "{large_recall:.1%} of {large:d}"),
    Column("Small objects, at the defaults", "{small_recall:.1%} of {small:d}"),
    Column("Large objects with two boxes or more", "{duplicated:.1%}"),
    Column("Boxes a frame", "{boxes_per_frame:.1f}"),
    Column("Things outside COCO's classes with a box", "{outside_found:d} of {outside:d}"),
    Column("Pasted trays with one box an object and no other", "{exact_trays:d} of {trays:d}"),
    transposed=True,
)


def measure(run: Run) -> Measurements:
    """Run each detector on COCO's photos, on Office's and on trays. Tuning uses only the trays."""
    detector = Detector(DEFAULT_DETECTOR)
    detectors: dict[str, FindBoxes] = {
        "the default": detector.detect,
        "DETR's objectness alone": partial(by_objectness, detector),
        "backbone's patch features": PatchRegions().detect,
    }
    rows = []
    for name, find in detectors.items():
        on_photos = (
            [None] * 9 if run.tuning_data else [*_on_coco(run, find), *_on_office(run, find)]
        )
        rows.append((name, *on_photos, *_on_trays(run, find)))
    return {FIGURES: rows}


def _hits(truth: Box, boxes: Sequence[Box]) -> int:
    return sum(truth.iou(box) >= MIN_IOU for box in boxes)


def _confident(detections: Sequence[Detection]) -> list[Box]:
    return [detection.box for detection in detections if not detection.low_confidence]


def _on_coco(run: Run, find: FindBoxes) -> Row:
    in_best_20, large, small, box_counts = [], [], [], []
    for photo, objects in coco128.load(run.data):
        boxes = _confident(detections := find(photo))
        box_counts.append(len(boxes))
        for _, truth in objects:
            if truth.area > LARGE_SHARE * Box.around(photo).area:
                large.append(_hits(truth, boxes))
                in_best_20.append(_hits(truth, [found.box for found in detections[:20]]) > 0)
            else:
                small.append(_hits(truth, boxes))
    return (
        np.mean(in_best_20),
        np.mean(np.array(large) > 0),
        len(large),
        np.mean(np.array(small) > 0),
        len(small),
        np.mean(np.array(large) > 1),
        np.mean(box_counts),
    )


def _on_office(run: Run, find: FindBoxes) -> Row:
    """These photos have no labelled boxes, but each shows its object large and in the middle."""
    found = []
    for kind in OUTSIDE_COCO:
        for photo in map(decode_file, pictures_in(run.data / "office10/webcam" / kind)):
            whole = Box.around(photo)
            centre, boxes = Box(*whole.centre, 1, 1), _confident(find(photo))
            found.append(
                any(b.area > 0.15 * whole.area and centre.intersection(b).area for b in boxes)
            )
    return sum(found), len(found)


def _on_trays(run: Run, find: FindBoxes) -> Row:
    random, exact = np.random.default_rng(0), []
    objects = eth80.objects_of(eth80.load(run.data, tuning=run.tuning_data))
    pictures = [picture for views in objects for picture in views]
    for _ in range(run.size(50, 1)):
        chosen = random.choice(len(pictures), random.integers(4, 13))
        image, truths = tray([pictures[index] for index in chosen], random)
        boxes = _confident(find(image))
        exact.append(len(boxes) == len(truths) and all(_hits(truth, boxes) for truth in truths))
    return sum(exact), len(exact)


SUITE = Suite(
    measure,
    (FIGURES,),
    datasets=("coco128", "office10", *eth80.FOLDERS),
    tuned="The detector's post-processing was tuned with the first row of this table known.",
    has_tuning_split=True,
)
