"""The folder that a replay leaves."""

import json
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from novelty_ros.errors import NoveltyError
from novelty_ros.io.bags.reader import is_bag
from novelty_ros.io.video_writer import VideoWriter
from novelty_ros.pipeline.stream import FrameResult
from novelty_ros.replay.output_bag import OutputBag
from novelty_ros.replay.scenario.outcome import SIGNATURE, Outcome, junit_xml
from novelty_ros.replay.scene_json import frame_json
from novelty_ros.replay.trace import Trace
from novelty_ros.types.embeddings import UnknownGroup
from novelty_ros.types.labels import RESERVED
from novelty_ros.types.scene import State
from novelty_ros.types.verdict import RuleState
from novelty_ros.viz.contact_sheet import draw_contact_sheet, save_contact_sheet
from novelty_ros.viz.palette import BLUE, RULE_COLOURS, STATE_COLOURS
from novelty_ros.viz.timeline import TimelineRow, draw_timeline

SCENES, VIDEO, TIMELINE, UNKNOWNS = "scenes.jsonl", "replay.webm", "timeline.png", "unknowns.jpg"
JUNIT, BAG = "junit.xml", "novelty_bag"
VIDEO_FPS = 10


class ReportWriter:
    """Written aside, and moved in by `finish`, so that an earlier report stays until then."""

    def __init__(self, out: Path, *, video: bool, bag: bool) -> None:
        self.trace = Trace()
        self._out = out
        out.mkdir(parents=True, exist_ok=True)
        self._scratch = TemporaryDirectory(prefix=".unfinished-", dir=out)
        self._aside, self._open = Path(self._scratch.name), ExitStack()
        self._scenes = self._open.enter_context((self._aside / SCENES).open("w"))
        self._film = VideoWriter(self._aside / VIDEO, VIDEO_FPS) if video else None
        self._bag = OutputBag(self._aside / BAG) if bag else None
        for writer in filter(None, [self._film, self._bag]):
            self._open.enter_context(closing(writer))

    def close(self) -> None:
        self._open.close()
        self._scratch.cleanup()

    def add(self, time: float, played: FrameResult | None) -> None:
        """None is for a broken frame."""
        self.trace.add(time, played)
        if played is None:
            return
        print(json.dumps(frame_json(time, played)), file=self._scenes)
        if self._film:
            self._film.add(time, lambda: played.overlay, f"{time:.1f} s")
        if self._bag:
            self._bag.add(played)

    def finish(
        self,
        rules: Sequence[str],
        groups: Sequence[UnknownGroup],
        marks: Sequence[tuple[float, str]],
    ) -> None:
        self._open.close()
        save_contact_sheet(draw_contact_sheet(groups), self._aside / UNKNOWNS)
        timeline = draw_timeline(self.trace.times, self.trace.novelty, self._rows(rules), marks)
        (self._aside / TIMELINE).write_bytes(cv2.imencode(".png", timeline[..., ::-1])[1].tobytes())
        (self._out / VIDEO).unlink(missing_ok=True)  # Nothing of an earlier report may stay.
        if (self._out / BAG).is_dir():
            shutil.rmtree(self._out / BAG)
        clear_outcomes(self._out)
        for file in self._aside.iterdir():
            file.replace(self._out / file.name)

    def _rows(self, rules: Sequence[str]) -> list[TimelineRow]:
        order = [RuleState.OK, RuleState.NO_DATA, RuleState.VIOLATED]
        return [
            TimelineRow(
                rule, [(RULE_COLOURS[state], self.trace.is_in(rule, state)) for state in order]
            )
            for rule in rules
        ] + [
            TimelineRow(
                f"in view: {name}",
                [(STATE_COLOURS[State(name)] if name in RESERVED else BLUE, counts)],
            )
            for name, counts in self.trace.counts().items()
        ]


def check_folder(out: Path, source: Path) -> None:
    if out.exists() and not out.is_dir():
        raise NoveltyError(f"--out is the file {out}; give a folder")
    written, played = out.resolve(), source.resolve()
    among_frames = source.is_dir() and not is_bag(source) and written.is_relative_to(played)
    if among_frames or any(played.is_relative_to(written / name) for name in (BAG, VIDEO)):
        raise NoveltyError(f"--out {out} would write into the recording; give another folder")


def clear_outcomes(out: Path) -> None:
    """Ours alone. Also first of all, or a run that breaks off would leave an earlier pass."""
    if (junit := out / JUNIT).is_file() and SIGNATURE.encode() in junit.read_bytes()[:200]:
        junit.unlink()
        for file in out.glob("miss-*.jpg"):
            if file.stem.removeprefix("miss-").isdecimal():
                file.unlink()


def save_outcomes(out: Path, suite: str, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Returns them, each with where its frame went."""
    saved = []
    for number, outcome in enumerate(outcomes, start=1):
        if outcome.frame:
            (path := out / f"miss-{number}.jpg").write_bytes(outcome.frame)
        saved.append(replace(outcome, saved_as=path) if outcome.frame else outcome)
    (out / JUNIT).write_bytes(junit_xml(suite, saved))
    return saved
