"""What the search makes of a taught ETH-80 object in another colour, and at another rotation."""

from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from shutil import copy

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.arrays import Array, generators, shuffled
from benchmarks.datasets import eth80
from benchmarks.jobs import Job, run_jobs
from benchmarks.replaying import learn_folder
from benchmarks.resources import processor
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table
from novelty_ros.config.settings import LearnerSettings, PerceptionSettings
from novelty_ros.evaluation.matching import MIN_IOU
from novelty_ros.io.decoding import decode_file
from novelty_ros.pipeline.photo_scenes import PhotoInspector
from novelty_ros.store.opening import open_existing
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Regions, Scene

CASES = "As it is", "Rotated by a random angle", "With its hue turned by 180°"
OUTCOMES = {
    "own": "its own label",
    "other": "another label",
    "unknown": "unknown",
    "missed": "no box",
}

VIEWS = Table(
    "views",
    Column("another view of a taught object", "{case}"),
    Column("pictures", "{pictures:d}"),
    *(Column(heading, f"{{{key}:.0%}}") for key, heading in OUTCOMES.items()),
)


def add_options(parser: ArgumentParser) -> None:
    """Add the number of trials."""
    parser.add_argument("--trials", type=int, default=2, metavar="N", help="draws of four objects")


def measure(run: Run) -> Measurements:
    """Count the outcomes of each case over all trials."""
    objects = eth80.objects_of(eth80.load(run.data, tuning=run.tuning_data))
    coloured, jobs = list(filter(eth80.is_coloured, objects)), []
    for seed, random in enumerate(generators(run.size(run.options.trials, 1))):
        chosen = shuffled(coloured, random)[: run.size(4, 1)]
        jobs.append(Job((processor(), seed, chosen), partial(_trial, run, chosen, random)))
    rows = []
    by_case: Array = np.concatenate(run_jobs(run.cache, jobs)).T
    for case, outcomes in zip(CASES, by_case, strict=True):
        rows.append((case, len(outcomes), *(np.mean(outcomes == key) for key in OUTCOMES)))
    return {VIEWS: rows}


def _trial(run: Run, objects: list[eth80.Views], random: Generator) -> list[list[str]]:
    """Teach five views of each object. Return the outcomes of two other views, (views, cases)."""
    photos, taught = run.new_folder(), run.size(5, 2)
    tested: list[Path] = []
    for views in (shuffled(views, random) for views in objects):
        (folder := photos / eth80.name_of(views[0])).mkdir()
        for picture in views[:taught]:
            copy(picture, folder)
        tested += views[taught : taught + run.size(2, 1)]
    settings = PerceptionSettings(backbone=run.backbone)
    with open_existing(learn_folder(run, photos, Regions.OBJECTS), read_only=True) as store:
        inspector = PhotoInspector(store, [], settings, LearnerSettings())
    outcomes = []
    for picture in tested:
        image, mask, degrees = decode_file(picture), eth80.mask_of(picture), random.uniform(0, 360)
        rotated = _rotated(image, degrees), _rotated(mask, degrees)
        shown = (image, mask), rotated, (eth80.twin(picture), mask)
        label = eth80.name_of(picture)
        outcomes.append([_outcome(inspector.scene(picture, i), m, label) for i, m in shown])
    return outcomes


def _rotated(image: Pixels, degrees: float) -> Pixels:
    """Turn a picture about its centre. The backdrop at its edges is drawn out into the corners."""
    whole = Box.around(image)
    turn = cv2.getRotationMatrix2D(whole.centre, degrees, 1)
    turned = cv2.warpAffine(image, turn, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(turned, np.uint8)


def _outcome(scene: Scene, mask: Pixels, label: str) -> str:
    truth = Box(*cv2.boundingRect((mask > 127).astype(np.uint8)))
    found = max(scene.objects, key=lambda found: found.box.iou(truth), default=None)
    if not found or found.box.iou(truth) < MIN_IOU:
        return "missed"
    return {label: "own", None: "unknown"}.get(found.recognition.label, "other")


SUITE = Suite(
    measure, (VIEWS,), datasets=eth80.FOLDERS, has_tuning_split=True, add_options=add_options
)
