"""`novelty replay`"""

import json
from collections import Counter
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from novelty_ros.drawing.contact_sheet import draw_contact_sheet, save_contact_sheet
from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.perception.regions.zones import load_zones
from novelty_ros.replay.camera_file import with_camera_file
from novelty_ros.replay.inputs import open_recording
from novelty_ros.replay.mot import load_detections
from novelty_ros.replay.recording import Recording
from novelty_ros.replay.report import frame_json
from novelty_ros.rules.rule import load_rules
from novelty_ros.scene import Detection, Regions, RuleState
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


def replay(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A bag, a video or a folder of frames.")
    ],
    store: StoreOption,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where scenes.jsonl goes.")],
    rules: Annotated[Path | None, typer.Option(metavar="FILE", help="The rule file.")] = None,
    topic: Annotated[
        str | None, typer.Option(metavar="NAME", help="The camera, in a bag with several.")
    ] = None,
    fps: Annotated[
        float | None, typer.Option(help="Frames a second. By default a video's own, or 10.")
    ] = None,
    regions: Annotated[
        Regions | None,
        typer.Option(help="Where to look. By default at objects, or at --detections if given."),
    ] = None,
    zones: Annotated[str, typer.Option(metavar="FILE", help=HELP["zones"])] = "",
    detections: Annotated[
        Path | None, typer.Option(metavar="MOT_FILE", help="Boxes in MOTChallenge format.")
    ] = None,
    detected: Annotated[
        str, typer.Option(metavar="CLASS", help="The detector's class for those boxes.")
    ] = "person",
    depth: Annotated[
        str | None, typer.Option(metavar="TOPIC", help="The depth, in a bag with several.")
    ] = None,
    min_depth: Annotated[float, typer.Option(help=HELP["min_depth"])] = 0.0,
    max_depth: Annotated[float, typer.Option(help=HELP["max_depth"])] = 0.0,
    camera: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The camera's calibration and pose.")
    ] = None,
    fixed_frame: Annotated[
        str, typer.Option(metavar="NAME", help=HELP["fixed_frame"])
    ] = DEFAULT_FIXED_FRAME,
    on_ground: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help=HELP["on_ground"])
    ] = None,
    ground_height: Annotated[float, typer.Option(help=HELP["ground_height"])] = 0.0,
    false_alarm_rate: RateOption = DEFAULT_FALSE_ALARM_RATE,
    scorer: ScorerOption = Scoring.RELATIVE,
    backbone: BackboneOption = DEFAULT_BACKBONE,
    detector: DetectorOption = DEFAULT_DETECTOR,
    device: DeviceOption = "auto",
) -> None:
    """Run a recording through perception and the rules. The store is not changed."""
    regions = regions or (Regions.DETECTIONS if detections else Regions.OBJECTS)
    if (regions is Regions.DETECTIONS) != bool(detections):
        raise NoveltyError("--detections goes with --regions detections, and only with that")
    if out.exists() and not out.is_dir():
        raise NoveltyError(f"--out is the file {out}; give a folder")
    settings = PerceptionSettings.checked(
        {"backbone": backbone, "detector": detector, "device": device}
        | {"regions": regions, "zones": zones, "min_depth": min_depth, "max_depth": max_depth}
        | {"fixed_frame": fixed_frame, "ground_height": ground_height}
        | {"on_ground": ",".join(on_ground or ())}
    )
    settings.check_together()
    rule_list = load_rules(rules) if rules else []
    boxes = load_detections(detections, detected) if detections else {}
    recording = open_recording(source, topic, fps, depth, fixed_frame)
    if camera:
        recording = with_camera_file(recording, camera)

    zone_list = load_zones(settings.zones, [recording.camera])[recording.camera]
    examiner, model = open_for_recognising(settings, store, false_alarm_rate, scorer)

    from novelty_ros.perception.perceiver import Perceiver
    from novelty_ros.replay.player import Player

    radius = examiner.backbone.space.radius
    perceiver = Perceiver(recording.camera, settings, radius, count(1), zone_list)
    perceiver.model = model
    player = Player(perceiver, examiner, rule_list)
    frames, tally = _play(recording, boxes, player, out)
    groups = player.unknowns.waiting()
    save_contact_sheet(draw_contact_sheet(groups), out / "unknowns.jpg")
    say(f"unknown things that stayed in view: {len(groups)}")
    # A video's header is often a frame or two out.
    if recording.length and frames < recording.length - 2:
        say(f"{source} ends early: it claims {recording.length} frames, and may be cut off")
    if boxes and max(boxes) > frames:
        say(f"{detections} goes on to frame {max(boxes)}; is it for another recording?")
    for rule in rule_list:
        counts = ", ".join(f"{tally[rule.name, state]} {state.value}" for state in RuleState)
        say(f"{rule.name}: {counts}")


def _play(
    recording: Recording, boxes: dict[int, list[Detection]], player: "Player", out: Path
) -> tuple[int, Counter[tuple[str, RuleState]]]:
    """Write the report. Return the number of frames, and how often each rule had each state."""
    played, skipped = 0, Skipped()
    tally: Counter[tuple[str, RuleState]] = Counter()
    out.mkdir(parents=True, exist_ok=True)
    # An earlier report stays until this one is whole.
    unfinished = out / "scenes.jsonl.part"
    with unfinished.open("w") as report:
        shots = with_progress(recording.shots, "Replaying", recording.length)
        for number, shot in enumerate(shots, start=1):
            try:
                scene, verdicts, news = player.play(shot, boxes.get(number, ()))
            except BrokenFrameError as error:
                skipped.add(f"frame {number}: {error}")
                continue
            print(json.dumps(frame_json(scene, verdicts, news)), file=report)
            tally.update((verdict.rule, verdict.state) for verdict in verdicts)
            played += 1
    if not played:
        unfinished.unlink()
        raise NoveltyError(f"{recording.camera} has no frame that could be used")
    say(f"wrote {played} frames to {unfinished.replace(out / 'scenes.jsonl')}{skipped}")
    return played + skipped.count, tally
