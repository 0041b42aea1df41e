"""The `novelty classify` command."""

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
)
from novelty_ros.cli.terminal import TERMINAL
from novelty_ros.config.settings import (
    DEFAULT_BACKBONE,
    DEFAULT_FALSE_ALARM_RATE,
    Kernel,
    LearnerSettings,
    PerceptionSettings,
    Scoring,
)
from novelty_ros.errors import printable
from novelty_ros.io.datasets import pictures_at
from novelty_ros.pipeline.photos import classify_photos
from novelty_ros.replay.scene_json import object_json
from novelty_ros.types.scene import Recognition


def classify(
    paths: Annotated[list[Path], typer.Argument(help="Pictures, or folders of them.")],
    store: StoreOption,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one line of JSON for each picture.")
    ] = False,
    false_alarm_rate: RateOption = DEFAULT_FALSE_ALARM_RATE,
    scorer: ScorerOption = Scoring.RELATIVE,
    kernel: KernelOption = Kernel.GAUSSIAN,
    backbone: BackboneOption = DEFAULT_BACKBONE,
    device: DeviceOption = "auto",
) -> None:
    """Print a line for each picture, with its label or state."""
    pictures = [picture for path in paths for picture in pictures_at(path)]
    settings = PerceptionSettings.checked(
        {"backbone": backbone, "device": device, "regions": "frame"}
    )
    learning = LearnerSettings.checked(
        {"false_alarm_rate": false_alarm_rate, "scorer": scorer, "kernel": kernel}
    )
    for path, found, blind in classify_photos(pictures, store, settings, learning, TERMINAL):
        if as_json:
            print(
                json.dumps({"path": str(path), **object_json(found, camera=None), "blind": blind})
            )
        else:
            answer = f"unknown, since {blind}" if blind else _summary(found.recognition)
            print(printable(f"{path}: {answer}"))


def _summary(recognition: Recognition) -> str:
    novelty = "" if recognition.novelty is None else f" (novelty {recognition.novelty:.2f})"
    values = (f", {key}={value.label or '?'}" for key, value in recognition.attributes.items())
    return str(recognition) + novelty + "".join(values)
