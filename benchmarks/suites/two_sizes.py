"""Objects that are each taught at two sizes, 25% apart, before a fixed camera and a moving one."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from scipy.ndimage import rotate

from benchmarks.arrays import shuffled
from benchmarks.datasets import eth80
from benchmarks.datasets.images import save_image
from benchmarks.datasets.pasting import HEIGHT, WIDTH, paste, surface
from benchmarks.replaying import learn_folder
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table
from novelty_ros import Recogniser
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.geometry.viewpoint import Viewpoint
from novelty_ros.io.depth_arrays import read_viewpoint
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.model import recognise_views
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.single_picture import find_objects
from novelty_ros.store.lessons import Store
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Regions

KINDS = "car", "cup", "tomato"
LENGTHS_M = {"small": 0.12, "large": 0.15}
MATRIX = np.array([[900, 0, WIDTH / 2], [0, 900, HEIGHT / 2], [0, 0, 1]])
FIXED_DISTANCE_M, DISTANCES_M, TABLE_M = 1.0, (0.65, 1.5), 1.6
DEPTH_NOISE_M, COLUMNS, ROWS = 0.002, 3, 2
LESSONS = 3
"""The number of lessons for each label."""

NAMED = Table(
    "named",
    Column("lessons", "{lessons}"),
    Column("pictures", "{pictures}"),
    Column("named right", "{right:d} of {objects:d}"),
    Column("by appearance alone", "{by_appearance:d}"),
)


class Part(NamedTuple):
    """A flat cut-out of a real object, with a length in metres."""

    label: str
    piece: Pixels
    length: float


class Picture(NamedTuple):
    """A view from above, with the true label and box of each part."""

    image: Pixels
    depth: Floats
    truth: list[tuple[str, Box]]


def measure(run: Run) -> Measurements:
    """Teach from photos at one distance, and from objects at many. Name new pictures with each."""
    random, kinds = np.random.default_rng(0), eth80.load(run.data, tuning=run.tuning_data)
    parts = [
        Part(f"{size} {kind}", eth80.cut_out(eth80.side_view(kinds[kind][0])), length)
        for kind in run.size(KINDS, KINDS[:1])
        for size, length in LENGTHS_M.items()
    ]
    repeats, lessons = range(run.size(8, 1)), range(run.size(LESSONS, 1))
    engine = InferenceEngine.load(PerceptionSettings(backbone=run.backbone))

    def one_at_a_time(times: range) -> Iterable[Picture]:
        return (_picture([part], [FIXED_DISTANCE_M], random) for _ in times for part in parts)

    def together(times: range, distances: int) -> Iterable[Picture]:
        for _ in times:
            nearest, farthest = np.log(DISTANCES_M)
            drawn = np.exp(random.uniform(nearest, farthest, distances))
            yield _picture(parts, np.resize(drawn, len(parts)).tolist(), random)

    fixed = _learn_photos(run, one_at_a_time(lessons))
    varied = _learn_objects(run, together(lessons, len(parts)))
    rows = [
        ("one distance", "one object, at that distance", fixed, one_at_a_time(repeats), False),
        ("one distance", "six objects, at another distance", fixed, together(repeats, 1), False),
        ("one distance", "each object at its own distance", fixed, together(repeats, 6), False),
        ("any distance", "each object at its own distance", varied, together(repeats, 6), False),
        ("any distance", "the same, with depth", varied, together(repeats, 6), True),
    ]
    return {
        NAMED: [
            (taught, shown, *_count_right(engine, store, pictures, has_depth))
            for taught, shown, store, pictures, has_depth in rows
        ]
    }


def _picture(parts: Sequence[Part], distances: Sequence[float], random: Generator) -> Picture:
    """Put each part anywhere in a cell of its own, at any rotation."""
    image, depth, truth = surface(random), np.full((HEIGHT, WIDTH), TABLE_M), []
    cells, cell_size = (
        shuffled(list(np.ndindex(COLUMNS, ROWS)), random),
        (WIDTH // COLUMNS, HEIGHT // ROWS),
    )
    for part, distance, cell in zip(parts, distances, cells, strict=False):
        turned = rotate(part.piece, random.uniform(0, 360), order=1)
        left, top, width, height = cv2.boundingRect((turned[..., 3] > 127).astype(np.uint8))
        turned = turned[top : top + height, left : left + width]
        scale = part.length * MATRIX[0, 0] / distance / max(part.piece.shape[:2])
        size = np.round(scale * np.array([width, height])).astype(int)
        corner = np.multiply(cell, cell_size) + random.integers(15, cell_size - size - 15)
        paste(image, turned, box := Box(*corner.tolist(), *size.tolist()))
        is_part = cv2.resize(turned[..., 3], size.tolist()) > 127
        depth[corner[1] :, corner[0] :][: size[1], : size[0]][is_part] = distance
        truth.append((part.label, box))
    lit = image * random.uniform(0.9, 1.1) + random.normal(0, 2, image.shape)
    depth += random.normal(0, DEPTH_NOISE_M, depth.shape) * depth**2
    return Picture(lit.clip(0, 255).astype(np.uint8), depth.astype(np.float32), truth)


def _learn_photos(run: Run, pictures: Iterable[Picture]) -> Path:
    """Learn a folder of photos, as `novelty learn` does. Return the store."""
    folder = run.new_folder()
    for number, (image, _, ((label, _),)) in enumerate(pictures):
        save_image(folder / label / f"{number}.png", image)
    return learn_folder(run, folder, Regions.OBJECTS)


def _learn_objects(run: Run, pictures: Iterable[Picture]) -> Path:
    """Teach the objects that the Python API finds in pictures with depth. Return the store."""
    store = run.new_folder() / "store.db"
    with Recogniser(store, backbone=run.backbone) as robot:
        for image, depth, truth in pictures:
            objects = robot.find(image, depth=depth, camera_matrix=MATRIX)
            for label, box in truth:
                robot.teach(label, objects[np.argmax([box.iou(found.box) for found in objects])])
    return store


def _count_right(
    engine: InferenceEngine, store: Path, pictures: Iterable[Picture], has_depth: bool
) -> tuple[int, int, int]:
    """Return how many parts are named right, how many there are, and how many look right."""
    with closing(Store(store)) as opened:
        model = Learner(opened).model
    right = objects = by_appearance = 0
    for image, depth, truth in pictures:
        viewpoint = read_viewpoint(image, depth, MATRIX, None) if has_depth else Viewpoint()
        scene, seen = find_objects(image, engine, PerceptionSettings(), model, count(1), viewpoint)
        objects += len(truth)
        for label, box in truth:
            known = (o for o in scene.objects if o.recognition.label and o.box.iou(box) > 0.5)
            if found := next(known, None):
                right += found.recognition.label == label
                alone = recognise_views(model, [seen.views[found.id]])
                by_appearance += alone.candidates[0].label == label
    return right, objects, by_appearance


SUITE = Suite(measure, (NAMED,), datasets=eth80.FOLDERS, has_tuning_split=True)
