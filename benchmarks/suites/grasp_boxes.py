"""The oriented 3D box of a carton on a table, from the search's own mask and rendered depth."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.random import Generator

from benchmarks.datasets import tabletop
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table
from novelty_ros import Recogniser
from novelty_ros.types.mask import Mask

TILTS_DEGREES, NOISES_MM = (0, 30, 60), (0, 2, 5)
SIZES_M = (0.2, 0.12, 0.08), (0.1, 0.06, 0.04), (0.15, 0.1, 0.02), (0.08, 0.05, 0.15)
DISTANCES_M = 0.55, 0.9
MAX_YAW_ERROR_DEGREES, MAX_SIZE_ERROR = 5, 0.1

ERRORS = Table(
    "errors",
    Column("camera's tilt from straight down", "{tilt}°"),
    Column("depth noise", "{noise} mm"),
    Column("within 5° and 10%", "{within:d} of {cartons:d}"),
    Column("largest error of the yaw", "{yaw:.1f}°"),
    Column("of the length", "{length:.1%}"),
    Column("of the width", "{width:.1%}"),
    Column("of the height", "{height:.1%}"),
    Column("of the centre", "{centre_mm:.1f} mm"),
)


def measure(run: Run) -> Measurements:
    """Find each carton at a random place and yaw, with nothing taught."""
    random, rows = np.random.default_rng(2), []
    conditions = list(product(TILTS_DEGREES, NOISES_MM))
    with Recogniser(run.new_folder() / "store.db", backbone=run.backbone) as robot:
        for tilt, noise in run.size(conditions, conditions[:1]):
            sizes = run.size(SIZES_M, SIZES_M[:1])
            errors = np.array([list(_errors(robot, size, tilt, noise, random)) for size in sizes])
            yaw, sides, centre = errors[:, 0], errors[:, 1:4], errors[:, 4]
            within = (yaw <= MAX_YAW_ERROR_DEGREES) & (sides <= MAX_SIZE_ERROR).all(axis=1)
            largest = yaw.max(), *sides.max(axis=0), 1000 * centre.max()
            rows.append((tilt, noise, within.sum(), len(sizes), *largest))
    return {ERRORS: rows}


def _errors(
    robot: Recogniser, size: tuple[float, float, float], tilt: int, noise: int, random: Generator
) -> Iterator[float]:
    """Yield the errors of the yaw (degrees), each side (a fraction) and the centre (metres)."""
    carton = tabletop.Carton(size, random.uniform(-np.pi, np.pi), *random.uniform(-0.08, 0.08, 2))
    pose = tabletop.camera_pose(np.radians(tilt), random.uniform(*DISTANCES_M))
    frame = tabletop.render(carton, pose, noise / 1000, random)
    objects = robot.find(frame.image, depth=frame.depth, camera_matrix=tabletop.MATRIX, pose=pose)
    true_box = Mask.trimmed(frame.mask, 0, 0, frame.mask.shape).box
    box = max(objects, key=lambda found: found.box.iou(true_box)).location.box_3d
    assert box
    yield abs((np.degrees(box.yaw - carton.yaw) + 90) % 180 - 90)
    yield from np.abs(np.divide(box.size, size) - 1)
    yield float(np.linalg.norm(np.subtract(box.centre, (carton.x, carton.y, size[2] / 2))))


SUITE = Suite(
    measure,
    (ERRORS,),
    tuned="The fit was developed on other renderings of the same four cartons, with true masks.",
)
