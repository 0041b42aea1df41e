"""`novelty classify`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.cli.options import (
    BackboneOption,
    DeviceOption,
    KernelOption,
    RateOption,
    ScorerOption,
    StoreOption,
    open_engine,
)
from novelty_ros.cli.terminal import TERMINAL, say, with_progress
from novelty_ros.config.settings import (
    DEFAULT_BACKBONE,
    DEFAULT_FALSE_ALARM_RATE,
    Kernel,
    LearnerSettings,
    PerceptionSettings,
    Scoring,
)
from novelty_ros.errors import BrokenFrameError, NoveltyError, printable
from novelty_ros.io.datasets import pictures_at
from novelty_ros.io.decoding import decode_file
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.model import recognise
from novelty_ros.progress import SkippedItems
from novelty_ros.replay.scene_json import object_json
from novelty_ros.store.opening import open_for_reading
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Recognition, SceneObject


def classify(
    paths: Annotated[list[Path], typer.Argument(help="Pictures, or folders of them.")],
    store: StoreOption,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line a picture.")] = False,
    false_alarm_rate: RateOption = DEFAULT_FALSE_ALARM_RATE,
    scorer: ScorerOption = Scoring.RELATIVE,
    kernel: KernelOption = Kernel.GAUSSIAN,
    backbone: BackboneOption = DEFAULT_BACKBONE,
    device: DeviceOption = "auto",
) -> None:
    pictures = [picture for path in paths for picture in pictures_at(path)]
    settings = PerceptionSettings.checked(
        {"backbone": backbone, "device": device, "regions": "frame"}
    )
    learning = LearnerSettings.checked(
        {"false_alarm_rate": false_alarm_rate, "scorer": scorer, "kernel": kernel}
    )
    with open_for_reading(store, TERMINAL) as lessons:
        engine, model = open_engine(settings, lessons), Learner(lessons, learning).model
    skipped = SkippedItems(TERMINAL)
    for number, path in enumerate(
        with_progress(pictures, "ClassifyService", len(pictures)), start=1
    ):
        try:
            image = decode_file(path)
            recognition = recognise(model, engine.backbone.embed_whole(image))
        except BrokenFrameError as error:
            skipped.add(error)
            continue
        if as_json:
            found = SceneObject(number, Box.around(image), recognition)
            print(json.dumps({"path": str(path), **object_json(found, camera=None)}))
        else:
            print(printable(f"{path}: {_in_words(recognition)}"))
    if skipped.count == len(pictures):
        raise NoveltyError("none of the pictures could be read")
    if skipped.count:
        say(f"classified {len(pictures) - skipped.count} pictures{skipped}")


def _in_words(recognition: Recognition) -> str:
    novelty = "" if recognition.novelty is None else f" (novelty {recognition.novelty:.2f})"
    values = (f", {key}={seen.label or '?'}" for key, seen in recognition.attributes.items())
    return str(recognition) + novelty + "".join(values)
