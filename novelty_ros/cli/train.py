"""`novelty train`"""

import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from novelty_ros.cli.options import DeviceOption
from novelty_ros.cli.terminal import TERMINAL, say, with_progress
from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.io.datasets import labelled_pictures, pictures_in
from novelty_ros.progress import SkippedItems
from novelty_ros.store.opening import open_existing
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.samples import Sample, in_store, of_file
from novelty_ros.types.labels import is_a_class, label_key

if TYPE_CHECKING:
    from novelty_ros.training.finetune import Outcome

USUAL = TrainConfig()
NOTICEABLE = 0.005


def _option(name: str, metavar: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=TrainConfig.model_fields[name].description)


def train(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new folder for the backbone.")],
    folder: Annotated[
        Path | None, typer.Argument(help="Has a subfolder of pictures for each label.")
    ] = None,
    store: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Train on its pictures instead.")
    ] = None,
    backbone: Annotated[str, _option("backbone", "NAME")] = USUAL.backbone,
    blocks: Annotated[int, _option("blocks")] = USUAL.blocks,
    size: Annotated[int | None, _option("size")] = None,
    gaussianity: Annotated[float, _option("gaussianity")] = USUAL.gaussianity,
    unlabelled: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="More pictures of the same labels, for --sentry or --vat."
        ),
    ] = None,
    sentry: Annotated[float, _option("sentry")] = USUAL.sentry,
    vat: Annotated[float, _option("vat")] = USUAL.vat,
    adversarial: Annotated[float, _option("adversarial")] = USUAL.adversarial,
    epochs: Annotated[int, _option("epochs")] = USUAL.epochs,
    learning_rate: Annotated[float, _option("learning_rate")] = USUAL.learning_rate,
    seed: Annotated[int, _option("seed")] = USUAL.seed,
    device: DeviceOption = "auto",
) -> None:
    config = TrainConfig.checked(
        {k: v for k, v in locals().items() if k in TrainConfig.model_fields}
    )
    if bool(unlabelled) != bool(sentry or vat):
        raise NoveltyError("--unlabelled FOLDER goes with --sentry or --vat, such as --sentry 1")
    others = _read(dict.fromkeys(pictures_in(unlabelled), "")) if unlabelled else []
    if unlabelled and not others:
        raise NoveltyError(f"{unlabelled} is not a folder with pictures")
    with ExitStack() as stack:
        if folder and not store:
            found = _read(labelled_pictures(folder, TERMINAL))
        elif store and not folder:
            found = in_store(stack.enter_context(open_existing(store, read_only=True)))
        else:
            raise NoveltyError("give either a folder of pictures or --store FILE")
        samples = [sample for sample in found if is_a_class(sample.label)]

        import torch

        from novelty_ros.models.device import choose_device
        from novelty_ros.training import finetune

        place = choose_device(device)
        try:
            outcome = finetune.train(samples, config, out, place, with_progress, say, others)
        except torch.cuda.OutOfMemoryError as error:
            raise NoveltyError(
                "the GPU is out of memory; give fewer --blocks, or a smaller --size"
            ) from error
    _report(outcome, out, store)


def _read(pictures: dict[Path, str]) -> list[Sample]:
    skipped = SkippedItems(TERMINAL)
    spellings = {label_key(label): label for label in pictures.values()}
    samples = {}
    for path, label in with_progress(pictures.items(), "Reading", len(pictures)):
        try:
            sample = of_file(path, spellings[label_key(label)])
            samples[sample.label, sample.picture] = sample
        except BrokenFrameError as error:
            skipped.add(error)
    if skipped.count:
        say(f"pictures to train on: {len(samples)}{skipped}")
    return list(samples.values())


def _report(outcome: "Outcome", out: Path, store: Path | None) -> None:
    parts, before, after = outcome
    figures = {"accuracy": (before.accuracy, after.accuracy)}
    if before.auroc is not None and after.auroc is not None:
        figures["novelty AUROC"] = before.auroc, after.auroc
    print(f"held out: {len(parts.known)} pictures, and {len(parts.unknown)} of untaught labels")
    for name, (old, new) in figures.items():
        print(f"{name}: {old:.3f} before, {new:.3f} after")

    worse = [name for name, (old, new) in figures.items() if new < old - NOTICEABLE]
    is_better = not worse and any(new >= old + NOTICEABLE for old, new in figures.values())
    if worse:
        print(f"The result is WORSE in {' and '.join(worse)}. Keep the backbone that you have.")
    elif not is_better:
        print("The result is no better. Keep the backbone that you have.")
    else:
        print("The result is better.")
    words = "--backbone", str(out.absolute()), "--store", str(store or "FILE")
    anyway = "" if is_better else " all the same"
    say(f"wrote {out}; to use it{anyway}, give it as the backbone, and move the store over:")
    say(f"novelty store reembed {shlex.join(words)}")
