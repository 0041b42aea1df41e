"""Writes each violation into the history, with the frame that was judged."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import NamedTuple

from novelty_ros.config.tuning.panel import RecorderTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.io.decoding import decode_compressed
from novelty_ros.panel.drawing import drawing_json
from novelty_ros.panel.station import NotReadyError
from novelty_ros.pipeline.snapshots import Snapshot
from novelty_ros.store.violation_log import Evidence, ViolationLog
from novelty_ros.types.time import Interval
from novelty_ros.types.verdict import RuleState, Verdict
from novelty_ros.viz.images import shrink_to_fit, to_jpeg
from novelty_ros.viz.overlay import draw_overlay

THUMBNAIL_SIDE_PX = 320
PANEL_STOPPED = "the panel stopped"


class _Event(NamedTuple):
    verdict: Verdict
    stamp: int
    time: float
    picture: "asyncio.Future[Snapshot] | None"


class Recorder:
    """Asks for a violation's frame at once, while perception still has it, and writes in order."""

    def __init__(
        self,
        snapshot: Callable[[str, int], Awaitable[Snapshot]],
        tuning: RecorderTuning = RecorderTuning(),
    ) -> None:
        """`snapshot` fetches the picture of a camera's scene with a stamp."""
        self.problem: str | None = None
        """Why the history could not be written."""
        self.revision = 0
        """Rises whenever a violation has been written."""
        self._snapshot, self._tuning = snapshot, tuning
        self._log: ViolationLog | None = None
        self._events: asyncio.Queue[_Event | Callable[[], None] | None] = asyncio.Queue()
        self._pictures: dict[tuple[str, int], asyncio.Future[Snapshot]] = {}
        self._extending = Interval(tuning.save_ends_every_ns)
        self._open: dict[tuple[str, str], int] = {}

    def use(self, log: ViolationLog) -> None:
        """Write to this history from now on."""
        self._events.put_nowait(partial(self._switch, log))

    def tick(self) -> None:
        """Now and then, note that the open violations go on, and delete the old ones."""
        if self._extending.is_due(time.monotonic_ns()):
            self._events.put_nowait(partial(self._extend, None))

    def record(self, events: list[Verdict], stamp: int = 0) -> None:
        """Record the starts and ends of violations, which the scene with `stamp` has caused."""
        for event in events:
            picture = self._picture(event.camera, stamp) if _is_start(event) else None
            self._events.put_nowait(_Event(event, stamp, time.time(), picture))

    def stop(self) -> None:
        """End the open violations, and make `run` return once all is written."""
        self._events.put_nowait(partial(self._extend, PANEL_STOPPED))
        self._events.put_nowait(None)

    async def run(self) -> None:
        """Write the events in their order. Until the history is known, each rule's latest waits."""
        early: dict[tuple[str, str], _Event] = {}
        while item := await self._events.get():
            if isinstance(item, _Event):
                self._pictures.pop((item.verdict.camera, item.stamp), None)
                early[_key(item.verdict)] = item
            else:
                await self._write(item)
            while self._log and early:
                event = early.pop(next(iter(early)))
                await self._write(partial(self._write_event, event, await _result(event.picture)))
                self.revision += 1

    def _picture(self, camera: str, stamp: int) -> "asyncio.Future[Snapshot] | None":
        """Start to fetch a frame, and return its future. Violations in one frame share it."""
        has_room = len(self._pictures) < self._tuning.max_waiting_pictures
        if (camera, stamp) not in self._pictures and has_room:
            self._pictures[camera, stamp] = asyncio.ensure_future(self._fetch(camera, stamp))
        return self._pictures.get((camera, stamp))

    async def _fetch(self, camera: str, stamp: int) -> Snapshot:
        """Keep asking for a while, since a camera's first scene can outrun its frame service."""
        deadline = time.monotonic() + self._tuning.discovery_s
        while time.monotonic() < deadline:
            with suppress(NotReadyError):
                return await self._snapshot(camera, stamp)
            await asyncio.sleep(self._tuning.retry_after_s)
        raise NotReadyError(f"{camera} gives no pictures")

    async def _write(self, write: Callable[[], None]) -> None:
        try:
            await asyncio.to_thread(write)
            self.problem = None
        except NoveltyError as error:
            self.problem = str(error)

    def _switch(self, log: ViolationLog) -> None:
        self._log, self._open = log, {}
        log.end_all(PANEL_STOPPED)
        log.prune(time.time())

    def _write_event(self, event: _Event, snapshot: Snapshot | None) -> None:
        assert self._log
        verdict = event.verdict
        if _is_start(verdict):
            evidence = _evidence(snapshot, verdict) if snapshot else None
            self._open[_key(verdict)] = self._log.add(verdict, event.stamp, event.time, evidence)
        elif number := self._open.pop(_key(verdict), None):
            outcome = "the rule held again" if verdict.state is RuleState.OK else verdict.why
            self._log.extend([number], event.time, outcome)

    def _extend(self, outcome: str | None) -> None:
        if self._log:
            self._log.extend(self._open.values(), time.time(), outcome)
            self._log.prune(time.time())


def _is_start(event: Verdict) -> bool:
    return event.state is RuleState.VIOLATED


def _key(verdict: Verdict) -> tuple[str, str]:
    return verdict.rule, verdict.camera


async def _result(picture: "asyncio.Future[Snapshot] | None") -> Snapshot | None:
    with suppress(NoveltyError):  # The violation is recorded even if its frame has gone.
        return await picture if picture else None
    return None


def _evidence(snapshot: Snapshot, verdict: Verdict) -> Evidence:
    annotated = draw_overlay(decode_compressed(snapshot.jpeg), snapshot.scene, [verdict])
    return Evidence(
        drawing_json(snapshot.scene) | {"verdict": asdict(verdict)},
        to_jpeg(shrink_to_fit(annotated, THUMBNAIL_SIDE_PX)),
        to_jpeg(annotated),
        snapshot.jpeg,
    )
