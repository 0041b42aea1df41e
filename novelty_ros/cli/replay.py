"""`novelty replay`"""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.cli.options import (
    BackboneOption,
    DeviceOption,
    StoreOption,
    open_backbone,
    read_model,
)
from novelty_ros.cli.terminal import Skipped, say, with_progress
from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.replay.inputs import open_recording
from novelty_ros.replay.mot import load_detections
from novelty_ros.replay.report import frame_json
from novelty_ros.rules.loading import load_rules
from novelty_ros.scene import Regions, RuleState
from novelty_ros.settings import DEFAULT_BACKBONE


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
    regions: Annotated[
        Regions | None, typer.Option(help="Where to look. By default, at --detections if given.")
    ] = None,
    fps: Annotated[
        float | None, typer.Option(help="Frames a second. By default a video's own, or 10.")
    ] = None,
    detections: Annotated[
        Path | None, typer.Option(metavar="MOT_FILE", help="Boxes in MOTChallenge format.")
    ] = None,
    detected: Annotated[
        str, typer.Option(metavar="CLASS", help="The detector's class for those boxes.")
    ] = "person",
    backbone: BackboneOption = DEFAULT_BACKBONE,
    device: DeviceOption = "auto",
) -> None:
    """Run a recording through perception and the rules. The store is not changed."""
    implied = Regions.DETECTIONS if detections else Regions.FRAME
    if regions not in (None, implied):
        raise NoveltyError("--detections goes with --regions detections, and only with that")
    if out.exists() and not out.is_dir():
        raise NoveltyError(f"--out is the file {out}; give a folder")
    rule_list = load_rules(rules) if rules else []
    boxes = load_detections(detections, detected) if detections else {}
    recording = open_recording(source, topic, fps)
    model = read_model(store)

    from novelty_ros.replay.player import Player

    network = open_backbone(backbone, device, store)
    player = Player(recording.camera, implied, network, model, rule_list)
    played, skipped = 0, Skipped()
    tally: Counter[tuple[str, RuleState]] = Counter()
    out.mkdir(parents=True, exist_ok=True)
    # An earlier report stays until this one is whole.
    unfinished = out / "scenes.jsonl.part"
    with unfinished.open("w") as report:
        shots = with_progress(recording.shots, "Replaying", recording.length)
        for number, shot in enumerate(shots, start=1):
            try:
                scene, verdicts = player.play(shot, boxes.get(number, ()))
            except BrokenFrameError as error:
                skipped.add(f"frame {number}: {error}")
                continue
            print(json.dumps(frame_json(scene, verdicts)), file=report)
            tally.update((verdict.rule, verdict.state) for verdict in verdicts)
            played += 1
    if not played:
        unfinished.unlink()
        raise NoveltyError(f"{source} has no frame that could be read")

    say(f"wrote {played} frames to {unfinished.replace(out / 'scenes.jsonl')}{skipped}")
    # A video's header is often a frame or two out.
    if recording.length and played + skipped.count < recording.length - 2:
        say(f"{source} ends early: it claims {recording.length} frames, and may be cut off")
    if boxes and max(boxes) > played + skipped.count:
        say(f"{detections} goes on to frame {max(boxes)}; is it for another recording?")
    for rule in rule_list:
        counts = ", ".join(f"{tally[rule.name, state]} {state.value}" for state in RuleState)
        say(f"{rule.name}: {counts}")
