"""Write WebM video, a format that browsers and a fresh Ubuntu can play without extra codecs."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from novelty_ros.errors import NoveltyError
from novelty_ros.types.arrays import Pixels
from novelty_ros.viz.images import shrink_to_fit
from novelty_ros.viz.palette import BLACK, WHITE
from novelty_ros.viz.text import draw_text

MAX_SIDE = 960
"""A larger image is shrunk until its longer side has this many pixels."""
MIN_WIDTH = 320
"""A narrower video is padded to this many pixels, to leave room for the caption."""
CAPTION_HEIGHT = 26
"""The height of the caption above the image, in pixels."""
MAX_GAP_SECONDS = 3.0
"""A longer gap in the recording is shortened to this in the video."""


class VideoWriter:
    """A writer of captioned video that plays at the speed of the recording.

    The first image sets the video's size. Encoding runs on a background thread.
    """

    def __init__(self, path: Path, fps: int) -> None:
        self._path, self._fps = path, fps
        self._writer: cv2.VideoWriter | None = None
        self._last_frame: Pixels | None = None
        self._last_index = -1
        self._encoder = ThreadPoolExecutor(max_workers=1)
        self._encoding: Future[None] | None = None

    def close(self) -> None:
        """Wait for the encoder, and finish the file."""
        self._encoder.shutdown()
        if self._writer:
            self._writer.release()
        if self._encoding:
            self._encoding.result()  # An error in the last write would otherwise be lost.

    def add(self, time: float, draw: Callable[[], Pixels], caption: str) -> None:
        """Add the RGB image for `time`, in seconds from the start.

        `draw` makes the image. It is not called if the video already has a frame for that time.
        The previous image is repeated to fill any gap.
        """
        if (index := int(time * self._fps + 1e-6)) <= self._last_index:
            return
        repeats = min(index - self._last_index - 1, round(MAX_GAP_SECONDS * self._fps))
        previous = self._last_frame
        self._last_frame, self._last_index = self._compose_frame(draw(), caption), index
        if self._encoding:
            self._encoding.result()
        filler = self._last_frame if previous is None else previous
        frames = [filler] * repeats + [self._last_frame]
        self._writer = self._writer or _open(self._path, self._fps, self._last_frame)
        self._encoding = self._encoder.submit(_write, self._writer, frames)

    def _compose_frame(self, image: Pixels, caption: str) -> Pixels:
        """Return a video frame with the caption on top, and the image shrunk to fit below it."""
        if self._last_frame is None:
            height, width = (side + side % 2 for side in shrink_to_fit(image, MAX_SIDE).shape[:2])
            canvas = np.zeros((CAPTION_HEIGHT + height, max(width, MIN_WIDTH), 3), np.uint8)
        else:
            canvas = np.zeros_like(self._last_frame)
        scale = min(np.divide(canvas[CAPTION_HEIGHT:].shape[:2], image.shape[:2]))
        small = shrink_to_fit(image, int(scale * max(image.shape[:2])))
        small = small[: canvas.shape[0] - CAPTION_HEIGHT, : canvas.shape[1]]
        canvas[CAPTION_HEIGHT : CAPTION_HEIGHT + small.shape[0], : small.shape[1]] = small
        draw_text(canvas, caption, (0, 1), CAPTION_HEIGHT - 2, BLACK, WHITE)
        return canvas


def _write(writer: cv2.VideoWriter, frames: list[Pixels]) -> None:
    for image in frames:
        writer.write(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))


def _open(path: Path, fps: int, image: Pixels) -> cv2.VideoWriter:
    codec, size = cv2.VideoWriter.fourcc(*"VP80"), (image.shape[1], image.shape[0])
    with _suppress_stderr():  # OpenCV always complains that WebM has no tag for the codec.
        writer = cv2.VideoWriter(str(path.absolute()), cv2.CAP_FFMPEG, codec, fps, size)
    if not writer.isOpened():
        raise NoveltyError(f"cannot write the video {path}")
    return writer


@contextmanager
def _suppress_stderr() -> Iterator[None]:
    """Redirect file descriptor 2, which also silences native code."""
    with os.fdopen(os.dup(2)) as original, Path(os.devnull).open("w") as devnull:
        os.dup2(devnull.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)
