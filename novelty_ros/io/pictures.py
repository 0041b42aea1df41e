"""Pictures that a Python program passes in, singly or as a stream."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from novelty_ros.config.documents import expand_path
from novelty_ros.errors import NoveltyError
from novelty_ros.io.decoding import decode_file
from novelty_ros.io.decoding.pixel_formats import MAX_PHOTO_PIXELS, check_size
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.io.recording import Recording, check_fps
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.time import SECOND

PictureLike = str | PathLike[str] | Pixels
"""The name of a file, or RGB pixels."""
TimedPicture = tuple[float, PictureLike]
"""The time in seconds at which a picture was taken, and the picture."""


def read_picture(picture: PictureLike) -> Pixels:
    """Return the RGB pixels of a file, or check those that were given."""
    if isinstance(picture, str | PathLike):
        return decode_file(expand_path(picture))
    pixels = _as_rgb_array(picture)
    check_size(pixels.shape[1], pixels.shape[0], MAX_PHOTO_PIXELS)
    return np.ascontiguousarray(pixels)


def recording_of(pictures: Iterable[PictureLike | TimedPicture], fps: float | None) -> Recording:
    """Make a recording of pictures, which either have their own times or come at a fixed rate."""
    check_fps(fps, option="fps")
    if not isinstance(pictures, Iterable):
        raise NoveltyError(
            f"the frames have the type {type(pictures).__name__}; give a file's name, or a list or "
            "generator of pictures"
        )

    def frames() -> Iterator[RecordedFrame]:
        for index, item in enumerate(pictures):
            if isinstance(item, tuple | list):
                seconds, picture = _checked_pair(item)
            elif fps:
                seconds, picture = index / fps, item
            else:
                raise NoveltyError("give `fps`, or give each frame as (seconds, picture)")
            if not isinstance(picture, str | PathLike):
                # The wrong kind of array is the caller's mistake, and not one broken frame.
                # It is copied because a camera driver may write each frame into the same buffer.
                picture = _as_rgb_array(picture).copy()
            stamp = round(seconds * SECOND)
            yield RecordedFrame(stamp, stamp, partial(read_picture, picture))

    return Recording("camera", frames(), length=None)


def _checked_pair(item: Sequence[Any]) -> TimedPicture:
    # OpenCV's `capture.read()` gives a pair too, whose first half is a bool.
    if len(item) != 2 or isinstance(item[0], bool) or not isinstance(item[0], Real):
        raise NoveltyError("a frame must be a picture, or a pair (seconds, picture)")
    if not math.isfinite(item[0]):
        raise NoveltyError(f"a frame's time is {item[0]}; give a number of seconds")
    return float(item[0]), item[1]


def _as_rgb_array(picture: object) -> Pixels:
    pixels = np.asarray(picture)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
        raise NoveltyError(
            f"the picture is {pixels.dtype}, {pixels.shape}; give a file's name, "
            "or RGB pixels as uint8, (height, width, 3)"
        )
    return pixels
