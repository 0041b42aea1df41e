"""`novelty learn`"""

import os
import time
from contextlib import closing
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.cli.options import (
    BackboneOption,
    DetectorOption,
    DeviceOption,
    StoreOption,
    open_engine,
)
from novelty_ros.cli.terminal import TERMINAL, numbered, say, with_progress
from novelty_ros.config.settings import DEFAULT_BACKBONE, DEFAULT_DETECTOR, PerceptionSettings
from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.io.datasets import labelled_pictures
from novelty_ros.io.decoding import decode_file
from novelty_ros.progress import SkippedItems
from novelty_ros.store.lessons import Store
from novelty_ros.types.labels import label_key


class Example(str, Enum):
    FRAME = "frame"
    OBJECTS = "objects"


def learn(
    folder: Annotated[Path, typer.Argument(help="Has a subfolder of pictures for each label.")],
    store: StoreOption,
    regions: Annotated[
        Example, typer.Option(help="What to learn of a picture: all of it, or its main object.")
    ] = Example.FRAME,
    backbone: BackboneOption = DEFAULT_BACKBONE,
    detector: DetectorOption = DEFAULT_DETECTOR,
    device: DeviceOption = "auto",
) -> None:
    examples = labelled_pictures(folder, TERMINAL)
    settings = PerceptionSettings.checked(
        {"backbone": backbone, "detector": detector, "device": device, "regions": regions.value}
    )
    added, skipped, labels = [], SkippedItems(TERMINAL), set()
    with closing(Store(store)) as lessons:
        engine = open_engine(settings, lessons)
        for path, label in with_progress(examples.items(), "Learning", len(examples)):
            try:
                views = engine.examples(decode_file(path))
            except BrokenFrameError as error:
                skipped.add(error)
                continue
            if not views:
                skipped.add(f"{path}: no object was found in it; learn it with --regions frame")
                continue
            source = os.fsencode(path.absolute())
            lesson = lessons.add(label, views, engine.backbone.space, time.time(), source=source)
            if lesson.added:
                added.append(lesson.id)
            labels.add(label_key(label))
    if not labels:
        raise NoveltyError(f"none of the pictures in {folder} could be learned")
    held = len(examples) - len(added) - skipped.count
    again = f"; {held} already in the store" if held else ""
    counts = f"{len(added)}; labels: {len(labels)}{again}{skipped}"
    say(f"pictures learned into {store}: {counts}{numbered(added)}")
