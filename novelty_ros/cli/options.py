"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.config.settings import Kernel, LearnerSettings, PerceptionSettings, Scoring

FIELDS = PerceptionSettings.model_fields | LearnerSettings.model_fields
HELP = {name: field.description for name, field in FIELDS.items()}

StoreOption = Annotated[Path, typer.Option(metavar="FILE", help="The file of lessons.")]
BackboneOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["backbone"])]
DeviceOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["device"])]
DetectorOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["detector"])]
RateOption = Annotated[float, typer.Option(metavar="SHARE", help=HELP["false_alarm_rate"])]
ScorerOption = Annotated[Scoring, typer.Option(help=HELP["scorer"])]
KernelOption = Annotated[Kernel, typer.Option(help=HELP["kernel"])]
