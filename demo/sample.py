"""Write the sample for the tutorial "A bag as a test". Run `python -m demo.sample FOLDER`."""

from itertools import islice
from pathlib import Path

import typer
from PIL import Image

from demo.story_bag import write_story_bag
from novelty_ros.io.inputs import open_recording

FOOTAGE = Path(__file__).parents[1] / ".cache/footage"


def write_sample(folder: Path) -> None:
    """Write the bag `my_bag`, and three photos of its flask, into a new folder."""
    if not (FOOTAGE / "cup.mp4").exists():
        raise SystemExit("the sample clips are missing; run `make footage`")
    if (folder / "my_bag").exists():
        raise SystemExit(f"{folder} already has a sample; give another folder")
    (photos := folder / "photos/flask").mkdir(parents=True, exist_ok=True)
    write_story_bag(folder / "my_bag", FOOTAGE, fps=5)
    frames = open_recording(FOOTAGE / "cup.mp4").frames
    for number, recorded in enumerate(islice(frames, 0, 27, 9)):
        Image.fromarray(recorded.decode()).save(photos / f"{number}.png")


if __name__ == "__main__":
    typer.run(write_sample)
