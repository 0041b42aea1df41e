"""Read a camera file: the output of ROS's camera_calibration, with an optional pose."""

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


class _Array(DocumentModel):
    rows: int | None = None
    cols: int | None = None
    data: list[float]


class _Matrix(_Array):
    data: list[float] = Field(min_length=9, max_length=9)


class _Pose(DocumentModel):
    """The pose of the camera's optical frame in the fixed frame."""

    position: tuple[float, float, float]
    orientation: tuple[float, float, float, float]

    @field_validator("orientation")
    @classmethod
    def _check_unit_length(cls, quaternion: tuple[float, ...]) -> tuple[float, ...]:
        if not math.isclose(math.hypot(*quaternion), 1, abs_tol=0.02):
            raise ValueError("the orientation must be a quaternion x, y, z, w of length 1")
        return quaternion


class _CameraFile(DocumentModel):
    image_width: PositiveInt
    image_height: PositiveInt
    camera_matrix: _Matrix
    distortion_model: str = "plumb_bob"
    distortion_coefficients: _Array = _Array(data=[])
    pose: _Pose | None = None
    # The calibrator writes these keys, so they are accepted, but they are not used.
    camera_name: Any = None
    rectification_matrix: Any = None
    projection_matrix: Any = None


def with_camera_file(recording: Recording, path: Path) -> Recording:
    """Return the recording with the file's calibration, and its pose if any, in every frame."""
    file = load_document(path, _CameraFile, "camera file")
    window = Box(0, 0, file.image_width, file.image_height)
    distortion = file.distortion_coefficients
    try:
        camera_model = CameraModel.of(
            window, file.camera_matrix.data, file.distortion_model, distortion.data
        )
    except CannotLocateError as error:
        raise NoveltyError(f"{path}: {error}") from error
    overrides: dict[str, Any] = {"camera_model": camera_model}
    if file.pose:
        overrides["pose"] = pose_matrix(file.pose.position, file.pose.orientation)
    frames = (
        replace(frame, viewpoint=replace(frame.viewpoint, **overrides))
        for frame in recording.frames
    )
    return replace(recording, frames=frames)
