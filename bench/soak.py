"""Half an hour at 30 Hz, with objects coming and going, lessons, and a kill every minute."""

import argparse
import re
import signal
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from bench_top import BenchTop
from pasting import eth80

from demo.rig import Rig
from novelty_ros.learning.recent_views import Target
from novelty_ros.ros import topics
from novelty_ros.ros.teach_client import teach_request
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Box

FPS, CHANGE_EVERY, LESSON_EVERY = 30, 3, 10
ANCHOR, DECOY, OTHERS = 0, 1, (2, 3, 4, 5)
# Both always hold, but only with the model at hand: the decoy is background.
RULES = """rules:
  - {name: the anchor is there, count: {label: anchor, min: 1}}
  - {name: the decoy is left out, count: {max: 0}, zone: [240, 70, 160, 100]}
"""
WARM_UP = 6 * 60
"""The learner's recent views take five minutes to fill."""


def victim(minute, minutes):
    """Each node is spared for a third of the time or more, so that a leak has time to show."""
    if minute < 0.43 * minutes:
        return ["learner", "monitor"][minute % 2]
    return "monitor" if minute < 0.55 * minutes and minute % 2 else "perception"


def memory(process):
    return (
        int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
    )


class Soak:
    def __init__(self, rig, data):
        self.rig, self.random = rig, np.random.default_rng(0)
        kinds = eth80(data, tuning=False)
        self.top = BenchTop(self.random)
        self.top.put(ANCHOR, kinds.pop("cup")[0][0])
        self.top.put(DECOY, kinds.pop("car")[0][0])
        self.things = [pictures for kind in kinds.values() for pictures in kind]
        self.placed, self.calls, self.counts = {}, [], Counter()
        self.lives, self.born, self.kills = defaultdict(list), {}, []
        (rules := rig.folder / "rules.yaml").write_text(RULES)
        store = {"store": str(rig.folder / "store.db")}
        self.settings = {"perception": {}, "learner": store, "monitor": {"rules": str(rules)}}
        self.scenes, self.events = rig.listen(topics.SCENE, keep=1), rig.listen(topics.EVENTS)
        rig.node.create_subscription(*topics.VERDICTS[:2], self._on_verdicts, 10)

    def start(self, name):
        self.rig.start(name, **self.settings[name])
        self.born[name] = time.monotonic()

    def begin(self):
        def learned(place, label):
            self.rig.show(self.top.frame())
            self.rig.spin(0.1)
            return (found := self.object_at(place)) and self.rig.teach(label, id=found).success

        self.start("perception")
        self.start("learner")
        self.rig.plug_in_camera()
        self.rig.until(lambda: learned(ANCHOR, "anchor"), "the anchor")
        self.rig.until(lambda: learned(DECOY, "background"), "the decoy")
        self.start("monitor")

    def object_at(self, place):
        boxes = {
            o.id: Box(o.box.left, o.box.top, o.box.width, o.box.height)
            for s in self.scenes
            for o in s.objects
        }
        return next((i for i, box in boxes.items() if box.iou(self.top.boxes[place]) > 0.5), None)

    def second(self, second, minutes):
        if second % CHANGE_EVERY == 0:
            if self.placed.pop(place := self.random.choice(OTHERS), None):
                self.top.take(place)
            else:
                pictures = self.things[self.random.integers(len(self.things))]
                self.top.put(place, self.random.choice(pictures))
                self.placed[place] = pictures[0].parent.name
        if second % LESSON_EVERY == 9:
            for place, label in list(self.placed.items())[:1]:
                if (found := self.object_at(place)) and self.rig.teacher.service_is_ready():
                    self.calls.append(
                        self.rig.teacher.call_async(teach_request(label, Target(found)))
                    )
        for name, process in self.rig.processes.items():
            assert process.poll() is None, self.rig.log(name)
            self.lives[name, self.born[name]].append(memory(process))
        if second % 60 == 59:  # Just after a lesson was asked for.
            name = victim(second // 60, minutes)
            self.counts["tracebacks"] += self.rig.log(name).count("Traceback")
            self.rig.stop(name, signal.SIGKILL)
            self.start(name)
            self.kills.append((self.rig.header().stamp.sec, name))
            print(f"minute {second // 60 + 1}: killed {name}; {dict(self.counts)}", flush=True)

    def report(self):
        print(f"kills: {dict(Counter(name for _, name in self.kills))}; {dict(self.counts)}")
        for (name, _), sizes in self.lives.items():
            if len(sizes) > WARM_UP + 240:
                early, late = np.median(sizes[WARM_UP : WARM_UP + 120]), np.median(sizes[-120:])
                change = f"{early:.0f} MiB, then {late:.0f} ({late / early - 1:+.1%})"
                print(f"{name}, a life of {len(sizes) / 60:.0f} min: {change}")
        replies = [call.result() for call in self.calls if call.done() and call.result().success]
        with closing(Store(self.rig.folder / "store.db", read_only=True)) as store:
            kept = {entry.id for entry in store.latest(10**6)}
        lost = sum(reply.lesson not in kept for reply in replies)
        print(f"lessons: {len(self.calls)} asked for, {len(replies)} acknowledged, {lost} lost")
        violations = [event for event in self.events if event.state == "violated"]
        print(f"false violations: {len(violations)}")
        for event in violations:
            after = [
                (event.stamp.sec - at, name) for at, name in self.kills if at <= event.stamp.sec
            ]
            print(f"  {event.why}; seconds after the last kill: {after[-1:]}")

    def _on_verdicts(self, message):
        self.counts.update(verdict.state for verdict in message.verdicts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has eth80/ and eth80_masks/")
    parser.add_argument("--minutes", type=int, default=30)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, closing(Rig(Path(scratch))) as rig:
        soak = Soak(rig, options.data)
        soak.begin()
        began = time.monotonic()
        for frame in range(options.minutes * 60 * FPS):
            rig.spin(began + frame / FPS - time.monotonic())
            rig.show(soak.top.frame())
            soak.counts["frames"] += 1
            if frame % FPS == 0:
                soak.second(frame // FPS, options.minutes)
        rig.spin(3)
        soak.report()


if __name__ == "__main__":
    main()
