"""The CUDA path: its agreement with the CPU, its speed, and eight cameras at once. Needs no ROS."""

import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import count, islice
from multiprocessing import get_context
from threading import Barrier, Event

import cv2
import numpy as np
import torch

from benchmarks.baselines.plain_node import PlainNode
from benchmarks.datasets import clips, pets09
from benchmarks.lessons import fit
from benchmarks.random_weights import save_random_backbone, save_random_detector
from benchmarks.resources import processor, seconds_for
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.errors import BrokenFrameError
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.learning.model import Model
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.detector import Detector
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.inline import InlineRunner
from novelty_ros.pipeline.live_camera import LiveScene
from novelty_ros.pipeline.threaded import ThreadedRunner
from novelty_ros.pipeline.workers import BackgroundWorker
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import Sighting
from novelty_ros.types.scene import Regions
from novelty_ros.types.time import SECOND

CAMERAS, FPS = 8, 30
BOX_STRIDE = 10
"""The boxes of every tenth frame are embedded on both devices."""
TAUGHT_VIEWS = 5

AGREEMENT = Table(
    "agreement",
    Column("boxes", "{boxes:,d}"),
    Column("same label as on the CPU", "{same:.1%}"),
    Column("largest distance between the two embeddings", "{distance:.4f} radii"),
)
PASSES = Table(
    "passes",
    Column("", "{work}"),
    Column("ours", "{ms:.1f} ms"),
    Column("float32 on the GPU", "{float32_ms:.1f} ms"),
    Column("float32 on that computer's CPU", "{cpu_ms:.0f} ms"),
)
REPLAY = Table(
    "replay",
    Column("vtest.avi with labelled boxes, frames a second", "{fps:.0f}"),
    Column("plain node on the GPU", "{plain_fps:.0f}"),
    Column("times", "{speed_up:.1f}"),
)
LIVE = Table(
    "cameras",
    Column("nodes for eight 1080p cameras at 30 Hz", "{nodes:d}"),
    Column("frames a second for each camera", "{fps:.1f}"),
    Column("examined frames a second", "{examined:.1f}"),
)


def add_options(parser: ArgumentParser) -> None:
    """Add the choice of device and of weights."""
    parser.add_argument("--device", default="cuda", help="`cpu` only shows that the suite runs")
    parser.add_argument("--random-weights", action="store_true", help="download no weights")


def measure(run: Run) -> Measurements:
    """Run every measurement on the chosen device."""
    weights = {"backbone": run.backbone}
    if run.options.random_weights:
        weights["backbone"] = save_random_backbone(run.scratch / "backbone")
        weights["detector"] = save_random_detector(run.scratch / "detector")
    settings = PerceptionSettings.checked(weights | {"device": run.options.device})
    engine = InferenceEngine(
        Backbone(settings.backbone, settings.device), Detector(settings.detector, settings.device)
    )
    if engine.backbone.device.type == "cuda":
        run.processor = f"{torch.cuda.get_device_name(engine.backbone.device)}, with {processor()}"
    run.precision = str(engine.backbone.precision).removeprefix("torch.")

    model, agreement = _agreement(run, engine.backbone, settings)
    # The search's work depends on what its networks see, so random weights cannot time it.
    node_counts = () if run.options.random_weights else run.size((1, 2, 4), (1,))
    return {
        AGREEMENT: [agreement],
        PASSES: _passes(run, engine, settings),
        REPLAY: [_replay(run, engine.backbone, settings, model)],
        LIVE: [_live(run, settings, model, nodes) for nodes in node_counts],
    }


def _agreement(run: Run, backbone: Backbone, settings: PerceptionSettings) -> tuple[Model, Row]:
    """Teach each person's first views on the CPU, and classify all views on both devices."""
    cpu, labels = Backbone(settings.backbone, "cpu", torch.float32), pets09.labels(run.data)
    people: list[float] = []
    on_cpu: list[Floats] = []
    on_device: list[Floats] = []
    images = enumerate(clips.images_of(run, clips.PEOPLE), start=1)
    for number, image in islice(images, 0, None, BOX_STRIDE):
        if rows := labels[labels[:, 0] == number].tolist():
            boxes = [Box(*row[2:6]) for row in rows]
            people += [row[1] for row in rows]
            on_cpu += list(cpu.embed(image, boxes))
            on_device += list(backbone.embed(image, boxes))
    taught = [i for i, person in enumerate(people) if people[:i].count(person) < TAUGHT_VIEWS]
    model = fit([people[i] for i in taught], [on_cpu[i] for i in taught], cpu.space)
    pairs = zip(on_cpu, on_device, strict=True)
    same = [model.recognise(one).label == model.recognise(other).label for one, other in pairs]
    distance = np.linalg.norm(np.subtract(on_cpu, on_device), axis=1).max() / cpu.space.radius
    return model, (len(people), np.mean(same), distance)


def _passes(run: Run, engine: InferenceEngine, settings: PerceptionSettings) -> list[Row]:
    """Time each network from pixels in memory to results in memory."""

    def median_ms(work: Callable[[], object]) -> float:
        work()
        return 1000 * float(np.median([seconds_for(work) for _ in range(run.size(30, 1))]))

    image, devices = next(clips.images_of(run, clips.FLASK)), (settings.device, "cpu")
    backbones = [engine.backbone, *(Backbone(settings.backbone, d, torch.float32) for d in devices)]
    detectors = [engine.detector, *(Detector(settings.detector, d, torch.float32) for d in devices)]
    boxes = [Box(10 * number, 20, 100, 100) for number in range(10)]
    return [
        ("Embed 1 crop", *(median_ms(partial(b.embed, image, boxes[:1])) for b in backbones)),
        ("Embed 10 crops", *(median_ms(partial(b.embed, image, boxes)) for b in backbones)),
        ("Run the detector", *(median_ms(partial(d.propose, image)) for d in detectors if d)),
    ]


def _replay(run: Run, backbone: Backbone, settings: PerceptionSettings, model: Model) -> Row:
    frames = list(clips.labelled_people(run).frames)
    given = settings.model_copy(update={"regions": Regions.DETECTIONS})
    plain = PlainNode(model, detects=False, backbone=settings.backbone, device=settings.device)

    def frames_a_second(process: Callable[[RecordedFrame], object]) -> float:
        return len(frames) / sum(seconds_for(process, frame) for frame in frames)

    for _ in range(2):  # The first round lets the GPU load its kernels for each batch size.
        pipeline = CameraPipeline("camera", given, backbone.space, count(1))
        pipeline.model = model
        fps = frames_a_second(InlineRunner(pipeline, InferenceEngine(backbone)).process)
        plain_fps = frames_a_second(plain.process)
    return fps, plain_fps, fps / plain_fps


def _live(run: Run, settings: PerceptionSettings, model: Model, nodes: int) -> Row:
    """Share the cameras among processes, and return the rates of the slowest process."""
    context = get_context("spawn")
    with context.Manager() as manager, context.Pool(nodes) as pool:
        arguments = run, settings, model, CAMERAS // nodes, manager.Barrier(nodes)
        return nodes, *min(pool.starmap(_one_node, [arguments] * nodes, chunksize=1))


class _CountingListener:
    """A `CameraListener` that only counts."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def on_frame(self, camera: str, run: str, number: int) -> None:
        self.counts["frames"] += 1

    def on_scene(self, output: LiveScene) -> None:
        pass

    def on_sighting(self, sighting: Sighting) -> None:
        self.counts["examined"] += 1

    def on_broken_frame(self, error: BrokenFrameError, *, announced: bool) -> None:
        raise error


def _one_node(
    run: Run, settings: PerceptionSettings, model: Model, cameras: int, start: Barrier
) -> tuple[float, float]:
    """Drive a `ThreadedRunner` as the perception node does, but with no messages."""
    cv2.setNumThreads(1)
    images: list[Pixels] = [
        np.asarray(cv2.resize(image, (1920, 1080)))
        for image in islice(clips.images_of(run, clips.FLASK), run.size(200, 3))
    ]
    engine, done, listener = InferenceEngine.load(settings), Event(), _CountingListener()
    engine.example(images[0])
    with closing(BackgroundWorker(done.set)) as worker:
        runner, ids = ThreadedRunner(engine, worker, time.monotonic), count(1)
        for camera in map(str, range(cameras)):
            pipeline = CameraPipeline(camera, settings, engine.backbone.space, ids)
            runner.add_camera(pipeline, listener)
        runner.set_model(model)
        start.wait()
        began = time.monotonic()
        for number in range(len(images)):
            for offset in range(cameras):
                while done.wait(max(began + number / FPS - time.monotonic(), 0)):
                    done.clear()
                    worker.deliver()
                decode = partial(np.asarray, images[max(number - offset, 0)])
                runner.add_frame(str(offset), RecordedFrame(number * SECOND // FPS, 0, decode))
        seconds = max(time.monotonic() - began, len(images) / FPS)
    counts = listener.counts
    return counts["frames"] / cameras / seconds, counts["examined"] / cameras / seconds


SUITE = Suite(
    measure,
    (AGREEMENT, PASSES, REPLAY, LIVE),
    datasets=("pets09",),
    tuned=clips.CLIP_TUNING,
    add_options=add_options,
)
