"""Run the product's own commands, with their defaults."""

import json
import subprocess
import sys
from pathlib import Path

FOOTAGE = Path(__file__).parents[1] / ".cache/footage"


def novelty(*arguments):
    subprocess.run([Path(sys.executable).with_name("novelty"), *map(str, arguments)], check=True)


def replay(source, folder, *options):
    """The lines of scenes.jsonl, with the store in `folder`."""
    novelty("replay", source, "--store", folder / "store.db", "--out", folder, *options)
    return [json.loads(line) for line in (folder / "scenes.jsonl").read_text().splitlines()]
