"""The options that several commands share, and what they open."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from novelty_ros.cli.terminal import say
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.model import Model
from novelty_ros.learning.store import Store
from novelty_ros.settings import PerceptionSettings

if TYPE_CHECKING:
    from novelty_ros.perception.backbone import Backbone

_HELP = {name: field.description for name, field in PerceptionSettings.model_fields.items()}

StoreOption = Annotated[Path, typer.Option(metavar="FILE", help="The file of lessons.")]
BackboneOption = Annotated[str, typer.Option(metavar="NAME", help=_HELP["backbone"])]
DeviceOption = Annotated[str, typer.Option(metavar="NAME", help=_HELP["device"])]


def open_backbone(name: str, device: str, store: Path) -> "Backbone":
    """The backbone, once it is sure to suit the store."""
    from novelty_ros.perception.backbone import Backbone

    with closing(Store(store, read_only=True)) as lessons:
        backbone = Backbone(name, device)
        lessons.check_space(backbone.space)
    return backbone


def read_model(store: Path) -> Model | None:
    if not store.exists():
        say(f"the store {store} does not exist yet, so nothing is known")
    with closing(Store(store, read_only=True)) as lessons:
        return Learner(lessons).model()
