"""Read a video file or a webcam as a recording, with OpenCV."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from novelty_ros.errors import NoveltyError
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.io.recording import Recording, stamps_at_rate
from novelty_ros.types.arrays import Pixels

TEXT_CODEC = cv2.VideoWriter.fourcc(*"ansi")
"""FFmpeg opens a text file with this codec, as a video of a terminal."""
FRAME_COUNT_TOLERANCE = 2
"""The header of an intact video often states up to this many frames too many."""


def open_video(source: Path, fps: float | None) -> Recording:
    """Open a video file, or a webcam such as /dev/video0. `fps` overrides its frame rate."""
    # FFmpeg logs warnings even for files that play well.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "0")
    capture = cv2.VideoCapture(str(source.absolute()))
    if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == TEXT_CODEC:
        raise NoveltyError(f"{source} is not a video that OpenCV can open")
    rate = fps or capture.get(cv2.CAP_PROP_FPS)
    if not rate > 0:
        raise NoveltyError(f"{source} does not state its frame rate; give it with --fps")

    length, notes = int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), []

    def frames() -> Iterator[RecordedFrame]:
        # Stamps come from the rate, since some files give their frames' times out of order.
        for number, stamp in enumerate(stamps_at_rate(rate)):
            has_frame, bgr = capture.read()
            if not has_frame:
                if number < length - FRAME_COUNT_TOLERANCE:
                    notes.append(
                        f"{source} ends early: it claims {length} frames, and may be cut off"
                    )
                return
            yield RecordedFrame(stamp, stamp, partial(_bgr_to_rgb, np.asarray(bgr)))

    return Recording(source.stem, frames(), length if length > 0 else None, notes)


def _bgr_to_rgb(bgr: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
