"""Learn and classify picture files, as `novelty learn` and `novelty classify` do."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from novelty_ros.config.settings import LearnerSettings, PerceptionSettings
from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.io.decoding import decode_file
from novelty_ros.learning.learner import Learner
from novelty_ros.pipeline.loading import load_engine
from novelty_ros.pipeline.single_picture import classify_whole
from novelty_ros.progress import Reporter, SkippedItems
from novelty_ros.store.lessons import Store
from novelty_ros.store.opening import open_for_reading
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.inspection import NO_OUTLINE
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import SceneObject


class LearnedPhotos(NamedTuple):
    """What came of learning a set of labelled pictures."""

    lessons: list[int]
    """The numbers of the new lessons, one for each picture that the store did not hold yet."""
    label_count: int
    skipped: SkippedItems


class ClassifiedPhoto(NamedTuple):
    """A picture file, recognised as one object."""

    path: Path
    found: SceneObject
    blind: str | None
    """Why the picture shows nothing, if that is so. It then has no label and no novelty."""


def learn_photos(
    labels: Mapping[Path, str],
    store_path: Path,
    settings: PerceptionSettings,
    date: Callable[[], float],
    reporter: Reporter,
) -> LearnedPhotos:
    """Add a lesson to the store for each picture. No model is built, so nothing is validated."""
    lessons, learned_labels, skipped = [], set(), SkippedItems(reporter)
    with closing(Store(store_path)) as store:
        engine = load_engine(settings, store)
        for path, label in reporter.progress(labels.items(), "Learning", len(labels)):
            try:
                view = engine.example(decode_file(path))
            except BrokenFrameError as error:
                skipped.add(error)
                continue
            if not view:
                cause = f"{path}: no object was found in it; learn it with --regions frame"
                skipped.add(cause, "showing no object")
                continue
            source = os.fsencode(path.absolute())
            lesson = store.add(label, [view], engine.backbone.space, date(), source=source)
            if lesson.added:
                lessons.append(lesson.id)
            learned_labels.add(label_key(label))
    return LearnedPhotos(lessons, len(learned_labels), skipped)


def classify_photos(
    paths: Sequence[Path],
    store_path: Path,
    perception: PerceptionSettings,
    learner: LearnerSettings,
    reporter: Reporter,
) -> Iterator[ClassifiedPhoto]:
    """Yield the recognition of each picture that can be read. The store is not changed."""
    with open_for_reading(store_path, reporter) as store:
        engine, model = load_engine(perception, store), Learner(store, learner).model
    for number, path, image in decode_photos(paths, reporter):
        with naming_the_file(path):
            recognition, blind = classify_whole(image, engine, model)
        found = SceneObject(number, Box.around(image), recognition, inspection=NO_OUTLINE)
        yield ClassifiedPhoto(path, found, blind)


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    """End the command if the networks fail on a picture. It was decoded, so it is not at fault."""
    try:
        yield
    except BrokenFrameError as error:
        raise NoveltyError(f"the networks failed on {path}: {error}") from error


def decode_photos(paths: Sequence[Path], reporter: Reporter) -> Iterator[tuple[int, Path, Pixels]]:
    """Yield the number from 1, the path and the pixels of each picture that can be read.

    The others are reported and skipped. Raises NoveltyError if none can be read.
    """
    skipped = SkippedItems(reporter)
    for number, path in enumerate(reporter.progress(paths, "Classifying", len(paths)), start=1):
        try:
            image = decode_file(path)
        except BrokenFrameError as error:
            skipped.add(error)
            continue
        yield number, path, image
    if skipped.count == len(paths):
        raise NoveltyError("none of the pictures could be read")
    if skipped.count:
        reporter.say(f"classified {len(paths) - skipped.count} pictures{skipped}")
