"""A bag that shows the flask, then the box, and then the flask again."""

from pathlib import Path

from benchmarks.datasets import clips
from benchmarks.suite import Run
from demo.story_bag import write_story_bag

SECONDS = 10


def write_bag(run: Run, repeats: int = 1) -> Path:
    """Write the story as a bag at 10 Hz, and return its path."""
    for clip in (clips.FLASK, clips.BOX):
        clips.path_of(run, clip)  # Raises if the clip is missing, or draws it for a smoke run.
    write_story_bag(bag := run.new_folder() / "bag", run.footage, run.size(10, 2), repeats)
    return bag
