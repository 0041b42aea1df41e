"""Learn a data set of pictures with labelled boxes, as `novelty learn` does."""

import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.io.annotations import Dataset
from novelty_ros.io.decoding import decode_file
from novelty_ros.pipeline.loading import load_engine
from novelty_ros.pipeline.photos import naming_the_file
from novelty_ros.progress import Reporter
from novelty_ros.store.lessons import Store
from novelty_ros.types.labels import label_key


class ImportedDataset(NamedTuple):
    """What came of learning a data set."""

    lessons: list[int]
    """The numbers of the new lessons: one for each box, and one for each picture's background."""
    new_pictures: int
    new_boxes: int
    label_count: int


def import_dataset(
    dataset: Dataset,
    store_path: Path,
    settings: PerceptionSettings,
    date: Callable[[], float],
    reporter: Reporter,
) -> ImportedDataset:
    """Teach each box as an example, and the rest of each picture as background.

    Each picture is stored in one transaction, so an import that was stopped can be run again.
    """
    lessons, labels, new_pictures, new_boxes = [], set(), 0, 0
    with closing(Store(store_path)) as store:
        engine = load_engine(settings, store)
        assert engine.lessons
        space = engine.backbone.space
        for path, boxes in reporter.progress(dataset.pictures, "Learning", len(dataset.pictures)):
            examples = [labelled for labelled in boxes if not labelled.ignored]
            ignored = [labelled.box for labelled in boxes if labelled.ignored]
            with naming_the_file(path):
                image = decode_file(path)
                views, scene = engine.lessons.labelled(image, [e.box for e in examples], ignored)
            source = os.fsencode(path.absolute())
            with store.transaction(writes=True):
                added = [
                    store.add(example.label, [view], space, date(), source=source)
                    for example, view in zip(examples, views, strict=True)
                ]
                background = store.add_background(
                    [scene], space, date(), views=views, source=source
                )
            new = [lesson.id for lesson in [*added, background] if lesson.added]
            lessons += new
            labels |= {label_key(example.label) for example in examples}
            new_pictures += bool(new)
            new_boxes += sum(lesson.added for lesson in added)
    return ImportedDataset(lessons, new_pictures, new_boxes, len(labels))
