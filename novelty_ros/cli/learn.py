"""The `novelty learn` command."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.cli.options import (
    BackboneOption,
    DetectorOption,
    DeviceOption,
    PhotoRegion,
    SegmenterOption,
    StoreOption,
    network_settings,
)
from novelty_ros.cli.terminal import TERMINAL, lesson_suffix, say
from novelty_ros.config.settings import (
    DEFAULT_BACKBONE,
    DEFAULT_DETECTOR,
    DEFAULT_SEGMENTER,
    PerceptionSettings,
)
from novelty_ros.errors import NoveltyError
from novelty_ros.io.annotations import annotation_files, is_dataset, read_dataset
from novelty_ros.io.datasets import labelled_pictures
from novelty_ros.pipeline.exporting import learn_counterexamples
from novelty_ros.pipeline.importing import import_dataset
from novelty_ros.pipeline.photos import learn_photos
from novelty_ros.progress import SkippedItems
from novelty_ros.types.labels import attribute_remark, split_attribute


def learn(
    source: Annotated[
        Path,
        typer.Argument(
            help="A folder with a subfolder of pictures for each label, or a data set with boxes: "
            "a COCO JSON file, a YOLO data.yaml, or a folder of COCO, YOLO or Pascal VOC."
        ),
    ],
    store: StoreOption,
    regions: Annotated[
        PhotoRegion,
        typer.Option(help="What to learn of a picture with no boxes: all, or its main object."),
    ] = PhotoRegion.FRAME,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="The data set's split. The default is train.")
    ] = None,
    backbone: BackboneOption = DEFAULT_BACKBONE,
    detector: DetectorOption = DEFAULT_DETECTOR,
    segmenter: SegmenterOption = DEFAULT_SEGMENTER,
    device: DeviceOption = "auto",
) -> None:
    """Learn labelled pictures, and say how many were new."""
    if is_dataset(source):
        settings = network_settings(backbone, detector, segmenter, device)
        _learn_dataset(source, split, store, settings)
    else:
        settings = network_settings(backbone, detector, segmenter, device, regions=regions.value)
        _learn_folder(source, split, store, settings)
    export = source.parent if source.is_file() else source
    if rejected := learn_counterexamples(export, store, settings, time.time):
        say(f"counterexamples learned: {len(rejected)}{lesson_suffix(rejected)}")


def _learn_dataset(
    path: Path, split: str | None, store: Path, settings: PerceptionSettings
) -> None:
    dataset = read_dataset(path, TERMINAL, split=split, default_splits=["train"])
    imported = import_dataset(dataset, store, settings, time.time, TERMINAL)
    _say_attributes(one.label for picture in dataset.pictures for one in picture.boxes)
    lessons, pictures, repeated, broken, boxes, labels = imported
    again = f"; {repeated} already in the store" if repeated else ""
    skipped = f"; {broken} skipped as broken" if broken else ""
    counts = f"{pictures}; boxes: {boxes}; labels: {labels}{again}{skipped}"
    say(f"pictures learned into {store}: {counts}{lesson_suffix(lessons)}")


def _say_attributes(labels: Iterable[str]) -> None:
    """Say which labels are attributes, with one label for each attribute."""
    by_name = {parts[0]: label for label in labels if (parts := split_attribute(label))}
    for label in by_name.values():
        say(attribute_remark(label))


def _learn_folder(
    folder: Path, split: str | None, store: Path, settings: PerceptionSettings
) -> None:
    labels = labelled_pictures(folder, TERMINAL, split, other_files := SkippedItems(TERMINAL))
    if unread := next(annotation_files(folder), None):
        say(f"the subfolders are taken as labels, and files of boxes such as {unread} are not read")
    lessons, label_count, skipped = learn_photos(labels, store, settings, time.time, TERMINAL)
    if not label_count:
        raise NoveltyError(f"none of the pictures in {folder} could be learned")
    _say_attributes(labels.values())
    repeated = len(labels) - len(lessons) - skipped.count
    again = f"; {repeated} already in the store" if repeated else ""
    counts = f"{len(lessons)}; labels: {label_count}{again}{skipped}{other_files}"
    say(f"pictures learned into {store}: {counts}{lesson_suffix(lessons)}")
