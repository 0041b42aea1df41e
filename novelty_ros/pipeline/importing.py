"""Learn a data set of pictures with labelled boxes, as `novelty learn` does."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.config.tuning.io import ImportTuning
from novelty_ros.detection.limits import check_count
from novelty_ros.errors import NoveltyError, TooManyBoxesError
from novelty_ros.io.annotations import Dataset, LabelledBox, LabelledPicture
from novelty_ros.io.decoding import decode_file
from novelty_ros.pipeline.loading import load_engine
from novelty_ros.pipeline.photos import naming_the_file
from novelty_ros.progress import Reporter, SkippedItems
from novelty_ros.store.lessons import Store
from novelty_ros.store.pictures import crop_hash
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import BackgroundScene, View
from novelty_ros.types.labels import BACKGROUND, label_key

if TYPE_CHECKING:
    from novelty_ros.models.lessons import LessonMaker


class ImportedDataset(NamedTuple):
    """What came of learning a data set."""

    lessons: list[int]
    """The numbers of the new lessons: one for each box, and one for each picture's background."""
    new_pictures: int
    repeated_pictures: int
    skipped_pictures: int
    new_boxes: int
    label_count: int


class _Material(NamedTuple):
    """What one picture teaches."""

    examples: list[tuple[str, View]]
    background: BackgroundScene | None = None


def import_dataset(
    dataset: Dataset,
    store_path: Path,
    settings: PerceptionSettings,
    date: Callable[[], float],
    reporter: Reporter,
    tuning: ImportTuning = ImportTuning(),
) -> ImportedDataset:
    """Teach each box as an example, and the rest of each picture as background.

    Each picture is stored in one transaction, so an import that was stopped can be run again.
    """
    pictures = _within_limit(dataset.pictures, reporter)
    lessons, labels, new_pictures, new_boxes = [], set(), 0, 0
    with closing(Store(store_path)) as store:
        engine = load_engine(settings, store)
        assert engine.lessons
        space = engine.backbone.space
        for picture in reporter.progress(pictures, "Learning", len(pictures)):
            with naming_the_file(picture.path):
                examples, background = _material(picture, engine.lessons, reporter, tuning)
            source = os.fsencode(picture.path.absolute())
            with store.transaction(writes=True):
                added = [
                    store.add(label, [view], space, date(), source=source)
                    for label, view in examples
                ]
                new_boxes += sum(lesson.added for lesson in added)
                if background:
                    added.append(store.add_background([background], space, date(), source=source))
            lessons += [lesson.id for lesson in added if lesson.added]
            labels |= {label_key(label) for label, _ in examples}
            new_pictures += any(lesson.added for lesson in added)
    repeated = len(pictures) - new_pictures
    skipped = dataset.skipped + len(dataset.pictures) - len(pictures)
    return ImportedDataset(lessons, new_pictures, repeated, skipped, new_boxes, len(labels))


def _within_limit(pictures: Sequence[LabelledPicture], reporter: Reporter) -> list[LabelledPicture]:
    """Return the pictures that have no more boxes than a frame may have."""
    kept, skipped = [], SkippedItems(reporter)
    for picture in pictures:
        try:
            check_count(picture.boxes)
            kept.append(picture)
        except TooManyBoxesError as error:
            skipped.add(f"{picture.path}: {error}")
    if not kept:
        raise NoveltyError("every picture has too many boxes; cut the pictures into tiles")
    return kept


def _material(
    picture: LabelledPicture, maker: "LessonMaker", reporter: Reporter, tuning: ImportTuning
) -> _Material:
    image = decode_file(picture.path)
    if picture.close_up:
        view = maker.subject(image, whole=True)
        assert view
        return _Material([(one.label, view) for one in picture.boxes if not one.ignored])
    examples: list[LabelledBox] = []
    ignored: list[LabelledBox] = []
    for one in dict.fromkeys(picture.boxes):
        visible = one._replace(box=one.box.intersection(Box.around(image)))
        if one.ignored:
            ignored.append(visible)
        elif one.label == BACKGROUND:
            # It stays part of the picture. As an example, it would hide things from every rule.
            continue
        elif min(visible.box[2:]) < tuning.min_side_px:
            reporter.say(f"{picture.path}: a box of {one.label!r} is too thin to be an example")
            ignored.append(visible)
        else:
            examples.append(visible)
    views, scene = maker.labelled(image, [e.box for e in examples], [i.box for i in ignored])
    labels = tuple(one.label if one.has_label else None for one in [*examples, *ignored])
    scene = replace(scene, labels=labels, crops=tuple(crop_hash(view.jpeg) for view in views))
    return _Material([(e.label, view) for e, view in zip(examples, views, strict=True)], scene)
