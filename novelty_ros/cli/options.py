"""The options that several commands share."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.config.settings import Kernel, LearnerSettings, PerceptionSettings, Scoring

FIELDS = PerceptionSettings.model_fields | LearnerSettings.model_fields
HELP = {name: field.description for name, field in FIELDS.items()}


class PhotoRegion(str, Enum):
    """The part of a photo that is learned or classified."""

    FRAME = "frame"
    OBJECTS = "objects"


StoreOption = Annotated[Path, typer.Option(metavar="FILE", help="The file of lessons.")]
RulesOption = Annotated[Path | None, typer.Option(metavar="FILE", help="The rule file.")]
BackboneOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["backbone"])]
DeviceOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["device"])]
DetectorOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["detector"])]
SegmenterOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["segmenter"])]
RateOption = Annotated[float, typer.Option(metavar="SHARE", help=HELP["false_alarm_rate"])]
ScorerOption = Annotated[Scoring, typer.Option(help=HELP["scorer"])]
KernelOption = Annotated[Kernel, typer.Option(help=HELP["kernel"])]
