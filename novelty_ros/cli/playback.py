"""A recording, with the options that say how to play it. Two commands share them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from novelty_ros.cli.options import HELP
from novelty_ros.cli.terminal import say
from novelty_ros.config.documents import expand_path
from novelty_ros.config.parameter_file import Params, load_params
from novelty_ros.config.settings import (
    Kernel,
    LearnerSettings,
    MonitorSettings,
    PerceptionSettings,
    S,
    Scoring,
)
from novelty_ros.errors import NoveltyError
from novelty_ros.rules.rule import Rule, load_rules
from novelty_ros.types.scene import Regions


def _parameter(name: str, metavar: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=HELP[name], rich_help_panel="Over --params")


def _input(metavar: str | None, words: str) -> Any:
    return typer.Option(metavar=metavar, help=words, rich_help_panel="What to play")


@dataclass
class ReplayConfig:
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A bag, a video or a folder of frames.")
    ]
    store: Annotated[Path | None, typer.Option(metavar="FILE", help="The file of lessons.")] = None
    params: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The nodes' parameter file.")
    ] = None
    namespace: Annotated[
        str | None, typer.Option(metavar="NAME", help="The nodes', if --params has several.")
    ] = None

    topic: Annotated[str | None, _input("NAME", "The camera, in a bag with several.")] = None
    depth: Annotated[str | None, _input("TOPIC", "The depth, in a bag with several.")] = None
    camera_info: Annotated[str | None, _input("TOPIC", "If it is not beside the images.")] = None
    detections: Annotated[
        str | None, _input("TOPIC|FILE", "Boxes from the bag, or from a MOTChallenge file.")
    ] = None
    detected: Annotated[str, _input("CLASS", "The class of the boxes in such a file.")] = "person"
    camera: Annotated[Path | None, _input("FILE", "The camera's calibration and pose.")] = None
    camera_name: Annotated[str | None, _input("NAME", "What rules and zones call it.")] = None
    fps: Annotated[float | None, _input(None, "By default a video's own, or 10.")] = None

    regions: Annotated[Regions | None, _parameter("regions")] = None
    zones: Annotated[str | None, _parameter("zones", "FILE")] = None
    min_depth: Annotated[float | None, _parameter("min_depth")] = None
    max_depth: Annotated[float | None, _parameter("max_depth")] = None
    fixed_frame: Annotated[str | None, _parameter("fixed_frame", "NAME")] = None
    on_ground: Annotated[list[str] | None, _parameter("on_ground", "CLASS")] = None
    ground_height: Annotated[float | None, _parameter("ground_height")] = None
    false_alarm_rate: Annotated[float | None, _parameter("false_alarm_rate", "SHARE")] = None
    scorer: Annotated[Scoring | None, _parameter("scorer")] = None
    kernel: Annotated[Kernel | None, _parameter("kernel")] = None
    backbone: Annotated[str | None, _parameter("backbone", "NAME")] = None
    detector: Annotated[str | None, _parameter("detector", "NAME")] = None
    device: Annotated[str | None, _parameter("device", "NAME")] = None

    @cached_property
    def perception(self) -> PerceptionSettings:
        regions = self.regions or (Regions.DETECTIONS if self.detections else None)
        if self.detections and regions != Regions.DETECTIONS:
            raise NoveltyError("--detections goes with --regions detections, and only with that")
        on_ground = ",".join(self.on_ground) if self.on_ground else None
        given = vars(self) | {"regions": regions, "on_ground": on_ground}
        return self._settings(PerceptionSettings, given)

    @cached_property
    def learner(self) -> LearnerSettings:
        return self._settings(LearnerSettings, vars(self) | {"store": None})

    @cached_property
    def monitor(self) -> MonitorSettings:
        settings = self._settings(MonitorSettings, {"cameras": self.perception.cameras or None})
        if settings.detections:
            raise NoveltyError(
                f"{self.params} has the monitor judge {settings.detections} with no perception, "
                "which replay cannot; take that out, and give the topic as --detections"
            )
        return settings

    def rules(self, file: Path | None) -> list[Rule]:
        """That file's, or else those of the one that the parameters name."""
        named = self.monitor.rules
        return load_rules(file or expand_path(named)) if file or named else []

    @property
    def store_path(self) -> Path | None:
        """Never the nodes' default, or a test would depend on who runs it."""
        return self.store or (expand_path(self.learner.store) if self.learner.store else None)

    @cached_property
    def _from_file(self) -> Params:
        return load_params(self.params, self.namespace, say) if self.params else {}

    def _settings(self, kind: type[S], options: dict[str, Any]) -> S:
        given = {k: v for k, v in options.items() if k in kind.model_fields and v is not None}
        settings = kind.checked(self._from_file.get(kind, {}) | given)
        settings.check_together()
        return settings


def with_replay_config(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the options of a Playback, in place of the command's first parameter."""
    shared, (_, *own) = signature(ReplayConfig).parameters, signature(command).parameters.values()

    @wraps(command)
    def run(**options: Any) -> None:
        command(ReplayConfig(**{name: options.pop(name) for name in shared}), **options)

    every = [option.replace(kind=Parameter.KEYWORD_ONLY) for option in (*own, *shared.values())]
    run.__signature__ = Signature(every)  # type: ignore[attr-defined]
    return run
