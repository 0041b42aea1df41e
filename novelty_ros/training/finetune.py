"""Fine-tunes a backbone: first in a trial run that holds samples out, and then on all samples."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.config.tuning.training import TrainingTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.models.weights import WEIGHTS_FILE, load_network, save_network
from novelty_ros.progress import Reporter
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.evaluation import Trial, split_samples
from novelty_ros.training.feature_cache import FeatureCache
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.outcome import Outcome, Rows
from novelty_ros.training.samples import Sample
from novelty_ros.training.trainer import Trainer

UNFINISHED = "unfinished"
"""The subfolder of the output folder that holds the cache and the checkpoints during training."""


def finetune(
    samples: Sequence[Sample],
    config: TrainConfig,
    out: Path,
    device: torch.device,
    reporter: Reporter = Reporter(),
    unlabelled: Sequence[Sample] = (),
    tuning: TrainingTuning = TrainingTuning(),
) -> Outcome:
    """Fine-tune a backbone, write it to the folder `out`, and return the trial run's metrics.

    After an interruption, the same call resumes from the files that were left in `out`.
    """
    # Held-out labels would be among the unlabelled pictures, and so be trained on after all.
    split = split_samples(
        samples, config.seed, hold_out_labels=not unlabelled, tuning=tuning.evaluation
    )
    network = load_network(config.backbone, config.size, tuning.backbone)
    untrained = FineTuneModel(network, config.blocks, device, tuning)
    pictures = [(sample.label, sample.picture, sample.lesson) for sample in (*samples, *unlabelled)]
    work = _work_folder(out, (network.weights_hash, config, tuning, pictures), reporter.say)
    cache = FeatureCache(
        work / "frozen.bin",
        samples,
        network,
        config.blocks,
        device,
        reporter.progress,
        tuning.backbone,
    )

    def train_on(rows: Rows, name: str, doing: str) -> FineTuneModel:
        model = FineTuneModel(network, config.blocks, device, tuning)
        trainer = Trainer(model, cache, rows, config, unlabelled, tuning)
        trainer.run(work / f"{name}.safetensors", reporter.progress, doing)
        return model

    before = Trial(untrained, cache, split).metrics(LearnerSettings())
    trial = Trial(train_on(split.taught, "trial", "Trial"), cache, split)
    reach = trial.calibrate_reach()
    after = trial.metrics(LearnerSettings(), reach)
    final = train_on(np.arange(len(samples)), "final", "Training on all")
    save_network(replace(final.network, reach=reach), out)
    shutil.rmtree(out / UNFINISHED)
    return Outcome(split, before, after, tuning.evaluation.min_metric_change)


def _work_folder(out: Path, job: object, say: Callable[[str], None]) -> Path:
    """Return the folder for this job's cache and checkpoints, and delete those of other jobs."""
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
    # Only the owner may read it, because the cached activations reveal much about the pictures.
    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    return work
