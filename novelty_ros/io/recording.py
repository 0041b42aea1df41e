"""Frames from a video, a folder of pictures or a bag, one at a time."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from novelty_ros.errors import NoveltyError
from novelty_ros.io.datasets import pictures_in
from novelty_ros.io.decoding import decode_file
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.time import SECOND

FOLDER_FPS = 10.0


@dataclass(frozen=True)
class Recording:
    camera: str
    frames: Iterator[RecordedFrame]
    length: int | None
    """In frames, as far as it is known beforehand."""
    notes: list[str] = field(default_factory=list)
    """What the user should know of it. They are complete once the last shot has been taken."""


def check_fps(fps: float | None) -> None:
    """Raise NoveltyError for a frame rate that is out of range."""
    if fps is not None and not 0.001 <= fps <= 10_000:
        raise NoveltyError(f"--fps is {fps:g}; give a rate between 0.001 and 10000")


def open_folder(folder: Path, fps: float | None) -> Recording:
    pictures = pictures_in(folder)
    if not pictures:
        raise NoveltyError(f"{folder} has no pictures, and no files of a bag")
    frames = (
        RecordedFrame(stamp, stamp, partial(decode_file, path))
        for path, stamp in zip(pictures, _stamps(fps or FOLDER_FPS), strict=False)
    )
    return Recording(folder.resolve().name, frames, len(pictures))


def open_video(source: Path, fps: float | None) -> Recording:
    """A video file, or a webcam such as /dev/video0."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "0")  # It complains of files that play well.
    capture = cv2.VideoCapture(str(source.absolute()))
    # FFmpeg would play a text file, as a film of a terminal.
    if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(
        *"ansi"
    ):
        raise NoveltyError(f"{source} is not a video that OpenCV can open")
    rate = fps or capture.get(cv2.CAP_PROP_FPS)
    if not rate > 0:
        raise NoveltyError(f"{source} does not state its frame rate; give it with --fps")

    length, notes = int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), []

    def frames() -> Iterator[RecordedFrame]:
        # Stamps come from the rate, since some files give their frames' times out of order.
        for number, stamp in enumerate(_stamps(rate)):
            found, bgr = capture.read()
            if not found:
                if number < length - 2:  # A header is often a frame or two out.
                    notes.append(
                        f"{source} ends early: it claims {length} frames, and may be cut off"
                    )
                return
            yield RecordedFrame(stamp, stamp, partial(_rgb, np.asarray(bgr)))

    return Recording(source.stem, frames(), length if length > 0 else None, notes)


def _rgb(bgr: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))


def _stamps(fps: float) -> Iterator[int]:
    return (round(index * SECOND / fps) for index in count())
