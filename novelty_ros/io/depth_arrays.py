"""The depth, calibration and pose that a Python program passes in with a picture."""

import math

import numpy as np
from numpy.typing import ArrayLike

from novelty_ros.errors import NoveltyError
from novelty_ros.geometry.camera_model import ASPECT_TOLERANCE, CameraModel
from novelty_ros.geometry.viewpoint import Viewpoint
from novelty_ros.io.decoding.depth import to_metres
from novelty_ros.types.arrays import Doubles, Floats, Pixels
from novelty_ros.types.box import Box

RIGID_TOLERANCE = 1e-3
"""How far the entries of a pose may be from those of a rotation and a translation."""


def read_viewpoint(
    image: Pixels, depth: ArrayLike | None, camera_matrix: ArrayLike | None, pose: ArrayLike | None
) -> Viewpoint:
    """Return the viewpoint of an undistorted picture. Raise NoveltyError if a part is not valid."""
    if depth is None and camera_matrix is None and pose is None:
        return Viewpoint()
    if depth is None or camera_matrix is None:
        raise NoveltyError("to locate objects, give both `depth` and `camera_matrix`")
    matrix = _read_matrix(camera_matrix, "camera_matrix", 3)
    if not np.array_equal(matrix[[1, 2, 2, 2], [0, 0, 1, 2]], [0, 0, 0, 1]):
        raise NoveltyError("`camera_matrix` must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
    camera = CameraModel.of(Box.around(image), matrix.ravel().tolist())
    return Viewpoint(
        camera, np.eye(4) if pose is None else _read_pose(pose), _read_depth(depth, image)
    )


def _read_matrix(values: ArrayLike, name: str, side: int) -> Doubles:
    try:
        return np.asarray_chkfinite(values, np.float64).reshape(side, side)
    except (TypeError, ValueError) as error:
        raise NoveltyError(
            f"`{name}` must be a {side} x {side} matrix of finite numbers"
        ) from error


def _read_pose(values: ArrayLike) -> Doubles:
    pose = _read_matrix(values, "pose", 4)
    rotation = pose[:3, :3]
    errors = *(rotation @ rotation.T - np.eye(3)).ravel(), *(pose[3] - (0, 0, 0, 1))
    if np.abs(errors).max() > RIGID_TOLERANCE or np.linalg.det(rotation) < 0:
        raise NoveltyError("`pose` must be a rotation with a translation in its last column")
    return pose


def _read_depth(values: ArrayLike, image: Pixels) -> Floats:
    depth = np.asarray(values)
    if (
        depth.ndim != 2
        or not depth.size
        or not (depth.dtype == np.uint16 or depth.dtype.kind == "f")
    ):
        raise NoveltyError(
            f"`depth` is {depth.dtype}, {depth.shape}; give floats in metres or uint16 in "
            "millimetres, (height, width)"
        )
    if not math.isclose(*np.divide(depth.shape, image.shape[:2]), rel_tol=ASPECT_TOLERANCE):
        raise NoveltyError(
            "`depth` has other proportions than the picture; align it to the picture"
        )
    return to_metres(depth, unit=0.001 if depth.dtype == np.uint16 else 1)
