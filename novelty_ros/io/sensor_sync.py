"""Bring each image together with its depth, calibration and pose, live and out of a bag alike."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from novelty_ros.errors import BrokenFrameError, CannotLocateError
from novelty_ros.geometry.camera_model import CameraModel
from novelty_ros.geometry.tf_buffer import NotYetError, TfBuffer
from novelty_ros.geometry.viewpoint import Missing, Viewpoint
from novelty_ros.io.decoding import decode_depth
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.time import SECOND, read_stamp

Item = TypeVar("Item")
Value = TypeVar("Value")

PATIENCE = SECOND // 2
"""How long an image waits for depth or transforms that are on their way."""
DEPTH_TOLERANCE = SECOND // 50
DEPTHS_KEPT = 90
"""As many as there are images that may wait for a detector."""


@dataclass(frozen=True)
class _Waiting(Generic[Item]):
    item: Item
    stamp: int
    frame_id: str
    arrival: int


class SensorSync(Generic[Item]):
    """For one camera. An item is whatever stands for an image; they come out in their order."""

    def __init__(self, image_topic: str, transforms: TfBuffer, fixed_frame: str) -> None:
        self.expects_depth = False
        self._topic, self._transforms, self._fixed_frame = image_topic, transforms, fixed_frame
        self._lens: CameraModel | Missing = Missing("no CameraInfo has arrived")
        self._depths: deque[tuple[int, Any]] = deque(maxlen=DEPTHS_KEPT)
        self._waiting: deque[_Waiting[Item]] = deque()

    def add_info(self, info: Any) -> None:
        self._lens = _or_missing(lambda: CameraModel.from_info(info, self._topic))

    def add_depth(self, message: Any) -> None:
        self._depths.append((read_stamp(message.header.stamp), message))
        self.expects_depth = True

    def add_image(self, item: Item, header: Any, now: int) -> None:
        self._waiting.append(_Waiting(item, read_stamp(header.stamp), header.frame_id, now))

    def ready(self, now: int) -> Iterator[tuple[Item, Viewpoint]]:
        """The images that have all they are going to get."""
        while self._waiting:
            image = self._waiting[0]
            patient = now - image.arrival < PATIENCE
            if self.expects_depth and self._depth_is_due(image):
                if patient:
                    return
                self.expects_depth = False  # So that a dead depth camera delays no more frames.
            pose: Doubles | Missing
            try:
                pose = self._transforms.pose(image.frame_id, self._fixed_frame, image.stamp)
            except CannotLocateError as error:
                if patient and isinstance(error, NotYetError):
                    return
                pose = Missing(str(error))
            self._waiting.popleft()
            while len(self._depths) > 1 and self._depths[0][0] < image.stamp - DEPTH_TOLERANCE:
                self._depths.popleft()
            yield image.item, Viewpoint(self._lens, pose, self._depth_or_missing(image))

    def _depth_is_due(self, image: _Waiting[Item]) -> bool:
        return not self._depths or self._depths[-1][0] < image.stamp - DEPTH_TOLERANCE

    def _depth_or_missing(self, image: _Waiting[Item]) -> Floats | Missing:
        if not self._depths:
            return Missing("no depth image has arrived")
        stamp, message = min(reversed(self._depths), key=lambda depth: abs(depth[0] - image.stamp))
        if abs(stamp - image.stamp) > DEPTH_TOLERANCE:
            return Missing("no depth image has this frame's stamp")
        if not self._is_aligned(message.header.frame_id, image):
            return Missing(
                f"the depth is in {message.header.frame_id!r} and the image in "
                f"{image.frame_id!r}; use depth that is aligned to the image"
            )
        return _or_missing(lambda: decode_depth(message))

    def _is_aligned(self, depth_frame: str, image: _Waiting[Item]) -> bool:
        between = _or_missing(
            lambda: self._transforms.pose(depth_frame, image.frame_id, image.stamp)
        )
        return not isinstance(between, Missing) and np.allclose(between, np.eye(4), atol=1e-3)


def _or_missing(get: Callable[[], Value]) -> Value | Missing:
    try:
        return get()
    except (CannotLocateError, BrokenFrameError) as error:
        return Missing(str(error))
