"""A recording, with the options that say how to play it. Two commands share them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from novelty_ros.cli.options import (
    HELP,
    BackboneOption,
    DetectorOption,
    DeviceOption,
    RateOption,
    ScorerOption,
    StoreOption,
    open_for_recognising,
)
from novelty_ros.cli.terminal import Skipped, say, with_progress
from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.perception.regions.zones import load_zones
from novelty_ros.replay.camera_file import with_camera_file
from novelty_ros.replay.inputs import open_recording
from novelty_ros.replay.mot import load_detections
from novelty_ros.replay.report import Played
from novelty_ros.rules.rule import Rule
from novelty_ros.scene import Regions
from novelty_ros.settings import (
    DEFAULT_BACKBONE,
    DEFAULT_DETECTOR,
    DEFAULT_FALSE_ALARM_RATE,
    DEFAULT_FIXED_FRAME,
    PerceptionSettings,
    Scoring,
)

if TYPE_CHECKING:
    from novelty_ros.replay.player import Player


@dataclass
class Playback:
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A bag, a video or a folder of frames.")
    ]
    store: StoreOption
    topic: Annotated[
        str | None, typer.Option(metavar="NAME", help="The camera, in a bag with several.")
    ] = None
    fps: Annotated[
        float | None, typer.Option(help="Frames a second. By default a video's own, or 10.")
    ] = None
    regions: Annotated[
        Regions | None,
        typer.Option(help="Where to look. By default at objects, or at --detections if given."),
    ] = None
    zones: Annotated[str, typer.Option(metavar="FILE", help=HELP["zones"])] = ""
    detections: Annotated[
        Path | None, typer.Option(metavar="MOT_FILE", help="Boxes in MOTChallenge format.")
    ] = None
    detected: Annotated[
        str, typer.Option(metavar="CLASS", help="The detector's class for those boxes.")
    ] = "person"
    depth: Annotated[
        str | None, typer.Option(metavar="TOPIC", help="The depth, in a bag with several.")
    ] = None
    min_depth: Annotated[float, typer.Option(help=HELP["min_depth"])] = 0.0
    max_depth: Annotated[float, typer.Option(help=HELP["max_depth"])] = 0.0
    camera: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The camera's calibration and pose.")
    ] = None
    fixed_frame: Annotated[str, typer.Option(metavar="NAME", help=HELP["fixed_frame"])] = (
        DEFAULT_FIXED_FRAME
    )
    on_ground: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help=HELP["on_ground"])
    ] = None
    ground_height: Annotated[float, typer.Option(help=HELP["ground_height"])] = 0.0
    false_alarm_rate: RateOption = DEFAULT_FALSE_ALARM_RATE
    scorer: ScorerOption = Scoring.RELATIVE
    backbone: BackboneOption = DEFAULT_BACKBONE
    detector: DetectorOption = DEFAULT_DETECTOR
    device: DeviceOption = "auto"

    def open(self, rules: Sequence[Rule] = ()) -> "Player":
        """The files come first, so that a mistake in one is told before the networks load."""
        settings = self._settings()
        self._boxes = load_detections(self.detections, self.detected) if self.detections else {}
        recording = open_recording(self.source, self.topic, self.fps, self.depth, self.fixed_frame)
        self._recording = with_camera_file(recording, self.camera) if self.camera else recording
        zones = load_zones(settings.zones, [recording.camera])[recording.camera]
        examiner, model = open_for_recognising(
            settings, self.store, self.false_alarm_rate, self.scorer
        )

        from novelty_ros.perception.perceiver import Perceiver
        from novelty_ros.replay.player import Player

        radius = examiner.backbone.space.radius
        perceiver = Perceiver(recording.camera, settings, radius, count(1), zones)
        perceiver.model = model
        return Player(perceiver, examiner, rules)

    def play(self, player: "Player", skipped: Skipped) -> Iterator[Played]:
        recording, frames = self._recording, 0
        shots = with_progress(recording.shots, "Replaying", recording.length)
        for frames, shot in enumerate(shots, start=1):
            try:
                yield player.play(shot, self._boxes.get(frames, ()))
            except BrokenFrameError as error:
                skipped.add(f"frame {frames}: {error}")
        if frames == skipped.count:
            raise NoveltyError(f"{recording.camera} has no frame that could be used")
        # A video's header is often a frame or two out.
        if recording.length and frames < recording.length - 2:
            say(
                f"{self.source} ends early: it claims {recording.length} frames, and may be cut off"
            )
        if (last := max(self._boxes, default=0)) > frames:
            say(f"{self.detections} goes on to frame {last}; is it for another recording?")

    def _settings(self) -> PerceptionSettings:
        regions = self.regions or (Regions.DETECTIONS if self.detections else Regions.OBJECTS)
        if (regions is Regions.DETECTIONS) != bool(self.detections):
            raise NoveltyError("--detections goes with --regions detections, and only with that")
        given = {k: v for k, v in vars(self).items() if k in PerceptionSettings.model_fields}
        on_ground = ",".join(self.on_ground or ())
        settings = PerceptionSettings.checked(given | {"regions": regions, "on_ground": on_ground})
        settings.check_together()
        return settings


def with_playback(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the options of a Playback, in place of the command's first parameter."""
    shared, (_, *own) = signature(Playback).parameters, signature(command).parameters.values()

    @wraps(command)
    def run(**options: Any) -> None:
        command(Playback(**{name: options.pop(name) for name in shared}), **options)

    every = [option.replace(kind=Parameter.KEYWORD_ONLY) for option in (*own, *shared.values())]
    run.__signature__ = Signature(every)  # type: ignore[attr-defined]
    return run
