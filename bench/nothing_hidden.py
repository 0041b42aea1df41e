"""How long a new or swapped object takes to get its right state in replay, in the recording's time.

The right state is that which a fresh perceiver, with nothing to skip, gives the same object.
"""

import argparse
import time
from collections import defaultdict
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from bench_top import BenchTop, label_at, teach_alone
from pasting import eth80
from plain import Plain

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.learning.learner import Learner
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.stream import Player
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Detection
from novelty_ros.types.time import SECOND

FPS, MARGIN, VIEW = 30, 120, 25
CHANGES = "new", "another kind", "a look-alike", "another kind, under a hand"


class Filming:
    def __init__(self, engine, model, top, panning):
        self.top, self._engine, self._model, self._panning = top, engine, model, panning
        self.player, self._frames = self.fresh(), 0

    def fresh(self):
        settings = PerceptionSettings(regions="objects" if self._engine.detector else "detections")
        pipeline = CameraPipeline("camera", settings, self._engine.backbone.space, count(1))
        pipeline.model = self._model
        return Player(pipeline, self._engine, [])

    def recorded(self, covered=None):
        self._frames += 1
        self.pan = abs(2 * self._frames % (2 * MARGIN) - MARGIN) if self._panning else MARGIN
        image, stamp = self.top.frame(self.pan), self._frames * SECOND // FPS
        if covered:
            left, top, width, height = map(int, self.box(covered[0]))
            image[top : top + int(covered[1] * height), left : left + width] = 200, 150, 130
        boxes = tuple(Detection(self.box(place)) for place in self.top.boxes)
        return RecordedFrame(stamp, stamp, image.copy, detections=boxes)

    def box(self, place):
        return (box := self.top.boxes[place])._replace(left=box.left - self.pan)

    def name(self, player, recorded, place):
        objects = player.play(recorded).scene.objects
        return label_at(
            [(o.box, o.recognition.label or "unknown") for o in objects], self.box(place)
        )


def delays(filming, kinds, rounds, random):
    """By sort of change, in seconds. Infinite if it has not come within 0.7 s."""
    results = defaultdict(list)
    for _ in range(rounds):
        place, (one, other, third) = (
            random.integers(4),
            random.permutation(list(kinds.values()))[:3],
        )
        filming.top.take(place)
        for change, picture in zip(CHANGES, [one[0], other[0], other[1], third[0]], strict=True):
            for _ in range(random.integers(10, 22)):
                filming.player.play(filming.recorded())
            hand = [(place, share) for share in np.linspace(0.2, 1, 5)] * change.endswith("hand")
            for covered in hand:
                filming.player.play(filming.recorded(covered))
            filming.top.put(place, picture)
            for covered in reversed(hand):
                filming.player.play(filming.recorded(covered))
            names = [
                filming.name(filming.player, recorded := filming.recorded(), place)
                for _ in range(21)
            ]
            right = filming.name(filming.fresh(), recorded, place)
            wrong = [number + 1 for number, name in enumerate(names) if name != right]
            results[change].append(np.inf if names[-1] != right else max(wrong, default=0) / FPS)
    return results


def worst_case(engine, model, pictures, random):
    """Frames a second, ours and the plain node's, where each frame has four new objects."""
    filming, frames = Filming(engine, model, BenchTop(random, grid=(2, 2)), False), []
    for _ in range(30):
        for place in range(4):
            filming.top.put(place, random.choice(pictures))
        filming.pan, filming._frames = 0, filming._frames + 1
        image, stamp = filming.top.frame(), filming._frames * SECOND // FPS
        frames.append(
            RecordedFrame(
                stamp,
                stamp,
                image.copy,
                detections=tuple(map(Detection, filming.top.boxes.values())),
            )
        )
    for play in (filming.player.play, Plain(model, searches=bool(engine.detector)).labels):
        began = time.perf_counter()
        for recorded in frames:
            play(recorded)
        yield len(frames) / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has eth80/ and eth80_masks/")
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--tuning", action="store_true", help="use the objects numbered 3 and 5")
    options = parser.parse_args()
    random, finder = np.random.default_rng(0), InferenceEngine.load(PerceptionSettings())
    kinds = {
        k: [o[VIEW] for o in objects[:2]]
        for k, objects in eth80(options.data, options.tuning).items()
    }
    pictures = [picture for pair in kinds.values() for picture in pair]
    with TemporaryDirectory() as scratch, closing(Store(Path(scratch, "store.db"))) as store:
        teach_alone(finder, store, pictures, random)
        model = Learner(store).model

    print(f"| within 0.5 s, and the longest of those | {' | '.join(CHANGES)} |")
    for boxes, engine in [("given", InferenceEngine(finder.backbone)), ("found", finder)]:
        for camera in ("still", "panning"):
            top = BenchTop(random, grid=(2, 2), margin=MARGIN)
            found = delays(
                Filming(engine, model, top, camera != "still"), kinds, options.rounds, random
            )
            quick = [[delay for delay in found[change] if delay <= 0.5] for change in CHANGES]
            cells = [f"{len(q)} of {options.rounds}, {max(q, default=np.nan):.2f} s" for q in quick]
            print(f"| {boxes}, {camera} | {' | '.join(cells)} |", flush=True)
        ours, plain = worst_case(engine, model, pictures, random)
        print(f"every frame new, boxes {boxes}: {ours:.1f} frames a second, plain {plain:.1f}")


if __name__ == "__main__":
    main()
