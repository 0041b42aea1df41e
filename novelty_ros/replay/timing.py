"""Measure how long each stage of a replay takes, as `novelty bench` does."""

import resource
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import wraps
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from novelty_ros.errors import NoveltyError
from novelty_ros.pipeline.stream import StreamProcessor
from novelty_ros.replay.config import ReplayConfig
from novelty_ros.replay.session import ReplaySession


class StageTimer:
    """Times the calls of a stream's stages, by wrapping their methods."""

    def __init__(self, stream: StreamProcessor) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        """For each stage, the duration of each call."""
        pipeline, engine = stream.runner.pipeline, stream.runner.engine
        self._wrap("track the boxes", pipeline, "step")
        if engine.detector:
            self._wrap("run the detector", engine.detector, "detect_batch")
        if networks := engine.networks:
            self._wrap("map the patches", networks.patches, "patch_map")
            self._wrap("encode for the segmenter", networks.segmenter, "encode")
            self._wrap("prompt the segmenter", networks.segmenter, "outlines")
            self._wrap("embed the cutouts", networks.embedder, "embed")
        self._wrap("embed", engine.backbone, "embed_crops")
        self._wrap("apply the result", pipeline, "apply")
        self._wrap("name and locate", pipeline, "scene")
        self._wrap("check the rules", stream.monitoring, "judge")
        self._wrap("all, with decoding", stream, "process")

    def table(self, frames: int) -> Iterator[str]:
        """Yield the lines of a Markdown table, with a row for each stage that was called."""
        yield "| stage | calls | p50, ms | p99, ms | ms a frame |"
        yield "|---|---|---|---|---|"
        for stage, times in self.seconds.items():
            if times:
                p50, p99 = 1000 * np.percentile(times, [50, 99])
                each = 1000 * sum(times) / frames
                yield f"| {stage} | {len(times)} | {p50:.1f} | {p99:.1f} | {each:.1f} |"

    def _wrap(self, stage: str, owner: object, method: str) -> None:
        times, original = self.seconds[stage], getattr(owner, method)

        @wraps(original)
        def timed(*arguments: Any, **options: Any) -> Any:
            began, result = time.perf_counter(), original(*arguments, **options)
            is_empty_batch = arguments and isinstance(arguments[0], list) and not arguments[0]
            if not is_empty_batch:
                times.append(time.perf_counter() - began)
            return result

        setattr(owner, method, timed)


class ReplayTiming(NamedTuple):
    """The speed of one replay, without its start-up."""

    stages: StageTimer
    frames: int
    seconds: float
    recorded_seconds: float
    """How much of the recording was played in that time."""
    hardware: str
    """The device and the precision."""


def time_replay(config: ReplayConfig, rule_file: Path | None, max_frames: int) -> ReplayTiming:
    """Play the start of a recording without writing a report, and time it."""
    with ReplaySession(config, config.load_rules(rule_file)) as session:
        stages, began = StageTimer(session.stream), time.perf_counter()
        times = [at for at, result in islice(session.frames(), max_frames) if result]
        seconds = time.perf_counter() - began
    if not times:
        raise NoveltyError(f"none of the first {max_frames} frames could be used")
    backbone = session.stream.runner.engine.backbone
    hardware = f"{backbone.device}, {backbone.precision}"
    return ReplayTiming(stages, len(times), seconds, times[-1], hardware)


def peak_memory() -> str:
    """Return the most memory that this process has used so far."""
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB"
