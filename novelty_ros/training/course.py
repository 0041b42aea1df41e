"""From pictures to a backbone's folder: a trial on most of them, and then training on all."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from novelty_ros.errors import NoveltyError
from novelty_ros.perception.weights import WEIGHTS_FILE, load_network, save_network
from novelty_ros.progress import Progress
from novelty_ros.settings import LearnerSettings
from novelty_ros.training.frozen import Frozen, Rows
from novelty_ros.training.recipe import Recipe
from novelty_ros.training.specimens import Specimen
from novelty_ros.training.student import Student
from novelty_ros.training.trainer import Trainer
from novelty_ros.training.trial import Figures, Split, Trial, split

UNFINISHED = "unfinished"


class Outcome(NamedTuple):
    parts: Split
    before: Figures
    after: Figures


def train(
    specimens: Sequence[Specimen],
    recipe: Recipe,
    out: Path,
    device: torch.device,
    progress: Progress,
    say: Callable[[str], None],
    unlabelled: Sequence[Specimen] = (),
) -> Outcome:
    """Run again after an interruption, it goes on from what it left in `out`."""
    # Held-out labels would be among the unlabelled pictures, and be trained on after all.
    parts = split(specimens, recipe.seed, with_strangers=not unlabelled)
    network = load_network(recipe.backbone, recipe.size)
    untrained = Student(network, recipe.blocks, device)
    pictures = [(one.label, one.picture, one.lesson) for one in (*specimens, *unlabelled)]
    work = _workplace(out, (network.weights_hash, recipe, pictures), say)
    frozen = Frozen(work / "frozen.bin", specimens, network, recipe.blocks, device, progress)

    def trained(rows: Rows, name: str, doing: str) -> Student:
        student = Student(network, recipe.blocks, device)
        trainer = Trainer(student, frozen, rows, recipe, unlabelled)
        trainer.run(work / f"{name}.safetensors", progress, doing)
        return student

    before = Trial(untrained, frozen, parts).figures(LearnerSettings())
    trial = Trial(trained(parts.taught, "trial", "Trial"), frozen, parts)
    after = trial.figures(LearnerSettings(), reach := trial.reach())
    final = trained(np.arange(len(specimens)), "final", "Training on all")
    save_network(replace(final.network, reach=reach), out)
    shutil.rmtree(out / UNFINISHED)
    return Outcome(parts, before, after)


def _workplace(out: Path, job: object, say: Callable[[str], None]) -> Path:
    if (out / WEIGHTS_FILE).exists():
        raise NoveltyError(f"{out} holds a backbone, which a store may need; give a new folder")
    if out.exists() and not (out / UNFINISHED).is_dir() and any(out.iterdir()):
        raise NoveltyError(f"{out} is not empty; give a new folder")
    work = out / UNFINISHED / hashlib.sha256(repr(job).encode()).hexdigest()
    if work.exists():
        say(f"going on with the training that was left in {out}")
    elif earlier := list(work.parent.glob("?" * len(work.name))):
        say(f"the training that was left in {out} had other pictures or options; starting anew")
        for folder in earlier:
            shutil.rmtree(folder)
    work.mkdir(mode=0o700, parents=True, exist_ok=True)  # It tells much of the pictures.
    return work
