"""Two ways to run slow work: at once, or on a background thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol, TypeVar

Result = TypeVar("Result")


def run_now(work: Callable[[], Result], future: Future[Result]) -> Future[Result]:
    """Run `work` in this thread, and return the future with its result or its error."""
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)
    return future


class Worker(Protocol):
    """Takes one piece of work at a time, so that no backlog can form."""

    @property
    def busy(self) -> bool:
        """Whether the result of earlier work has yet to be delivered."""

    def start(self, work: Callable[[], Result], then: Callable[[Future[Result]], None]) -> None:
        """Run `work`, and afterwards call `then` in the owner's thread."""


class InlineWorker:
    """A worker that finishes its work before `start` returns."""

    busy = False

    def start(self, work: Callable[[], Result], then: Callable[[Future[Result]], None]) -> None:
        """Run `work`, and pass its result or its error to `then`."""
        then(run_now(work, Future()))


class BackgroundWorker:
    """A worker with a thread of its own. Only `work` runs on that thread."""

    def __init__(self, wake: Callable[[], None]) -> None:
        """`wake` is called from the thread when work is done. The owner then calls `deliver`."""
        self._wake = wake
        self._thread = ThreadPoolExecutor(1)
        self._deliver: Callable[[], None] | None = None

    @property
    def busy(self) -> bool:
        """Whether the result of earlier work has yet to be delivered."""
        return self._deliver is not None

    def start(self, work: Callable[[], Result], then: Callable[[Future[Result]], None]) -> None:
        """Begin `work` on the thread, and return at once."""
        future = self._thread.submit(work)
        self._deliver = lambda: then(future)
        future.add_done_callback(lambda _: self._wake())

    def deliver(self) -> None:
        """Pass the finished work to its callback."""
        deliver, self._deliver = self._deliver, None
        if deliver:
            deliver()

    def close(self) -> None:
        """Wait for running work to end, and discard its result."""
        self._thread.shutdown()
        self._deliver = None
