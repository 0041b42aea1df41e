"""From pictures to a backbone's folder: a trial on most of them, and then training on all."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.models.weights import WEIGHTS_FILE, load_network, save_network
from novelty_ros.progress import Progress
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.evaluation import Figures, Split, Trial, split
from novelty_ros.training.feature_cache import FeatureCache, Rows
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.samples import Sample
from novelty_ros.training.trainer import Trainer

UNFINISHED = "unfinished"


class Outcome(NamedTuple):
    parts: Split
    before: Figures
    after: Figures


def train(
    samples: Sequence[Sample],
    config: TrainConfig,
    out: Path,
    device: torch.device,
    progress: Progress,
    say: Callable[[str], None],
    unlabelled: Sequence[Sample] = (),
) -> Outcome:
    """Run again after an interruption, it goes on from what it left in `out`."""
    # Held-out labels would be among the unlabelled pictures, and be trained on after all.
    parts = split(samples, config.seed, with_strangers=not unlabelled)
    network = load_network(config.backbone, config.size)
    untrained = FineTuneModel(network, config.blocks, device)
    pictures = [(one.label, one.picture, one.lesson) for one in (*samples, *unlabelled)]
    work = _workplace(out, (network.weights_hash, config, pictures), say)
    frozen = FeatureCache(work / "frozen.bin", samples, network, config.blocks, device, progress)

    def trained(rows: Rows, name: str, doing: str) -> FineTuneModel:
        model = FineTuneModel(network, config.blocks, device)
        trainer = Trainer(model, frozen, rows, config, unlabelled)
        trainer.run(work / f"{name}.safetensors", progress, doing)
        return model

    before = Trial(untrained, frozen, parts).figures(LearnerSettings())
    trial = Trial(trained(parts.taught, "trial", "Trial"), frozen, parts)
    after = trial.figures(LearnerSettings(), reach := trial.reach())
    final = trained(np.arange(len(samples)), "final", "Training on all")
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
