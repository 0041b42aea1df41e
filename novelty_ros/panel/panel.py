"""The panel's state between requests: it listens to a station, and keeps the history."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from functools import partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from novelty_ros.config.tuning.panel import PanelTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.target import Target
from novelty_ros.outputs.status import combined_state
from novelty_ros.panel.downloads import running_downloads
from novelty_ros.panel.feed import Feed
from novelty_ros.panel.library import Library
from novelty_ros.panel.recorder import Recorder
from novelty_ros.panel.rule_file import RuleFile
from novelty_ros.panel.station import LEARNER, MONITOR, PERCEPTION, NotReadyError, Station, Taught
from novelty_ros.panel.streaming import PictureStream
from novelty_ros.pipeline.health import Report
from novelty_ros.pipeline.snapshots import Snapshot
from novelty_ros.rules.file_watcher import RuleFileWatcher
from novelty_ros.store import browsing
from novelty_ros.store.browsing import ListedGroup
from novelty_ros.types.scene import Scene
from novelty_ros.types.verdict import Verdict

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


def _on_loop(
    method: Callable[Concatenate["Panel", Arguments], None],
) -> Callable[Concatenate["Panel", Arguments], None]:
    """Let any thread call a method, which then runs on the panel's event loop."""

    @wraps(method)
    def post(panel: "Panel", /, *values: Arguments.args, **named: Arguments.kwargs) -> None:
        panel.loop.call_soon_threadsafe(partial(method, panel, *values, **named))

    return post


class Panel:
    """The `StationListener` behind the API. All its state belongs to one event loop."""

    station: Station
    """This is set before the server starts. A station needs its listener when it is made."""

    def __init__(self, tuning: PanelTuning = PanelTuning()) -> None:
        self.tuning, self.loop = tuning, asyncio.new_event_loop()
        self.feed = Feed(time.monotonic(), tuning.feed)
        self.browsers = 0
        """The number of open WebSockets."""
        self._recorder = Recorder(self.snapshot, tuning.recorder)
        self._streams: dict[str, PictureStream] = {}
        self._library: Library | None = None
        self._rule_file: RuleFile | None = None
        self._watcher: RuleFileWatcher | None = None
        self._rules_revision = 0
        self._overview: dict[str, Any] = {"unknowns": [], "lessons": "", "downloads": {}}
        self._store_problem: str | None = None

    @_on_loop
    def on_store(self, path: Path) -> None:
        """Open the learner's store, and the history beside it."""
        if not (self._library and self._library.path == path):
            if self._library:
                self._library.close()
            self._library = Library(path, self.tuning.log)
            self._recorder.use(self._library.log)

    @_on_loop
    def on_rule_file(self, path: Path) -> None:
        """Follow the monitor's rule file."""
        if not (self._rule_file and self._rule_file.path == path):
            self._rule_file, self._watcher = RuleFile(path), RuleFileWatcher(path)
            self.reload_rules()

    @_on_loop
    def on_scene(self, scene: Scene) -> None:
        """Keep a scene, and wake the browsers that wait for its camera."""
        self.feed.add_scene(scene, time.monotonic())
        if stream := self._streams.get(scene.camera):
            stream.on_scene()

    @_on_loop
    def on_verdicts(self, verdicts: list[Verdict], stamp: int) -> None:
        """Keep the verdicts, and record the violations that start or end with them."""
        self._recorder.record(self.feed.add_verdicts(verdicts, stamp, time.monotonic()), stamp)

    @_on_loop
    def on_unknown(self, camera: str, group: int, object_id: int) -> None:
        """Keep the announcement of a group."""
        self.feed.add_unknown(camera, group, object_id)

    @_on_loop
    def on_report(self, part: str, report: Report) -> None:
        """Keep a part's report."""
        self.feed.add_report(part, report, time.monotonic())

    @property
    def library(self) -> Library:
        """The store and the history. Raises NotReadyError until the learner has named them."""
        if not self._library:
            raise NotReadyError("the learner has not said which store it uses; see Health")
        return self._library

    @property
    def rule_file(self) -> RuleFile:
        """The rule file. Raises NotReadyError until the monitor has named it."""
        if not self._rule_file:
            raise NotReadyError("the monitor has not said which rule file it uses; see Health")
        return self._rule_file

    def reload_rules(self) -> None:
        """Read the rule file again. The monitor reports a mistake in it, and keeps its rules."""
        self._rules_revision += 1
        with suppress(NoveltyError):
            if self._watcher:
                self._recorder.record(self.feed.set_rules(self._watcher.load()))

    def stream(self, camera: str) -> PictureStream | None:
        """Return a camera's pictures, or None if it has sent no scene."""
        if not ((feed := self.feed.cameras.get(camera)) and feed.scenes):
            return None
        if camera not in self._streams or self._streams[camera].camera is not feed:
            fetch = partial(self.snapshot, camera)
            self._streams[camera] = PictureStream(feed, fetch, self.tuning.streaming)
        return self._streams[camera]

    async def snapshot(self, camera: str, stamp: int) -> Snapshot:
        """Fetch the picture of a recent scene."""
        asked = self.station.snapshot(camera, stamp)
        return await _reply(asked, PERCEPTION, self.tuning.reply_timeout_s)

    async def teach(self, label: str, target: Target, force: bool) -> Taught:
        """Give a lesson."""
        asked = self.station.teach(label, target, force)
        return await _reply(asked, LEARNER, self.tuning.lesson_timeout_s)

    async def reset_counts(self, rule: str) -> str:
        """Start the count of one `crossing` rule, or of all, again."""
        return await _reply(self.station.reset_counts(rule), MONITOR, self.tuning.reply_timeout_s)

    async def waiting_groups(self) -> list[ListedGroup]:
        """Return the groups of unknowns that have no name, and were not dismissed."""
        asked = self.station.waiting_groups()
        waiting = await _reply(asked, LEARNER, self.tuning.reply_timeout_s)
        dismissed = await asyncio.to_thread(self.library.log.dismissed)
        groups = await self.library.use(browsing.groups)
        return [g for g in groups if g.id in waiting and g.pictures[0] not in dismissed]

    async def survey(self) -> None:
        """Find out what no station announces: downloads, changes to the store, waiting groups."""
        self._overview["downloads"] = await asyncio.to_thread(running_downloads)
        try:
            self._overview["lessons"] = await self.library.use(browsing.revision)
            self._store_problem = None
        except NoveltyError as error:
            self._store_problem = None if isinstance(error, NotReadyError) else str(error)
        with suppress(NoveltyError):  # The learner's own health says why it does not reply.
            self._overview["unknowns"] = [group.id for group in await self.waiting_groups()]

    def status(self) -> dict[str, Any]:
        """Return the lamp, the verdicts and the health, and what tells a page to load again."""
        now, playback = time.monotonic(), self.station.playback
        verdicts = self.feed.verdicts(now)
        figures: dict[str, object] = {
            "browsers": self.browsers,
            "pictures encoded": sum(stream.encoded for stream in self._streams.values()),
        }
        own = Report.of(self._recorder.problem or self._store_problem, None, figures)
        return self._overview | {
            "lamp": combined_state(verdicts).value,
            "verdicts": [asdict(verdict) for verdict in verdicts],
            "cameras": self.feed.camera_names(),
            "silent": self.feed.silent_cameras(now),
            "playback": playback and playback.position._asdict(),
            "health": [
                report._asdict() | {"part": part, "level": report.level.name.lower()}
                for part, report in (*self.feed.reports(now).items(), ("panel", own))
            ],
            "rules": self._rules_revision,
            "history": self._recorder.revision,
        }

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Do the background work for as long as the server runs."""
        recording = asyncio.create_task(self._recorder.run())
        chores = [
            asyncio.create_task(chore()) for chore in (self._watch, self._survey_for_browsers)
        ]
        yield
        for chore in chores:
            chore.cancel()
        self._recorder.stop()
        await recording
        if self._library:
            self._library.close()

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(self.tuning.tick_s)
            self._recorder.record(self.feed.expire(time.monotonic()))
            self._recorder.tick()
            if self._watcher and self._watcher.has_changed():
                self.reload_rules()

    async def _survey_for_browsers(self) -> None:
        while True:
            if self.browsers:
                await self.survey()
            await asyncio.sleep(self.tuning.survey_s if self.browsers else self.tuning.tick_s)


async def _reply(asked: Future[Result], part: str, timeout_s: float) -> Result:
    # A station may still finish the future, which it could not if that were cancelled.
    reply = asyncio.wrap_future(asked)
    if not (await asyncio.wait([reply], timeout=timeout_s))[0]:
        reply.add_done_callback(lambda late: late.exception())
        raise NotReadyError(f"{part} did not reply within {timeout_s:g} s; see Health")
    return reply.result()
