"""`novelty replay`"""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.cli.playback import Playback, with_playback
from novelty_ros.cli.terminal import Skipped, say
from novelty_ros.drawing.contact_sheet import draw_contact_sheet, save_contact_sheet
from novelty_ros.errors import NoveltyError
from novelty_ros.replay.report import frame_json
from novelty_ros.rules.rule import load_rules
from novelty_ros.scene import RuleState


@with_playback
def replay(
    playback: Playback,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where scenes.jsonl goes.")],
    rules: Annotated[Path | None, typer.Option(metavar="FILE", help="The rule file.")] = None,
) -> None:
    """Run a recording through perception and the rules. The store is not changed."""
    if out.exists() and not out.is_dir():
        raise NoveltyError(f"--out is the file {out}; give a folder")
    rule_list = load_rules(rules) if rules else []
    player = playback.open(rule_list)

    frames, skipped = 0, Skipped()
    tally: Counter[tuple[str, RuleState]] = Counter()
    out.mkdir(parents=True, exist_ok=True)
    # An earlier report stays until this one is whole.
    unfinished = out / "scenes.jsonl.part"
    try:
        with unfinished.open("w") as report:
            for played in playback.play(player, skipped):
                print(json.dumps(frame_json(played)), file=report)
                tally.update((verdict.rule, verdict.state) for verdict in played.verdicts)
                frames += 1
    finally:
        if not frames:
            unfinished.unlink(missing_ok=True)
    say(f"wrote {frames} frames to {unfinished.replace(out / 'scenes.jsonl')}{skipped}")

    groups = player.unknowns.waiting()
    save_contact_sheet(draw_contact_sheet(groups), out / "unknowns.jpg")
    say(f"unknown things that stayed in view: {len(groups)}")
    for rule in rule_list:
        counts = ", ".join(f"{tally[rule.name, state]} {state.value}" for state in RuleState)
        say(f"{rule.name}: {counts}")
