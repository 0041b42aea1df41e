"""The story of `make demo SOURCE=...`: teach the first object, and say when it is in view."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from demo.camera import Shot
from demo.stage import Stage
from novelty_ros.detection.selection import prominence
from novelty_ros.errors import BrokenFrameError, NoveltyError, printable
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.types.box import Box
from novelty_ros.types.time import SECOND
from novelty_ros.types.verdict import RuleState, Verdict

LABEL = "first thing"
MAX_FOOTAGE_S = 60
"""The most footage that is played."""
MAX_GAP_S = 1
"""A longer gap in the recording is shortened to this."""
SENTENCES = {
    RuleState.OK: "The first thing is in view.",
    RuleState.VIOLATED: "The first thing is out of view.",
    RuleState.NO_DATA: "The monitor cannot tell yet.",
}


class OwnFootage:
    """The story. The camera stays on the first frame for the lesson, and on the last at the end."""

    rules = Path(__file__).with_suffix(".yaml")

    def __init__(self, frames: Iterator[RecordedFrame]) -> None:
        # A repeated last frame would otherwise count as a frozen camera.
        self.perception_parameters: dict[str, Any] = {"frozen_after": 0.0}
        self._shots = _shots(frames)
        if not (first := next(self._shots, None)):
            raise NoveltyError("the footage has no frame that can be read")
        self.first_picture = first.image
        self._told: RuleState | None = None

    def tell(self, stage: Stage) -> None:
        """Teach the most prominent object of the first frame, and play the rest in real time."""
        stage.narrate("The first frame is held for one lesson.")
        objects, whole = stage.inspect().scene.objects, Box.around(self.first_picture)
        if not objects:
            raise NoveltyError("no object was found to teach; open with one in plain view")
        stage.teach(LABEL, max(objects, key=lambda found: prominence(found.box, whole)))
        self._report(stage, stage.published(RuleState.OK).verdict)

        stage.narrate("The footage plays at its own speed.")
        stage.play(self._shots, lambda: self._report(stage, stage.changes[-1].verdict))
        stage.narrate("The last frame is held for a last check.")
        self._told = None
        self._report(stage, stage.inspect().verdict)
        stage.pause()

    def _report(self, stage: Stage, verdict: Verdict) -> None:
        if verdict.state is not self._told:
            self._told = verdict.state
            stage.narrate(SENTENCES[verdict.state])
            stage.note(verdict.why)


def _shots(frames: Iterator[RecordedFrame]) -> Iterator[Shot]:
    """Yield the frames that can be read, each with its delay. A jump back in time has none."""
    played_s, before = 0.0, None
    for recorded in frames:
        try:
            image = recorded.decode()
        except BrokenFrameError as error:
            print(printable(f"Skipped a broken frame: {error}"))
            continue
        gap_s = 0 if before is None else (recorded.arrival - before) / SECOND
        delay_s, before = min(max(gap_s, 0), MAX_GAP_S), recorded.arrival
        if (played_s := played_s + delay_s) > MAX_FOOTAGE_S:
            return
        yield Shot(delay_s, image)
