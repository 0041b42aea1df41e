"""Write the samples that the manual's tutorials use. Run `python -m demo.sample FOLDER`."""

from itertools import islice
from pathlib import Path

import typer
from PIL import Image, ImageDraw

from demo.story_bag import write_story_bag
from novelty_ros.io.inputs import open_recording

FOOTAGE = Path(__file__).parents[1] / ".cache/footage"
KIT = 176, 52, 413, 268
"""The left, top, right and bottom of six sweets in the photo, in pixels."""
ONE_GREEN_SWEET = 230, 80, 310, 156
ZOOM = 2


def write_sample(folder: Path) -> None:
    """Write the bag `my_bag`, three photos of its flask, and two pictures of a kit."""
    if not (FOOTAGE / "smarties.png").exists():
        raise SystemExit("the sample clips are missing; run `make footage`")
    if (folder / "my_bag").exists():
        raise SystemExit(f"{folder} already has a sample; give another folder")
    _write_kit(folder / "kit")
    _write_flask_photos(folder / "photos/flask")
    write_story_bag(folder / "my_bag", FOOTAGE, fps=5)


def _write_kit(folder: Path) -> None:
    """Write the complete kit as `1.png`, and as `2.png` with one green sweet painted out."""
    folder.mkdir(parents=True, exist_ok=True)
    complete = Image.open(FOOTAGE / "smarties.png").convert("RGB")
    faulty = complete.copy()
    ImageDraw.Draw(faulty).ellipse(ONE_GREEN_SWEET, fill="white")
    for number, photo in enumerate([complete, faulty], 1):
        kit = photo.crop(KIT)
        kit.resize((ZOOM * kit.width, ZOOM * kit.height)).save(folder / f"{number}.png")


def _write_flask_photos(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    frames = open_recording(FOOTAGE / "cup.mp4").frames
    for number, recorded in enumerate(islice(frames, 0, 27, 9)):
        Image.fromarray(recorded.decode()).save(folder / f"{number}.png")


if __name__ == "__main__":
    typer.run(write_sample)
