"""The options that several commands share, and what they open."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from novelty_ros.config.settings import Kernel, LearnerSettings, PerceptionSettings, Scoring
from novelty_ros.store.lessons import Store

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine

FIELDS = PerceptionSettings.model_fields | LearnerSettings.model_fields
HELP = {name: field.description for name, field in FIELDS.items()}

StoreOption = Annotated[Path, typer.Option(metavar="FILE", help="The file of lessons.")]
BackboneOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["backbone"])]
DeviceOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["device"])]
DetectorOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["detector"])]
RateOption = Annotated[float, typer.Option(metavar="SHARE", help=HELP["false_alarm_rate"])]
ScorerOption = Annotated[Scoring, typer.Option(help=HELP["scorer"])]
KernelOption = Annotated[Kernel, typer.Option(help=HELP["kernel"])]


def open_engine(settings: PerceptionSettings, store: Store) -> "InferenceEngine":
    """The networks, once they are sure to suit the store."""
    from novelty_ros.models.engine import InferenceEngine

    engine = InferenceEngine.load(settings)
    store.check_space(engine.backbone.space)
    return engine
