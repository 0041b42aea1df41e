"""Run slow work on a thread, and hand its result back to the node's own thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from novelty_ros.ros.support.lifecycle import NoveltyNode

Result = TypeVar("Result")


class Worker:
    """Takes one piece of work at a time, so none can queue up. Lasts while the node is active."""

    def __init__(self, node: NoveltyNode[Any]) -> None:
        self._finish: Callable[[], None] | None = None
        self._done = node.create_guard_condition(self._hand_back)
        node.while_active.callback(node.destroy_guard_condition, self._done)
        self._thread = node.while_active.enter_context(ThreadPoolExecutor(1))

    @property
    def busy(self) -> bool:
        return self._finish is not None

    def start(self, work: Callable[[], Result], then: Callable[[Future[Result]], None]) -> None:
        future = self._thread.submit(work)
        self._finish = lambda: then(future)
        future.add_done_callback(lambda _: self._done.trigger())

    def _hand_back(self) -> None:
        finish, self._finish = self._finish, None
        if finish:
            finish()
