"""The `novelty learn` command."""

import time
from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.cli.options import (
    BackboneOption,
    DetectorOption,
    DeviceOption,
    PhotoRegion,
    StoreOption,
)
from novelty_ros.cli.terminal import TERMINAL, lesson_suffix, say
from novelty_ros.config.settings import DEFAULT_BACKBONE, DEFAULT_DETECTOR, PerceptionSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.io.datasets import labelled_pictures
from novelty_ros.pipeline.photos import learn_photos


def learn(
    folder: Annotated[
        Path, typer.Argument(help="A folder with a subfolder of pictures for each label.")
    ],
    store: StoreOption,
    regions: Annotated[
        PhotoRegion, typer.Option(help="What to learn of a picture: all of it, or its main object.")
    ] = PhotoRegion.FRAME,
    backbone: BackboneOption = DEFAULT_BACKBONE,
    detector: DetectorOption = DEFAULT_DETECTOR,
    device: DeviceOption = "auto",
) -> None:
    """Learn a folder of labelled pictures, and say how many were new."""
    labels = labelled_pictures(folder, TERMINAL)
    settings = PerceptionSettings.checked(
        {"backbone": backbone, "detector": detector, "device": device, "regions": regions.value}
    )
    lessons, label_count, skipped = learn_photos(labels, store, settings, time.time, TERMINAL)
    if not label_count:
        raise NoveltyError(f"none of the pictures in {folder} could be learned")
    repeated = len(labels) - len(lessons) - skipped.count
    again = f"; {repeated} already in the store" if repeated else ""
    counts = f"{len(lessons)}; labels: {label_count}{again}{skipped}"
    say(f"pictures learned into {store}: {counts}{lesson_suffix(lessons)}")
