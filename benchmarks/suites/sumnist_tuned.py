"""SuMNIST with a small backbone that `novelty train` has fine-tuned on other digits."""

import subprocess
from functools import partial

from benchmarks.datasets import mnist
from benchmarks.datasets.images import save_image
from benchmarks.replaying import NOVELTY
from benchmarks.resources import seconds_for
from benchmarks.suite import SMALL_BACKBONE, Run, Suite
from benchmarks.suites.sumnist import DETECTION, READING, SuMNIST
from benchmarks.tables import Column, Measurements, Table

TRAINED_DIGITS = 30_000

TRAINING = Table("training", Column("training", "{minutes:.0f} min"), *READING.columns)


def measure(run: Run) -> Measurements:
    """Train the backbone on digits that are not taught afterwards, and judge the scenes with it."""
    task, photos, backbone = SuMNIST(run), run.new_folder(), run.new_folder() / "backbone"
    digits = task.untaught.subset(slice(TRAINED_DIGITS))
    for number, (image, value) in enumerate(zip(digits.images, digits.values, strict=True)):
        save_image(photos / f"{value}/{number}.png", image)
    blocks, epochs = run.size((8, 3), (1, 1))
    command = [*NOVELTY, "train", photos, "--out", backbone, "--backbone", SMALL_BACKBONE]
    command += ["--blocks", str(blocks), "--size", "48", "--epochs", str(epochs)]
    seconds = seconds_for(partial(subprocess.run, check=True), command)
    accuracy, rows = task.by_rules(str(backbone))
    return {TRAINING: [(seconds / 60, accuracy)], DETECTION: rows}


SUITE = Suite(measure, (TRAINING, DETECTION), datasets=(mnist.FILE,))
