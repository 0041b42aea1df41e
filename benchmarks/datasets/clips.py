"""OpenCV's clips of a hand that turns a flask, of one that moves a box, and of pedestrians."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.datasets import pets09
from benchmarks.datasets.drawn import draw_clip
from benchmarks.datasets.images import save_image
from benchmarks.suite import Run
from novelty_ros.errors import NoveltyError
from novelty_ros.io.inputs import open_recording
from novelty_ros.io.mot import with_detections
from novelty_ros.io.recording import Recording
from novelty_ros.types.arrays import Pixels

FLASK, BOX, PEOPLE = "cup.mp4", "box.mp4", "vtest.avi"
FIRST_SECOND = 27
"""The number of frames in the first second of the flask's clip."""
CLIP_TUNING = "The rules for what to skip were tuned by counting the work on these clips."


def path_of(run: Run, clip: str) -> Path:
    """Return a clip's file. For a smoke run, a stand-in is drawn."""
    if not (path := run.footage / clip).exists():
        if not run.smoke:
            raise NoveltyError(f"{clip} is missing; run `make footage`")
        draw_clip(path)
    return path


def images_of(run: Run, clip: str) -> Iterator[Pixels]:
    """Yield a clip's frames."""
    return (frame.decode() for frame in open_recording(path_of(run, clip)).frames)


def labelled_people(run: Run) -> Recording:
    """Open the pedestrians' clip at its true rate, with the labelled boxes as its detections."""
    recording = open_recording(path_of(run, PEOPLE), fps=pets09.FPS)
    return with_detections(recording, run.data / pets09.LABELS, "person")


def taught_frames(run: Run) -> int:
    """Return how many frames at the start of the flask's clip are for teaching, not for testing."""
    return run.size(FIRST_SECOND, 7)


def flask_photos(run: Run, every: int = 6) -> Path:
    """Write frames of the flask's first second as a folder to learn from. By default, five."""
    folder = run.new_folder()
    frames = enumerate(images_of(run, FLASK))
    for number, image in islice(frames, 0, taught_frames(run), every):
        save_image(folder / f"flask/{number}.png", image)
    return folder
