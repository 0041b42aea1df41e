"""Run the product's own commands, with their defaults."""

import json
import subprocess
import sys
from itertools import islice
from pathlib import Path

import cv2

from novelty_ros.io.inputs import open_recording

FOOTAGE = Path(__file__).parents[1] / ".cache/footage"


def novelty(*arguments):
    subprocess.run([Path(sys.executable).with_name("novelty"), *map(str, arguments)], check=True)


def replay(source, folder, *options):
    """The lines of scenes.jsonl, with the store in `folder`."""
    novelty("replay", source, "--store", folder / "store.db", "--out", folder, *options)
    return [json.loads(line) for line in (folder / "scenes.jsonl").read_text().splitlines()]


def teach_the_flask(folder, regions):
    """From five frames of cup.mp4's first second, into the store in `folder`."""
    (photos := folder / "photos/flask").mkdir(parents=True)
    for number, recorded in enumerate(islice(open_recording(FOOTAGE / "cup.mp4").frames, 0, 27, 6)):
        cv2.imwrite(str(photos / f"{number}.png"), recorded.decode()[..., ::-1])
    novelty("learn", photos.parent, "--store", folder / "store.db", "--regions", regions)
