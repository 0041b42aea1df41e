"""How long each stage of a replay takes."""

import resource
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import numpy as np


class StageTimer:
    def __init__(self) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def timed(self, stage: str, work: Callable[..., Any]) -> Callable[..., Any]:
        """A call with an empty batch is not counted."""
        times = self.seconds[stage]

        @wraps(work)
        def timing(*arguments: Any, **options: Any) -> Any:
            began, result = time.perf_counter(), work(*arguments, **options)
            if not (arguments and isinstance(arguments[0], list) and not arguments[0]):
                times.append(time.perf_counter() - began)
            return result

        return timing

    def watch(self, stage: str, part: object, method: str) -> None:
        """From now on, each call of that method counts towards the stage."""
        setattr(part, method, self.timed(stage, getattr(part, method)))

    def table(self, frames: int) -> Iterator[str]:
        yield "| stage | calls | p50, ms | p99, ms | ms a frame |"
        yield "|---|---|---|---|---|"
        for stage, times in self.seconds.items():
            if times:
                p50, p99 = 1000 * np.percentile(times, [50, 99])
                each = 1000 * sum(times) / frames
                yield f"| {stage} | {len(times)} | {p50:.1f} | {p99:.1f} | {each:.1f} |"


def peak_memory() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB"
