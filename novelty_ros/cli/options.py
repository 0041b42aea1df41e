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
    from novelty_ros.perception.examiner import Examiner

HELP = {name: field.description for name, field in PerceptionSettings.model_fields.items()}

StoreOption = Annotated[Path, typer.Option(metavar="FILE", help="The file of lessons.")]
BackboneOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["backbone"])]
DeviceOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["device"])]
DetectorOption = Annotated[str, typer.Option(metavar="NAME", help=HELP["detector"])]


def open_examiner(settings: PerceptionSettings, store: Path) -> "Examiner":
    """The networks, once they are sure to suit the store."""
    from novelty_ros.perception.examiner import Examiner

    with closing(Store(store, read_only=True)) as lessons:
        examiner = Examiner.load(settings)
        lessons.check_space(examiner.backbone.space)
    return examiner


def read_model(store: Path) -> Model | None:
    if not store.exists():
        say(f"the store {store} does not exist yet, so nothing is known")
    with closing(Store(store, read_only=True)) as lessons:
        return Learner(lessons).model()
