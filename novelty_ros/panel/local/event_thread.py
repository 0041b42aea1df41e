"""An event loop on a thread, which alone uses the state of perception or of the learner."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeVar

from novelty_ros.pipeline.workers import BackgroundWorker, run_now

Result = TypeVar("Result")


class EventThread:
    """Runs calls from other threads in their order, and timers in between."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._timers: dict[Callable[[], None], tuple[float, float]] = {}
        """The period and the next time of each timer."""
        self._workers: list[BackgroundWorker] = []
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def call(self, work: Callable[[], Result]) -> Future[Result]:
        """Run `work` on the thread, and return its result or its error."""
        future: Future[Result] = Future()
        self.post(run_now, work, future)
        return future

    def post(self, work: Callable[..., object], *arguments: object) -> None:
        """Run `work` on the thread. An error is a bug, and is logged."""
        self._calls.put(partial(work, *arguments))

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """Call `callback` on the thread, now and then periodically."""
        self.post(self._timers.__setitem__, callback, (seconds, 0.0))

    def worker(self) -> BackgroundWorker:
        """Return a worker whose results are delivered on this thread."""
        worker = BackgroundWorker(wake=lambda: self.post(worker.deliver))
        self._workers.append(worker)
        return worker

    def close(self) -> None:
        """End the thread after the calls that wait, and wait for the workers."""
        self._calls.put(None)
        self._thread.join()
        for worker in self._workers:
            worker.close()

    def _run(self) -> None:
        while True:
            for callback, (period, due) in self._timers.items():
                if (now := time.monotonic()) >= due:
                    self._timers[callback] = period, now + period
                    _guarded(callback)
            waits = [max(due - time.monotonic(), 0) for _, due in self._timers.values()]
            with suppress(Empty):
                if not (work := self._calls.get(timeout=min(waits, default=None))):
                    return
                _guarded(work)


def _guarded(work: Callable[[], object]) -> None:
    try:
        work()
    except Exception:  # One failure must not stop the part.
        logging.getLogger("novelty_ros").exception("an unexpected error")
