"""A WebM video, which browsers play, and a fresh Ubuntu too."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from novelty_ros.errors import NoveltyError
from novelty_ros.types.arrays import Pixels
from novelty_ros.viz.images import within
from novelty_ros.viz.palette import BLACK, WHITE
from novelty_ros.viz.text import draw_text

LONGEST_SIDE, LEAST_WIDTH = 960, 320
CAPTION = 26
LONGEST_GAP = 3.0
"""Seconds. A longer one in the recording is cut short."""


class VideoWriter:
    """It keeps the recording's pace, and the size of its first picture."""

    def __init__(self, path: Path, fps: int) -> None:
        self._path, self._fps = path, fps
        self._writer: cv2.VideoWriter | None = None
        self._shown: Pixels | None = None
        self._tick = -1
        self._encoder = ThreadPoolExecutor(max_workers=1)
        self._encoding: Future[None] | None = None

    def close(self) -> None:
        self._encoder.shutdown()
        if self._writer:
            self._writer.release()

    def add(self, time: float, draw: Callable[[], Pixels], caption: str) -> None:
        """`draw` is called only if the film has a frame for that time, which is in seconds."""
        if (tick := int(time * self._fps + 1e-6)) <= self._tick:
            return
        held = min(tick - self._tick - 1, round(LONGEST_GAP * self._fps))
        before, self._shown, self._tick = self._shown, self._framed(draw(), caption), tick
        if self._encoding:
            self._encoding.result()
        pictures = [self._shown if before is None else before] * held + [self._shown]
        self._writer = self._writer or _open(self._path, self._fps, self._shown)
        self._encoding = self._encoder.submit(_write, self._writer, pictures)

    def _framed(self, picture: Pixels, caption: str) -> Pixels:
        if self._shown is None:
            height, width = (side + side % 2 for side in within(picture, LONGEST_SIDE).shape[:2])
            canvas = np.zeros((CAPTION + height, max(width, LEAST_WIDTH), 3), np.uint8)
        else:
            canvas = np.zeros_like(self._shown)
        scale = min(np.divide(canvas[CAPTION:].shape[:2], picture.shape[:2]))
        small = within(picture, int(scale * max(picture.shape[:2])))
        small = small[: canvas.shape[0] - CAPTION, : canvas.shape[1]]
        canvas[CAPTION : CAPTION + small.shape[0], : small.shape[1]] = small
        draw_text(canvas, caption, (0, 1), CAPTION - 2, BLACK, WHITE)
        return canvas


def _write(writer: cv2.VideoWriter, pictures: list[Pixels]) -> None:
    for picture in pictures:
        writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))


def _open(path: Path, fps: int, picture: Pixels) -> cv2.VideoWriter:
    codec, size = cv2.VideoWriter.fourcc(*"VP80"), (picture.shape[1], picture.shape[0])
    with _no_standard_error():  # OpenCV always complains that WebM has no tag for the codec.
        writer = cv2.VideoWriter(str(path.absolute()), cv2.CAP_FFMPEG, codec, fps, size)
    if not writer.isOpened():
        raise NoveltyError(f"cannot write the video {path}")
    return writer


@contextmanager
def _no_standard_error() -> Iterator[None]:
    with os.fdopen(os.dup(2)) as original, Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)
