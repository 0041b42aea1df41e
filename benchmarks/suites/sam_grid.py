"""The guided search against SAM's point grid with every mask embedded, on the real scenes."""

import time
from collections.abc import Sequence
from functools import partial

import numpy as np
import timm
import torch

from benchmarks.baselines.sam_grid import Match, SamGrid
from benchmarks.datasets import scenes
from benchmarks.evaluating import add_scene_options, chosen_splits, evaluate, processor_and_threads
from benchmarks.jobs import Job, run_jobs
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.evaluation.matching import confidence, match_scene
from novelty_ros.io.decoding import decode_file
from novelty_ros.types.scene import Recognition, Regions, Scene, SceneObject, State

COMPARISON = Table(
    "comparison",
    Column("set", "{set}"),
    Column("our F1", "{f1:.3f}"),
    Column("the grid's, by class token", "{class_token_f1:.3f}"),
    Column("by mean patch", "{mean_patch_f1:.3f}"),
    Column("our seconds a picture", "{seconds:.1f}"),
    Column("in passes", "{passes:.0f}"),
    Column("the grid's seconds", "{grid_seconds:.1f}"),
    Column("times as fast", "{speed_up:.1f}"),
)


def measure(run: Run) -> Measurements:
    """Run the product and the baseline on the first ten test pictures of each set."""
    run.processor = processor_and_threads()
    jobs = [
        Job((COMPARISON.name, run.processor, split), partial(_compare, run, name, split))
        for name, split in chosen_splits(run).items()
    ]
    return {COMPARISON: run_jobs(run.cache, jobs)}


def _compare(run: Run, name: str, split: scenes.Split) -> Row:
    metrics, seconds = evaluate(run, split)
    passes = seconds / _seconds_for_a_pass()
    grid = SamGrid(points_per_side=run.size(16, 4))
    for picture in split.teach:
        grid.teach(decode_file(picture.path), picture.boxes)
    began = time.process_time()
    found = [grid.find(decode_file(picture.path)) for picture in split.test]
    grid_seconds = (time.process_time() - began) / len(found)
    scores = [best_f1(split, matches) for matches in zip(*found, strict=True)]
    return name, metrics.overall.f1, *scores, seconds, passes, grid_seconds, grid_seconds / seconds


@torch.inference_mode()
def _seconds_for_a_pass() -> float:
    """Return the processor time of timm's network, eager and in float32, for one 224-pixel crop."""
    network = timm.create_model(DEFAULT_BACKBONE, img_size=224, num_classes=0).eval()
    crop, stamps = torch.randn(1, 3, 224, 224), [time.process_time()]
    for _ in range(9):
        network(crop)
        stamps.append(time.process_time())
    return float(np.median(np.diff(stamps)))


def best_f1(split: scenes.Split, found: Sequence[Sequence[Match]]) -> float:
    """Return the F1 of each test picture's matches, at the threshold that suits them best."""
    taught, predictions, boxes = tuple(scenes.labels_of(split.teach)), [], 0
    for picture, matches in zip(split.test, found, strict=True):
        objects = tuple(
            SceneObject(number, box, Recognition(State.KNOWN, label, (1 - similarity) / 2))
            for number, (box, label, similarity) in enumerate(matches)
        )
        matching = match_scene(Scene(0, "", Regions.OBJECTS, objects, taught), picture.boxes)
        predictions += matching.predictions
        boxes += len(matching.taught)
    # Boxes are taken from the most confident object down, so a threshold only cuts this list.
    predictions.sort(key=lambda prediction: -confidence(prediction.found))
    correct = np.cumsum([prediction.correct for prediction in predictions])
    return float(np.max(2 * correct / (np.arange(1, len(correct) + 1) + boxes), initial=0))


SUITE = Suite(
    measure,
    (COMPARISON,),
    datasets=(scenes.FOLDER,),
    tuned=scenes.TUNING,
    has_tuning_split=True,
    add_options=partial(add_scene_options, pictures=10),
)
