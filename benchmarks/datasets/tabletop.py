"""Renders a depth camera's view of a box on a table, with a stereo camera's faults."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from novelty_ros.types.arrays import Doubles, Flags, Floats, Pixels

WIDTH, HEIGHT, FOCAL_PX = 640, 480, 600
MATRIX = np.array([[FOCAL_PX, 0, (WIDTH - 1) / 2], [0, FOCAL_PX, (HEIGHT - 1) / 2], [0, 0, 1]])
HOLE_SHARE = 0.05
"""The share of a noisy depth image's blocks that have no reading."""
BLOCK_PX = 4
"""The side of a hole, and the distance over which half of the noise is correlated."""


class Carton(NamedTuple):
    """A box that stands on the plane z = 0, in metres and radians."""

    size: tuple[float, float, float]
    yaw: float
    x: float = 0.0
    y: float = 0.0


class Rendered(NamedTuple):
    """One frame, and the carton's true pixels."""

    image: Pixels
    depth: Floats
    mask: Flags


def camera_pose(tilt: float, distance: float) -> Doubles:
    """Return the pose of a camera that looks at the origin, `tilt` radians off straight down."""
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("x", np.pi + tilt).as_matrix()
    pose[:3, 3] = -distance * pose[:3, 2]
    return pose


def render(carton: Carton, pose: Doubles, noise_m: float, random: Generator) -> Rendered:
    """Return a frame whose depth has the standard deviation `noise_m`, in whole millimetres."""
    pixels = np.dstack([*np.meshgrid(range(WIDTH), range(HEIGHT)), np.ones((HEIGHT, WIDTH))])
    rays, origin = pixels @ (pose[:3, :3] @ np.linalg.inv(MATRIX)).T, pose[:3, 3]
    turn, half = Rotation.from_euler("z", carton.yaw).as_matrix(), np.divide(carton.size, 2)
    start, directions = (origin - (carton.x, carton.y, half[2])) @ turn, rays @ turn
    with np.errstate(divide="ignore", invalid="ignore"):
        to_table = np.where(rays[..., 2] < -0.05, -origin[2] / rays[..., 2], 10)
        entries, exits = (
            (side * np.sign(directions) * half - start) / directions for side in (-1, 1)
        )
    to_carton, face = entries.max(axis=2), entries.argmax(axis=2)
    mask = to_carton < exits.min(axis=2)

    on_carton = (start + to_carton[..., None] * directions) / half
    is_print = (np.abs(on_carton[..., 0]) < 0.6) & (np.abs(on_carton[..., 1]) < 0.3)
    paint = np.where(is_print[..., None], (240, 220, 90), (190, 50, 40))
    image = np.where(mask[..., None], paint * np.array([0.7, 0.85, 1])[face, None], (150, 160, 165))
    image = cv2.GaussianBlur(image + random.normal(0, 4, image.shape), (3, 3), 0.6)
    depth = np.where(mask, to_carton, to_table).astype(np.float32)
    depth = np.round(_with_faults(depth, noise_m, random) if noise_m else depth, 3)
    return Rendered(image.clip(0, 255).astype(np.uint8), depth, mask)


def _with_faults(depth: Floats, noise_m: float, random: Generator) -> Floats:
    """Add noise, holes, and readings at edges that lie between the near and the far surface."""
    blocks = HEIGHT // BLOCK_PX, WIDTH // BLOCK_PX
    smooth = cv2.resize(random.normal(size=blocks), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    noise = noise_m * (smooth / smooth.std() + random.normal(size=depth.shape)) / np.sqrt(2)
    holes = np.kron(random.random(blocks) < HOLE_SHARE, np.ones((BLOCK_PX, BLOCK_PX), bool))
    return np.where(holes, np.nan, cv2.blur(depth, (3, 3)) + noise).astype(np.float32)
