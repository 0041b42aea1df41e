"""A camera's calibration, as ROS's camera_calibration writes it, with a pose added."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveInt, field_validator

from novelty_ros.config.documents import DocumentModel, load_document
from novelty_ros.errors import CannotLocateError, NoveltyError
from novelty_ros.geometry.camera_model import CameraModel
from novelty_ros.geometry.tf_buffer import pose_matrix
from novelty_ros.io.recording import Recording
from novelty_ros.types.box import Box


class _Numbers(DocumentModel):
    rows: int | None = None
    cols: int | None = None
    data: list[float]


class _Matrix(_Numbers):
    data: list[float] = Field(min_length=9, max_length=9)


class _Pose(DocumentModel):
    """Of the optical frame, in the fixed frame."""

    position: tuple[float, float, float]
    orientation: tuple[float, float, float, float]

    @field_validator("orientation")
    @classmethod
    def _is_a_rotation(cls, quaternion: tuple[float, ...]) -> tuple[float, ...]:
        if not math.isclose(math.hypot(*quaternion), 1, abs_tol=0.02):
            raise ValueError("the orientation must be a quaternion x, y, z, w of length 1")
        return quaternion


class _CameraFile(DocumentModel):
    image_width: PositiveInt
    image_height: PositiveInt
    camera_matrix: _Matrix
    distortion_model: str = "plumb_bob"
    distortion_coefficients: _Numbers = _Numbers(data=[])
    pose: _Pose | None = None
    # In the calibrator's files, and of no use here.
    camera_name: Any = None
    rectification_matrix: Any = None
    projection_matrix: Any = None


def with_camera_file(recording: Recording, path: Path) -> Recording:
    """The recording, with the file's calibration, and its pose if it has one, in every frame."""
    file = load_document(path, _CameraFile, "camera file")
    window, distortion = (
        Box(0, 0, file.image_width, file.image_height),
        file.distortion_coefficients,
    )
    try:
        lens = CameraModel.of(
            window, file.camera_matrix.data, file.distortion_model, distortion.data
        )
    except CannotLocateError as error:
        raise NoveltyError(f"{path}: {error}") from error
    known: dict[str, Any] = {"camera_model": lens}
    if file.pose:
        known["pose"] = pose_matrix(file.pose.position, file.pose.orientation)
    frames = (replace(s, viewpoint=replace(s.viewpoint, **known)) for s in recording.frames)
    return replace(recording, frames=frames)
