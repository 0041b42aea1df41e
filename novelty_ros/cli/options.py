"""The options that several commands share."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.cli.terminal import say
from novelty_ros.config.settings import Kernel, LearnerSettings, PerceptionSettings, Scoring
from novelty_ros.store.opening import nodes_store

FIELDS = PerceptionSettings.model_fields | LearnerSettings.model_fields
HELP = {name: field.description for name, field in FIELDS.items()}


class PhotoRegion(str, Enum):
    """The part of a photo that is learned or classified."""

    FRAME = "frame"
    OBJECTS = "objects"


def default_store(namespace: str | None = None) -> Path:
    """Return the nodes' store, and tell the user that it is the one in use."""
    say(f"using the nodes' store, {(path := nodes_store(namespace or ''))}")
    return path


def network_settings(
    backbone: str, detector: str, segmenter: str, device: str, **more: str
) -> PerceptionSettings:
    """Return the settings for the options that choose the networks, and any `more`."""
    networks = {"backbone": backbone, "detector": detector, "segmenter": segmenter}
    return PerceptionSettings.checked(networks | {"device": device} | more)


StoreOption = Annotated[
    Path,
    typer.Option(
        metavar="FILE",
        help="The file of lessons.",
        default_factory=default_store,
        show_default="the nodes' store",
    ),
]
RequiredStoreOption = Annotated[Path, typer.Option(metavar="FILE", help="The file of lessons.")]
"""For erasing and for measuring, where the store must not depend on who runs the command."""
RulesOption = Annotated[Path | None, typer.Option(metavar="FILE", help="The rule file.")]
BackboneOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["backbone"])]
DeviceOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["device"])]
DetectorOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["detector"])]
SegmenterOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["segmenter"])]
RateOption = Annotated[float, typer.Option(metavar="SHARE", help=HELP["false_alarm_rate"])]
ScorerOption = Annotated[Scoring, typer.Option(help=HELP["scorer"])]
KernelOption = Annotated[Kernel, typer.Option(help=HELP["kernel"])]
