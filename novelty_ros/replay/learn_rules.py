"""Draft a rule file from a recording of normal operation, for `novelty rules learn`."""

from pathlib import Path
from typing import NamedTuple

from novelty_ros.config.tuning.rule_mining import RuleMiningTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.progress import SkippedItems
from novelty_ros.replay.config import ReplayConfig
from novelty_ros.replay.session import ReplaySession
from novelty_ros.rules.mining.draft import format_rule_file
from novelty_ros.rules.mining.proposer import propose_rules


class RuleDraft(NamedTuple):
    """A drafted rule file, and the counts for its summary."""

    text: str
    rule_count: int
    frame_count: int
    """The number of frames that the rules were learned from."""
    skipped: SkippedItems
    """The broken frames that were left out."""


def learn_rules(
    config: ReplayConfig, out: Path | None = None, tuning: RuleMiningTuning = RuleMiningTuning()
) -> RuleDraft:
    """Play a recording, and return a rule file with the rules that hold in it.

    If `out` is given, the text is also written there. An existing file is never replaced.
    """
    if out and out.exists():
        raise NoveltyError(f"{out} exists, and may have been edited; name a new file")
    with ReplaySession(config) as session:
        if out:  # A bad path should fail before the recording is played.
            out.parent.mkdir(parents=True, exist_ok=True)
        # A covered lens shows no object, which must not be learned as a normal state.
        scenes = [r.scene for _, r in session.frames() if r and not r.scene.why_unusable]
    proposals = propose_rules(scenes, tuning)
    text = format_rule_file(proposals, scenes, tuning.rules)
    if out:
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    return RuleDraft(text, len(proposals), len(scenes), session.stream.skipped)
