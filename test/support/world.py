"""A drawn world for a depth camera on a robot that drives and turns: a ball before a wall."""

from dataclasses import dataclass
from types import SimpleNamespace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from novelty_ros.types.box import Box

WIDTH, HEIGHT = 320, 240
MATRIX = np.array([[200.0, 0, 160], [0, 200, 120], [0, 0, 1]])
DISTORTION = np.array([-0.2, 0.05, 0, 0, 0])
MOUNT = [0.2, 0.0, 0.6]
OPTICAL = Rotation.from_quat([0.5, -0.5, 0.5, -0.5])
"""Turns an optical frame, with z ahead and y down, into a body's, with x ahead and z up."""
RADIUS, WALL = 0.2, 6.0
BALL = np.array([2.5, 0.3, 0.5])

_PIXELS = np.mgrid[:HEIGHT, :WIDTH][::-1].reshape(2, -1).T.astype(float)
_RAYS = np.c_[
    cv2.undistortPoints(_PIXELS[:, None], MATRIX, DISTORTION)[:, 0], np.ones(len(_PIXELS))
]
INFO = SimpleNamespace(
    width=WIDTH,
    height=HEIGHT,
    distortion_model="plumb_bob",
    d=DISTORTION,
    k=MATRIX.ravel(),
    r=np.eye(3).ravel(),
    p=np.c_[MATRIX, np.zeros(3)].ravel(),
    roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
)


def robot(seconds):
    """It drives at 0.3 m/s, and sweeps 1 rad to each side at 1 rad/s."""
    yaw = abs((seconds + 3) % 4 - 2) - 1
    return np.array([0.3 * seconds - 0.5, 0.0, 0.0]), Rotation.from_euler("z", yaw)


@dataclass
class Picture:
    image: np.ndarray
    millimetres: np.ndarray
    box: Box | None
    """As a detector would give it: loose, unsteady, and cut off at the edge."""


def picture(seconds, random, ball=BALL):
    position, turn = robot(seconds)
    origin, rays = position + turn.apply(MOUNT), (turn * OPTICAL).apply(_RAYS)
    with np.errstate(all="ignore"):
        room = np.stack([(WALL - origin[0]) / rays[:, 0], -origin[2] / rays[:, 2]])
        depth = np.where(room > 0, room, 20).min(axis=0).clip(max=20)
        lengths, along = np.sum(rays**2, axis=1), rays @ (ball - origin)
        outside = np.sum((ball - origin) ** 2) - RADIUS**2
        to_ball = (along - np.sqrt(along**2 - lengths * outside)) / lengths
    on_ball = to_ball > 0
    depth = np.where(on_ball, to_ball, depth)
    tiles = np.floor(2 * (origin + depth[:, None] * rays) + 0.01).sum(axis=1) % 2
    image = np.where(on_ball[:, None], [220, 60, 30], 110 + 50 * tiles[:, None])

    depth = depth.reshape(HEIGHT, WIDTH)
    depth += 0.004 * depth**2 * (random.normal(size=depth.shape) + 0.3 * random.normal())
    depth[random.random(depth.shape) < 0.15] = 0
    depth[np.kron(random.random((HEIGHT // 8, WIDTH // 8)) < 0.1, np.ones((8, 8))) > 0] = 0
    box = None
    if on_ball.sum() > 60:
        low, high = _PIXELS[on_ball].min(axis=0), _PIXELS[on_ball].max(axis=0) + 1
        low, high = low - 5 + random.normal(0, 0.7, 2), high + 5 + random.normal(0, 0.7, 2)
        box = Box(*low.tolist(), *(high - low).tolist()).intersection(Box(0.0, 0.0, WIDTH, HEIGHT))
    return Picture(
        image.reshape(HEIGHT, WIDTH, 3).astype(np.uint8), (1000 * depth).astype(np.uint16), box
    )
