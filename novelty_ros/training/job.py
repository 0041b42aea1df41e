"""The whole job of `novelty train`: check the inputs, read the pictures and fine-tune."""

from contextlib import ExitStack
from pathlib import Path

from novelty_ros.config.tuning.training import TrainingTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.io.datasets import labelled_pictures, pictures_in
from novelty_ros.progress import Reporter
from novelty_ros.store.opening import open_existing
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.outcome import Outcome
from novelty_ros.training.samples import samples_from_files, samples_from_store
from novelty_ros.types.labels import is_object_label


def train_backbone(
    config: TrainConfig,
    out: Path,
    *,
    folder: Path | None = None,
    store: Path | None = None,
    unlabelled: Path | None = None,
    device: str = "auto",
    reporter: Reporter = Reporter(),
    tuning: TrainingTuning = TrainingTuning(),
) -> Outcome:
    """Fine-tune a backbone on the pictures in `folder` or in `store`, and write it to `out`.

    `folder` has a subfolder for each label. `unlabelled` is a folder of further pictures, for the
    SENTRY and VAT losses.
    """
    if bool(unlabelled) != bool(config.sentry or config.vat):
        raise NoveltyError("--unlabelled FOLDER goes with --sentry or --vat, such as --sentry 1")
    unlabelled_files = dict.fromkeys(pictures_in(unlabelled), "") if unlabelled else {}
    unlabelled_samples = samples_from_files(unlabelled_files, reporter) if unlabelled else []
    if unlabelled and not unlabelled_samples:
        raise NoveltyError(f"{unlabelled} is not a folder with pictures")
    with ExitStack() as stack:
        if folder and not store:
            found = samples_from_files(labelled_pictures(folder, reporter), reporter)
        elif store and not folder:
            found = samples_from_store(stack.enter_context(open_existing(store, read_only=True)))
        else:
            raise NoveltyError("give either a folder of pictures or --store FILE")
        samples = [sample for sample in found if is_object_label(sample.label)]

        # Importing torch takes seconds, so it waits until the inputs have been checked.
        import torch

        from novelty_ros.models.device import choose_device
        from novelty_ros.training.finetune import finetune

        chosen = choose_device(device)
        try:
            return finetune(samples, config, out, chosen, reporter, unlabelled_samples, tuning)
        except torch.cuda.OutOfMemoryError as error:
            raise NoveltyError(
                "the GPU is out of memory; give fewer --blocks, or a smaller --size"
            ) from error
