"""How late a new or swapped object gets its right state, because most frames are skipped.

The right state is the one that a fresh pipeline, which skips nothing, gives the same object.
Delays are in the recording's time.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.arrays import pick, shuffled
from benchmarks.baselines.plain_node import PlainNode
from benchmarks.datasets import eth80
from benchmarks.datasets.bench_top import FPS, BenchTop, object_at, teach_alone
from benchmarks.lessons import temporary_store
from benchmarks.replaying import new_stream
from benchmarks.resources import seconds_for
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.stream import StreamProcessor
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.scene import Regions
from novelty_ros.types.time import SECOND

MARGIN_PX, WATCHED_FRAMES, DEADLINE_S = 120, 21, 0.5
HAND_COLOUR = 200, 150, 130
CHANGES = {
    "new": "new",
    "other_kind": "another kind",
    "look_alike": "a look-alike",
    "under_hand": "another kind, under a hand",
}

DELAYS = Table(
    "delays",
    Column("boxes, camera", "{case}"),
    *(
        Column(heading, f"{{{key}:d}} of {{{key}_trials:d}}", f" ({{{key}_longest_s:.2f}} s)")
        for key, heading in CHANGES.items()
    ),
)
WORST_CASE = Table(
    "worst_case",
    Column("four new objects in every frame", "{boxes}"),
    Column("times as fast as the plain node", "{speed_up:.0f}"),
)


class Filming:
    """A still or panning camera over a bench top with four places, and a stream of its frames."""

    def __init__(
        self, engine: InferenceEngine, store: Store, top: BenchTop, *, pans: bool = False
    ) -> None:
        self.top, self._engine, self._store, self._pans = top, engine, store, pans
        self.stream, self._frames, self._pan = self.fresh_stream(), 0, 0

    def fresh_stream(self) -> StreamProcessor:
        """Return a stream that has seen no frame."""
        regions = Regions.OBJECTS if self._engine.detector else Regions.DETECTIONS
        return new_stream(self._engine, PerceptionSettings(regions=regions), self._store)

    def next_frame(self, hand: tuple[int, float] | None = None) -> RecordedFrame:
        """Film a frame. `hand` is a place, and the share of its object that a hand covers."""
        self._frames += 1
        self._pan = self.top.pan_at(self._frames if self._pans else 0)
        image, stamp = self.top.frame(self._pan), self._frames * SECOND // FPS
        if hand:
            left, top, width, height = map(int, self._box(hand[0]))
            image[top : top + int(hand[1] * height), left : left + width] = HAND_COLOUR
        boxes = tuple(Detection(self._box(place)) for place in self.top.boxes)
        return RecordedFrame(stamp, stamp, image.copy, detections=boxes)

    def delay(self, place: int, picture: Path, *, under_hand: bool) -> float:
        """Put an object at a place, and return the seconds until its state stays right."""
        hand = [(place, share) for share in np.linspace(0.2, 1, 5).tolist()] * under_hand
        for covered in hand:
            self.stream.process(self.next_frame(covered))
        self.top.put(place, picture)
        for covered in reversed(hand):
            self.stream.process(self.next_frame(covered))
        states = []
        for _ in range(WATCHED_FRAMES):
            states.append(self._state(self.stream, frame := self.next_frame(), place))
        right = self._state(self.fresh_stream(), frame, place)
        wrong = [number for number, state in enumerate(states, start=1) if state != right]
        return np.inf if states[-1] != right else max(wrong, default=0) / FPS

    def _box(self, place: int) -> Box:
        box = self.top.boxes[place]
        return box._replace(left=box.left - self._pan)

    def _state(self, stream: StreamProcessor, frame: RecordedFrame, place: int) -> str:
        found = object_at(stream.process(frame).scene, self._box(place))
        return (found.recognition.label or "unknown") if found else "missing"


def measure(run: Run) -> Measurements:
    """Measure the delays and the worst case, with given boxes and with the search."""
    random = np.random.default_rng(0)
    detecting = InferenceEngine.load(PerceptionSettings(backbone=run.backbone))
    kinds = eth80.load(run.data, tuning=run.tuning_data).values()
    pairs = [[eth80.side_view(views) for views in kind[:2]] for kind in kinds]
    pictures = [picture for pair in pairs for picture in pair]
    delays: dict[str, list[list[float]]] = defaultdict(list)
    worst_cases: list[Row] = []
    with temporary_store() as store:
        teach_alone(detecting, store, pictures, random)
        for boxes, engine in [("Given", InferenceEngine(detecting.backbone)), ("Found", detecting)]:
            for camera in ("still", "panning"):
                top = BenchTop(random, grid=(2, 2), margin=MARGIN_PX)
                filming = Filming(engine, store, top, pans=camera == "panning")
                case = f"Found, {camera}" if engine.detector else "Given, still or panning"
                delays[case] += [_round(filming, pairs, random) for _ in range(run.size(6, 1))]
            speed_up = _worst_case(run, engine, store, pictures, random)
            worst_cases.append((f"{boxes} boxes", speed_up))
    return {DELAYS: [_row(case, delays[case]) for case in delays], WORST_CASE: worst_cases}


def _round(filming: Filming, pairs: list[list[Path]], random: Generator) -> list[float]:
    """Make each of the four changes at one place, and return their delays."""
    place, delays = int(random.integers(4)), []
    first, second, third = shuffled(pairs, random)[:3]
    filming.top.take(place)
    for change, picture in zip(CHANGES, [first[0], *second, third[0]], strict=True):
        for _ in range(random.integers(10, 22)):
            filming.stream.process(filming.next_frame())
        delays.append(filming.delay(place, picture, under_hand=change == "under_hand"))
    return delays


def _row(case: str, rounds: list[list[float]]) -> Row:
    row: list[object] = [case]
    for delays in zip(*rounds, strict=True):
        in_time = [delay for delay in delays if delay <= DEADLINE_S]
        row += len(in_time), len(delays), max(in_time, default=None)
    return row


def _worst_case(
    run: Run, engine: InferenceEngine, store: Store, pictures: list[Path], random: Generator
) -> float:
    """Return our speed relative to the plain node's, if every frame has four new objects."""
    filming, frames = Filming(engine, store, BenchTop(random, grid=(2, 2))), []
    for _ in range(run.size(30, 2)):
        for place in range(4):
            filming.top.put(place, pick(pictures, random))
        frames.append(filming.next_frame())
    model = filming.stream.teaching.model
    plain = PlainNode(model, detects=bool(engine.detector), backbone=run.backbone)
    our_seconds = sum(seconds_for(filming.stream.process, frame) for frame in frames)
    return sum(seconds_for(plain.process, frame) for frame in frames) / our_seconds


SUITE = Suite(
    measure,
    (DELAYS, WORST_CASE),
    datasets=eth80.FOLDERS,
    tuned="The rule that embeds a still object again when its box changes was made for a swap in "
    "this benchmark.",
    has_tuning_split=True,
)
