"""The `novelty store` commands. A running learner follows the changes that they make."""

import json
import re
import time
from collections import Counter
from contextlib import closing
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.cli.audit import audit, restore, set_aside
from novelty_ros.cli.options import (
    BackboneOption,
    DetectorOption,
    DeviceOption,
    RequiredStoreOption,
    SegmenterOption,
    StoreOption,
    network_settings,
)
from novelty_ros.cli.terminal import TERMINAL, lesson_suffix, say, with_progress
from novelty_ros.config.settings import (
    DEFAULT_BACKBONE,
    DEFAULT_DETECTOR,
    DEFAULT_SEGMENTER,
)
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.pipeline.deriving import upgrade_store
from novelty_ros.pipeline.exporting import (
    ANNOTATIONS,
    COUNTEREXAMPLES,
    check_empty,
    export_coco,
    export_counterexamples,
)
from novelty_ros.pipeline.reembedding import reembed_store
from novelty_ros.progress import SkippedItems
from novelty_ros.store import backups, erasure, exclusions, transfer
from novelty_ros.store.lessons import Store
from novelty_ros.store.opening import check_exists, open_existing, open_for_reading
from novelty_ros.types.labels import BACKGROUND

store = typer.Typer(no_args_is_help=True)
for command in (audit, set_aside, restore):
    store.command()(command)

Label = Annotated[str, typer.Argument(help="A taught label.")]


class ExportFormat(str, Enum):
    """The layout of an export."""

    FOLDERS = "folders"
    COCO = "coco"


@store.command("list")
def list_(
    store: StoreOption,
    lessons: Annotated[int, typer.Option(min=0, max=10**9, help="How many of the latest.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show the labels, and the latest lessons that can be undone."""
    with open_for_reading(store, TERMINAL) as opened:
        labels, forgotten, latest = opened.labels(), opened.forgotten(), opened.latest(lessons)
        self_taught = Counter(example.label for example in opened.self_taught_examples())
        aside, whole = exclusions.list_set_aside(opened), opened.background_pictures()
    if as_json:
        keys = "id", "time", "act", "label", "new_label"
        listed = [{key: getattr(entry, key) for key in keys} for entry in latest]
        more = {
            "self_taught": self_taught,
            "aside": list(map(str, aside)),
            "background_pictures": whole,
        }
        print(json.dumps({"labels": labels, "forgotten": forgotten, "lessons": listed} | more))
        return
    for label, examples in labels.items():
        suffix = f", and {self_taught[label]} self-taught" if self_taught[label] else ""
        if label == BACKGROUND and whole:
            suffix += f", including {whole} whole picture{'s' * (whole > 1)}"
        print(f"{printable(label)}: {examples} example{'s' * (examples > 1)}{suffix}")
    if aside:
        print(f"set aside: {' '.join(map(str, aside))}")
    for label in forgotten:
        print(f"{printable(label)}: not known, but its pictures are kept")
    if latest:
        print()
    for entry in latest:
        print(time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.time)), printable(str(entry)))


@store.command()
def undo(
    store: StoreOption,
    lessons: Annotated[
        list[str] | None, typer.Argument(help="Such as 7, or 12-40. By default the latest.")
    ] = None,
    self_taught: Annotated[
        bool, typer.Option("--self-taught", help="Undo every self-taught lesson.")
    ] = False,
) -> None:
    """Take back lessons, a forget or a rename."""
    ranges = [_parse_range(text) for text in lessons or ()]
    with open_existing(store) as opened:
        messages = opened.undo_many(ranges, time.time(), self_taught=self_taught)
    for message in messages:
        say(message)


@store.command()
def forget(label: Label, store: StoreOption) -> None:
    """Stop knowing a label. Its pictures stay in the store, so this can be undone."""
    with open_existing(store) as opened:
        say(opened.forget(label, time.time()).message)


@store.command()
def rename(
    label: Label,
    new_label: Annotated[str, typer.Argument(help="Its new name.")],
    store: StoreOption,
) -> None:
    """Give a label another name. If that is taught already, the two become one."""
    with open_existing(store) as opened:
        say(opened.rename(label, new_label, time.time()).message)


@store.command()
def merge(
    others: Annotated[list[Path], typer.Argument(metavar="OTHER...", help="They are only read.")],
    store: StoreOption,
) -> None:
    """Teach the store all that other stores know."""
    for other in others:
        with open_existing(other, read_only=True) as source, closing(Store(store)) as target:
            lessons = with_progress(transfer.merge(target, source), "Merging", None)
            new = [lesson for lesson in lessons if lesson.added]
        added = sum(lesson.added for lesson in new)
        say(f"examples merged from {other}: {added}{lesson_suffix([lesson.id for lesson in new])}")


@store.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The backup's file.")],
    store: StoreOption,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite the file if it exists.")
    ] = False,
) -> None:
    """Write a checked copy of the store, even while the learner runs."""
    labels = backups.back_up(store, file, replace=replace)
    say(f"examples backed up to {file}: {sum(labels.values())}; labels: {len(labels)}")


@store.command()
def recover(
    file: Annotated[Path, typer.Argument(help="A backup. It is only read.")], store: StoreOption
) -> None:
    """Replace the store's content with a backup's, even while the learner runs."""
    kept = backups.recover(store, file, time.time())
    suffix = f"; what it held before is kept in {kept}" if kept else ""
    say(f"{store} is recovered from {file}{suffix}")


@store.command()
def upgrade(
    store: StoreOption,
    backbone: BackboneOption = DEFAULT_BACKBONE,
    detector: DetectorOption = DEFAULT_DETECTOR,
    segmenter: SegmenterOption = DEFAULT_SEGMENTER,
    device: DeviceOption = "auto",
) -> None:
    """Outline the stored pictures that have no mask yet, so that the search finds their objects."""
    settings = network_settings(backbone, detector, segmenter, device)
    count = upgrade_store(store, settings, time.time, TERMINAL)
    say(f"pictures outlined: {count}; {store} is up to date")


@store.command()
def reembed(
    store: StoreOption,
    backbone: BackboneOption = DEFAULT_BACKBONE,
    detector: DetectorOption = DEFAULT_DETECTOR,
    segmenter: SegmenterOption = DEFAULT_SEGMENTER,
    device: DeviceOption = "auto",
) -> None:
    """Move the store over to another backbone, by embedding its pictures again."""
    settings = network_settings(backbone, detector, segmenter, device)
    space, count = reembed_store(store, settings, time.time, TERMINAL)
    if count is None:
        say(f"{store} is already for {space}")
    else:
        say(f"pictures embedded again: {count}; {store} is now for {space}")


@store.command()
def export(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    store: StoreOption,
    layout: Annotated[
        ExportFormat,
        typer.Option("--format", help="A subfolder of crops for each label, or COCO with boxes."),
    ] = ExportFormat.FOLDERS,
) -> None:
    """Write the lessons' pictures in a form that `novelty learn` reads."""
    check_exists(store)
    check_empty(folder)
    if layout is ExportFormat.FOLDERS:
        _export_folders(folder, store)
    else:
        entries = export_coco(store, folder, TERMINAL)
        boxes = f"boxes in {folder / ANNOTATIONS}: {sum(len(entry.boxes) for entry in entries)}"
        say(f"pictures written to {folder}: {len(entries)}; {boxes}")
    with open_existing(store, read_only=True) as opened:
        if count := export_counterexamples(opened, folder):
            say(f"counterexamples written to {folder / COUNTEREXAMPLES}: {count}")
        if layout is ExportFormat.FOLDERS and (whole := opened.background_pictures()):
            say(f"background pictures left out: {whole}; `--format coco` writes those too")


def _export_folders(folder: Path, store: Path) -> None:
    written, skipped = 0, SkippedItems(TERMINAL)
    for outcome in with_progress(transfer.export(store, folder), "Exporting", None):
        if isinstance(outcome, NoveltyError):
            skipped.add(str(outcome))
        written += isinstance(outcome, Path)
    say(f"pictures written to {folder}: {written}{skipped}")
    if skipped.count:
        advice = f"learn {folder} into a new one" if written else "recover it from a backup"
        raise NoveltyError(f"the store {store} is damaged; {advice}")


@store.command()
def erase(
    label: Label,
    store: RequiredStoreOption,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Forget a label, and delete its pictures for good. This cannot be undone."""
    with open_existing(store) as opened:
        if not yes:
            typer.confirm(printable(f"Erase {label!r} for good?"), abort=True, err=True)
        erased, other_labels, painted = erasure.erase(opened, label, time.time())
    suffix = (
        f"; those also taught as {', '.join(map(repr, other_labels))} stay" if other_labels else ""
    )
    suffix += f"; background pictures painted over in part: {painted}" if painted else ""
    say(f"pictures of {label!r} erased: {erased}{suffix}")


def _parse_range(text: str) -> tuple[int, int]:
    """Parse "7" or "12-40" into the first and the last id."""
    found = re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", text)
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise NoveltyError(f"{text!r} is not a lesson's number, such as 7, or a run, such as 12-40")
    return int(found[1]), int(found[2] or found[1])
