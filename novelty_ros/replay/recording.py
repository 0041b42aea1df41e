"""Frames from a video, a folder of pictures or a bag, one at a time."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from novelty_ros.errors import NoveltyError
from novelty_ros.perception.decoding import decode_file
from novelty_ros.perception.geometry.viewpoint import Viewpoint
from novelty_ros.scene import SECOND, Detection, Pixels

PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
FOLDER_FPS = 10.0


@dataclass(frozen=True)
class Shot:
    """One frame, not yet decoded, so that a broken one does not end the recording."""

    stamp: int
    arrival: int
    decode: Callable[[], Pixels]
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    detections: tuple[Detection, ...] = ()
    frame_id: str = ""
    from_camera: bool = False
    """As in a bag. Equal pictures in a video or a folder are no sign of a frozen one."""


@dataclass(frozen=True)
class Recording:
    camera: str
    shots: Iterator[Shot]
    length: int | None
    """In frames, as far as it is known beforehand."""
    notes: list[str] = field(default_factory=list)
    """What the user should know of it. They are complete once the last shot has been taken."""


def pictures_in(folder: Path) -> list[Path]:
    """The pictures at any depth but hidden ones, with frame2 before frame10."""

    def reading_order(path: Path) -> list[str | float]:
        pieces = re.split(r"(\d+(?:\.\d+)?)", str(path))
        return [float(piece) if index % 2 else piece for index, piece in enumerate(pieces)]

    pictures = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in PICTURE_SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    return sorted(sorted(pictures), key=reading_order)


def open_folder(folder: Path, fps: float | None) -> Recording:
    pictures = pictures_in(folder)
    if not pictures:
        raise NoveltyError(f"{folder} has no pictures, and no files of a bag")
    shots = (
        Shot(stamp, stamp, partial(decode_file, path))
        for path, stamp in zip(pictures, _stamps(fps or FOLDER_FPS), strict=False)
    )
    return Recording(folder.resolve().name, shots, len(pictures))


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

    def shots() -> Iterator[Shot]:
        # Stamps come from the rate, since some files give their frames' times out of order.
        for frames, stamp in enumerate(_stamps(rate)):
            found, bgr = capture.read()
            if not found:
                if frames < length - 2:  # A header is often a frame or two out.
                    notes.append(
                        f"{source} ends early: it claims {length} frames, and may be cut off"
                    )
                return
            yield Shot(stamp, stamp, partial(_rgb, np.asarray(bgr)))

    return Recording(source.stem, shots(), length if length > 0 else None, notes)


def _rgb(bgr: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))


def _stamps(fps: float) -> Iterator[int]:
    return (round(index * SECOND / fps) for index in count())
