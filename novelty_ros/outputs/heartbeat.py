"""Decide when the outputs are published, and withdraw them when the monitor stalls or stops."""

import time
from collections.abc import Callable, Sequence
from threading import Event, Lock, Thread

from novelty_ros.config.tuning.outputs import OutputsTuning
from novelty_ros.outputs.status import Status

STALLED, STOPPED = "the monitor stalled", "the monitor stopped"


class Heartbeat:
    """Passes the status to each output when a state changes, and regularly in between.

    The threads of DDS and MQTT keep running while the monitor's own thread hangs, so they would go
    on offering its last `ok`. A watchdog thread therefore publishes `no_data` if the updates stop.
    When they resume, the monitor first judges scenes that waited in its queue, whose camera may
    have died since. So nothing is `ok` for a little longer.
    """

    def __init__(
        self,
        outputs: Sequence[Callable[[Status], None]],
        tuning: OutputsTuning = OutputsTuning(),
    ) -> None:
        self._outputs, self._tuning = outputs, tuning
        self._lock, self._closed = Lock(), Event()
        self._status, self._published_at = Status(), float("-inf")
        self._updated_at, self._trusted_from = time.monotonic(), float("-inf")
        Thread(target=self._watch, daemon=True).start()

    def update(self, status: Status) -> None:
        """Take the current status. Call this for each scene, and a few times a second."""
        with self._lock:
            if self._has_stalled():
                self._trusted_from = time.monotonic() + self._tuning.recovery_s
            self._updated_at = now = time.monotonic()
            if now < self._trusted_from:
                status = status.distrusted(STALLED)
            is_due = now - self._published_at >= self._tuning.heartbeat_s
            if (is_due or status.states != self._status.states) and not self._closed.is_set():
                self._publish(status)

    def close(self) -> None:
        """Publish that the monitor has stopped."""
        with self._lock:
            self._closed.set()
            self._publish(self._status.abandoned(STOPPED))

    def _watch(self) -> None:
        while not self._closed.wait(self._tuning.heartbeat_s):
            with self._lock:
                if self._has_stalled() and not self._closed.is_set():
                    self._publish(self._status.abandoned(STALLED))

    def _has_stalled(self) -> bool:
        return time.monotonic() - self._updated_at > self._tuning.valid_for_s

    def _publish(self, status: Status) -> None:
        self._status, self._published_at = status, time.monotonic()
        for output in self._outputs:
            output(status)
