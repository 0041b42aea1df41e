"""Half an hour at 30 Hz with changing objects, lessons, and a killed node every minute."""

import signal
import sys
import time
from collections import defaultdict
from contextlib import AbstractContextManager, ExitStack, closing
from typing import Any

import numpy as np

from benchmarks.arrays import pick
from benchmarks.datasets import eth80
from benchmarks.datasets.bench_top import FPS, BenchTop, object_at
from benchmarks.panel_clients import call, remote_browser
from benchmarks.resources import memory_mib
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from demo.rig import Rig
from novelty_ros.errors import NoveltyError
from novelty_ros.io.messages.scenes import read_scene
from novelty_ros.learning.target import Target
from novelty_ros.ros import topics
from novelty_ros.ros.teach_client import teach_request
from novelty_ros.store.lessons import Store
from novelty_ros.types.time import SECOND, read_stamp

CHANGE_EVERY_S, LESSON_EVERY_S = 3, 10
ANCHOR, DECOY, OTHER_PLACES = 0, 1, (2, 3, 4, 5)
RULES = """rules:
  - {name: the anchor is there, count: {label: anchor, min: 1}}
  - {name: the decoy is left out, count: {max: 0}, zone: [240, 70, 160, 100]}
"""
"""Both rules always hold, but only with the model, because the decoy is taught as background."""
WARM_UP_S = 6 * 60
"""The learner's recent views take five minutes to fill."""
MEDIAN_OVER_S = 120

FAULTS = Table(
    "faults",
    Column("acknowledged lessons lost", "{lost:d} of {acknowledged:d}"),
    Column("false violations", "{false_violations:d}"),
    Column("the longest of them", "{longest_s:.0f} s"),
    Column("the soonest after a kill", "{soonest_after_kill_s:.0f} s"),
)
MEMORY = Table(
    "memory",
    Column("node", "{node}"),
    Column("its longest life", "{life_min:.0f} min"),
    Column("memory after 6 minutes", "{warm_mib:,.0f} MiB"),
    Column("at the end", "{growth:+.1%}"),
)


class Soak:
    """The nodes, the bench top that they watch, and a record of what happened."""

    def __init__(self, run: Run, rig: Rig) -> None:
        self._rig, self._random = rig, np.random.default_rng(0)
        kinds = eth80.load(run.data)
        self.top = BenchTop(self._random)
        self.top.put(ANCHOR, kinds.pop("cup")[0][0])
        self.top.put(DECOY, kinds.pop("car")[0][0])
        self._objects = eth80.objects_of(kinds)
        self._placed: dict[int, str] = {}
        self._calls: list[Any] = []
        self._kill_stamps: list[int] = []
        self._lives: dict[str, list[list[float]]] = defaultdict(list)
        """For each node and each of its lives, its memory in MiB at every second."""
        (rules := rig.folder / "rules.yaml").write_text(RULES)
        self._parameters: dict[str, dict[str, Any]] = {
            "perception": {"backbone": run.backbone},
            "learner": {"store": str(rig.folder / "store.db")},
            "monitor": {"rules": str(rules)},
        }
        self._scenes, self._events = rig.listen(topics.SCENE, keep=1), rig.listen(topics.EVENTS)
        rig.listen(topics.VERDICTS, keep=1)

    def begin(self) -> None:
        """Start the nodes, and teach the anchor and the decoy."""

        def learned(place: int, label: str) -> bool:
            self._rig.show(self.top.frame())
            self._rig.spin(0.1)
            return bool((found := self._id_at(place)) and self._rig.teach(label, id=found).success)

        self._start("perception")
        self._start("learner")
        self._rig.plug_in_camera()
        self._rig.until(lambda: learned(ANCHOR, "anchor"), "the anchor")
        self._rig.until(lambda: learned(DECOY, "background"), "the decoy")
        self._start("monitor")

    def open_panel(self) -> AbstractContextManager[object]:
        """Start the panel, and return a browser that watches the camera through it."""
        address = self._rig.start_panel()
        self._lives["panel"].append([])

        def cameras() -> list[str]:
            self._rig.show(self.top.frame())
            return list(call(address, "status")["cameras"])

        return remote_browser(address, self._rig.until(cameras, "the panel's first scene")[0])

    def tick(self, second: int) -> None:
        """Change the objects and ask for a lesson if that is due, and record the memory."""
        if second % CHANGE_EVERY_S == 0:
            if self._placed.pop(place := pick(OTHER_PLACES, self._random), None):
                self.top.take(place)
            else:
                picture = pick(pick(self._objects, self._random), self._random)
                self.top.put(place, picture)
                self._placed[place] = eth80.name_of(picture)
        if second % LESSON_EVERY_S == LESSON_EVERY_S - 1 and self._placed:
            place, label = next(iter(self._placed.items()))
            if (found := self._id_at(place)) and self._rig.teacher.service_is_ready():
                request = teach_request(label, Target(found))
                self._calls.append(self._rig.teacher.call_async(request))
        for name, process in self._rig.processes.items():
            if process.poll() is not None:
                raise NoveltyError(f"{name} has ended by itself:\n{self._rig.log(name)}")
            self._lives[name][-1].append(memory_mib(process.pid))

    def kill(self, name: str) -> None:
        """Kill a node, and start it again."""
        self._rig.stop(name, signal.SIGKILL)
        self._start(name)
        self._kill_stamps.append(read_stamp(self._rig.header().stamp))

    def faults(self) -> Row:
        """Return the figures of `FAULTS`, and print the reason of each violation."""
        replies = [call.result() for call in self._calls if call.done() and call.result().success]
        with closing(Store(self._rig.folder / "store.db", read_only=True)) as store:
            kept = {entry.id for entry in store.latest(10**6)}
        events, now = list(self._events), read_stamp(self._rig.header().stamp)
        durations, after_kills = [], []
        for index, event in enumerate(events):
            if event.state == "violated":
                start = read_stamp(event.stamp)
                kills = sum(stamp <= start for stamp in self._kill_stamps)
                print(f"after {kills} kills, {event.rule!r} broke: {event.why}", file=sys.stderr)
                ends = (read_stamp(e.stamp) for e in events[index + 1 :] if e.rule == event.rule)
                durations.append((next(ends, now) - start) / SECOND)
                after_kills += [(start - t) / SECOND for t in self._kill_stamps if t <= start]
        lost = sum(reply.lesson not in kept for reply in replies)
        longest, soonest = max(durations, default=None), min(after_kills, default=None)
        return lost, len(replies), len(durations), longest, soonest

    def memory(self, name: str) -> Row:
        """Return the figures of `MEMORY` for a node's longest life."""
        sizes, warm, growth = max(self._lives[name], key=len), None, None
        if len(sizes) > WARM_UP_S + 2 * MEDIAN_OVER_S:
            warm = np.median(sizes[WARM_UP_S : WARM_UP_S + MEDIAN_OVER_S])
            growth = np.median(sizes[-MEDIAN_OVER_S:]) / warm - 1
        return name.capitalize(), len(sizes) / 60, warm, growth

    def _start(self, name: str) -> None:
        self._rig.start(name, **self._parameters[name])
        self._lives[name].append([])

    def _id_at(self, place: int) -> int | None:
        if not self._scenes:
            return None
        found = object_at(read_scene(self._scenes[-1]), self.top.boxes[place])
        return found.id if found else None


def measure(run: Run) -> Measurements:
    """Run the nodes in real time. Each kill comes just after a lesson was asked for."""
    kills, period_s = run.size((30, 60), (2, LESSON_EVERY_S))
    with ExitStack() as stack:
        soak = Soak(run, rig := stack.enter_context(closing(Rig(run.new_folder()))))
        soak.begin()
        stack.enter_context(soak.open_panel())
        began = time.monotonic()
        for frame in range(kills * period_s * FPS):
            rig.spin(began + frame / FPS - time.monotonic())
            rig.show(soak.top.frame())
            if frame % FPS == 0:
                soak.tick(second := frame // FPS)
                if second % period_s == period_s - 1:
                    soak.kill(_victim(second // period_s, kills))
        rig.spin(3)
        memory = [soak.memory(name) for name in ("perception", "learner", "monitor", "panel")]
        return {FAULTS: [soak.faults()], MEMORY: memory}


def _victim(number: int, kills: int) -> str:
    """Choose the node to kill. Each is spared for a third of the time, so that a leak can show."""
    if number < 0.43 * kills:
        return ["learner", "monitor"][number % 2]
    return "monitor" if number < 0.55 * kills and number % 2 else "perception"


SUITE = Suite(measure, (FAULTS, MEMORY), datasets=eth80.FOLDERS)
