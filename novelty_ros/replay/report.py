"""Write the report folder of a replay."""

import json
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from novelty_ros.errors import NoveltyError
from novelty_ros.io.bags.reader import is_bag
from novelty_ros.io.datasets import check_not_a_file
from novelty_ros.io.video_writer import VideoWriter
from novelty_ros.pipeline.stream import FrameResult
from novelty_ros.replay.output_bag import OutputBag
from novelty_ros.replay.scenario.outcome import clear_outcomes
from novelty_ros.replay.scene_json import frame_json
from novelty_ros.replay.trace import Trace
from novelty_ros.types.embeddings import UnknownGroup
from novelty_ros.types.labels import RESERVED_LABELS
from novelty_ros.types.scene import State
from novelty_ros.types.verdict import RuleState
from novelty_ros.viz.contact_sheet import draw_contact_sheet, save_contact_sheet
from novelty_ros.viz.palette import BLUE, RULE_COLOURS, STATE_COLOURS
from novelty_ros.viz.timeline import TimelineRow, draw_timeline

# The names of the files in a report.
SCENES, VIDEO, TIMELINE, UNKNOWNS = "scenes.jsonl", "replay.webm", "timeline.png", "unknowns.jpg"
BAG = "novelty_bag"
VIDEO_FPS = 10


class ReportWriter:
    """A writer of a replay's scenes, video, bag, timeline and contact sheet.

    The files go into a temporary folder, and `finish` moves them into place. So an earlier report
    stays intact until the new one is complete.
    """

    def __init__(self, out: Path, *, video: bool, bag: bool) -> None:
        self.trace = Trace()
        self._out = out
        out.mkdir(parents=True, exist_ok=True)
        self._scratch = TemporaryDirectory(prefix=".unfinished-", dir=out)
        self._staging, self._writers = Path(self._scratch.name), ExitStack()
        self._scenes = self._writers.enter_context((self._staging / SCENES).open("w"))
        self._video = VideoWriter(self._staging / VIDEO, VIDEO_FPS) if video else None
        self._bag = OutputBag(self._staging / BAG) if bag else None
        for writer in filter(None, [self._video, self._bag]):
            self._writers.enter_context(closing(writer))

    def close(self) -> None:
        """Close the files, and delete those that `finish` has not moved into place."""
        self._writers.close()
        self._scratch.cleanup()

    def add(self, time: float, result: FrameResult | None) -> None:
        """Add the frame at `time`, in seconds. `result` is None for a broken frame."""
        self.trace.add(time, result)
        if result is None:
            return
        print(json.dumps(frame_json(time, result)), file=self._scenes)
        if self._video:
            self._video.add(time, lambda: result.overlay, f"{time:.1f} s")
        if self._bag:
            self._bag.add(result)

    def finish(
        self,
        rules: Sequence[str],
        groups: Sequence[UnknownGroup],
        marks: Sequence[tuple[float, str]],
    ) -> None:
        """Draw the contact sheet and the timeline, and replace any earlier report.

        `rules` are the rules' names. `marks` are times in seconds with a caption, for the timeline.
        """
        self._writers.close()
        save_contact_sheet(draw_contact_sheet(groups), self._staging / UNKNOWNS)
        timeline = draw_timeline(
            self.trace.times, self.trace.novelty, self._timeline_rows(rules), marks
        )
        (self._staging / TIMELINE).write_bytes(
            cv2.imencode(".png", timeline[..., ::-1])[1].tobytes()
        )
        # Remove the optional files of an earlier report, which this one may not replace.
        (self._out / VIDEO).unlink(missing_ok=True)
        if (self._out / BAG).is_dir():
            shutil.rmtree(self._out / BAG)
        clear_outcomes(self._out)
        for file in self._staging.iterdir():
            file.replace(self._out / file.name)

    def _timeline_rows(self, rules: Sequence[str]) -> list[TimelineRow]:
        order = [RuleState.OK, RuleState.NO_DATA, RuleState.VIOLATED]
        return [
            TimelineRow(
                rule,
                [(RULE_COLOURS[state], self.trace.rule_in_state(rule, state)) for state in order],
            )
            for rule in rules
        ] + [
            TimelineRow(
                f"in view: {name}",
                [(STATE_COLOURS[State(name)] if name in RESERVED_LABELS else BLUE, counts)],
            )
            for name, counts in self.trace.counts().items()
        ]


def check_output_folder(out: Path, source: Path) -> None:
    """Raise NoveltyError if `out` is a file, or if a report there would change the recording."""
    check_not_a_file(out)
    written, recording = out.resolve(), source.resolve()
    among_frames = source.is_dir() and not is_bag(source) and written.is_relative_to(recording)
    if among_frames or any(recording.is_relative_to(written / name) for name in (BAG, VIDEO)):
        raise NoveltyError(f"--out {out} would write into the recording; give another folder")
