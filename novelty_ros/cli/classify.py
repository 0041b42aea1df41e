"""The `novelty classify` command."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.cli.options import (
    BackboneOption,
    DetectorOption,
    DeviceOption,
    KernelOption,
    PhotoRegion,
    RateOption,
    RulesOption,
    ScorerOption,
    SegmenterOption,
    StoreOption,
)
from novelty_ros.cli.terminal import TERMINAL
from novelty_ros.config.settings import (
    DEFAULT_BACKBONE,
    DEFAULT_DETECTOR,
    DEFAULT_FALSE_ALARM_RATE,
    DEFAULT_SEGMENTER,
    Kernel,
    LearnerSettings,
    PerceptionSettings,
    Scoring,
)
from novelty_ros.errors import printable
from novelty_ros.evaluation.annotated_photos import AnnotatedPhotoWriter
from novelty_ros.io.datasets import pictures_at
from novelty_ros.pipeline.photo_scenes import InspectedPhoto, inspect_photos
from novelty_ros.pipeline.photos import ClassifiedPhoto, classify_photos
from novelty_ros.replay.scene_json import object_json, photo_json
from novelty_ros.rules.rule import load_rules
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Recognition, SceneObject


def classify(
    paths: Annotated[list[Path], typer.Argument(help="Pictures, or folders of them.")],
    store: StoreOption,
    regions: Annotated[
        PhotoRegion, typer.Option(help="What to classify: the whole picture, or each object in it.")
    ] = PhotoRegion.FRAME,
    rules: RulesOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where annotated pictures go.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one line of JSON for each picture.")
    ] = False,
    false_alarm_rate: RateOption = DEFAULT_FALSE_ALARM_RATE,
    scorer: ScorerOption = Scoring.RELATIVE,
    kernel: KernelOption = Kernel.GAUSSIAN,
    backbone: BackboneOption = DEFAULT_BACKBONE,
    detector: DetectorOption = DEFAULT_DETECTOR,
    segmenter: SegmenterOption = DEFAULT_SEGMENTER,
    device: DeviceOption = "auto",
) -> None:
    """Print each picture's label or state, or its objects and the rules' verdicts."""
    if regions is PhotoRegion.FRAME and (rules or out):
        raise typer.BadParameter("--rules and --out need --regions objects")
    pictures = [picture for path in paths for picture in pictures_at(path, TERMINAL)]
    settings = PerceptionSettings.checked(
        {
            "backbone": backbone,
            "detector": detector,
            "segmenter": segmenter,
            "device": device,
            "regions": regions.value,
        }
    )
    learning = LearnerSettings.checked(
        {"false_alarm_rate": false_alarm_rate, "scorer": scorer, "kernel": kernel}
    )
    if regions is PhotoRegion.FRAME:
        _print_whole(classify_photos(pictures, store, settings, learning, TERMINAL), as_json)
        return
    checked_rules = load_rules(rules) if rules else []
    writer = AnnotatedPhotoWriter(out, pictures, paths) if out else None
    for photo in inspect_photos(pictures, store, checked_rules, settings, learning, TERMINAL):
        if writer:
            writer.write(photo)
        for line in [json.dumps(photo_json(photo))] if as_json else _describe_objects(photo):
            print(printable(line))


def _print_whole(photos: Iterable[ClassifiedPhoto], as_json: bool) -> None:
    for path, found, blind in photos:
        if as_json:
            print(
                json.dumps({"path": str(path), **object_json(found, camera=None), "blind": blind})
            )
        else:
            answer = f"{found.recognition}, since {blind}" if blind else _summary(found.recognition)
            print(printable(f"{path}: {answer}"))


def _describe_objects(photo: InspectedPhoto) -> Iterator[str]:
    objects, blind = photo.scene.objects, photo.scene.blind
    count = f"{len(objects)} object{'s' * (len(objects) != 1)}"
    yield f"{photo.path}: blind, since {blind}" if blind else f"{photo.path}: {count}"
    for found in objects:
        place = _rounded(found.box)
        yield f"  #{found.id} {_summary(found.recognition)} at {place}{_damage_note(found)}"
    for verdict in photo.verdicts:
        yield f"  {verdict.state.value}: {verdict.rule}: {verdict.why}"


def _damage_note(found: SceneObject) -> str:
    inspection = found.inspection
    if inspection.damage is None:
        return f", damage not known, since {inspection.why_not}" * bool(found.recognition.label)
    flaws = " and ".join(map(_rounded, inspection.flaws))
    return f", damage {inspection.damage:.2f}" + f": DAMAGED at {flaws}" * inspection.damaged


def _rounded(box: Box) -> str:
    return str([round(side) for side in box])


def _summary(recognition: Recognition) -> str:
    novelty = "" if recognition.novelty is None else f" (novelty {recognition.novelty:.2f})"
    values = (f", {key}={value.label or '?'}" for key, value in recognition.attributes.items())
    return str(recognition) + novelty + "".join(values)
