"""A camera for the demo, which sends frames at its own rate and never waits for the nodes."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import NamedTuple

from demo.rig import Rig
from novelty_ros.types.arrays import Pixels

FPS = 30
"""The rate at which a still picture is repeated."""


class Shot(NamedTuple):
    """One frame of a clip."""

    delay_s: float
    """The time since the frame before."""
    image: Pixels


class Camera:
    """Publishes clips in real time, on its own thread. Between clips it repeats the last image."""

    def __init__(self, rig: Rig, first: Pixels) -> None:
        self._rig, self._image = rig, first
        self._clip: Iterable[Shot] | None = None
        self._stopped = Event()
        rig.plug_in_camera()
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._sending = self._thread.submit(self._send)

    def close(self) -> None:
        """Stop sending."""
        self._stopped.set()
        self._thread.shutdown()

    def play(self, clip: Iterable[Shot]) -> None:
        """Start a clip, and return at once."""
        self._clip = clip

    def is_still(self) -> bool:
        """Return whether the clip has ended. If reading it has failed, raise that error."""
        if self._sending.done():
            self._sending.result()
        return self._clip is None

    def _send(self) -> None:
        due = time.monotonic()
        for delay_s, image in self._shots():
            # A late frame is not made up for by sending the next ones faster.
            due = max(due + delay_s, time.monotonic())
            if self._stopped.wait(due - time.monotonic()):
                return
            self._rig.show(image)
            self._image = image

    def _shots(self) -> Iterator[Shot]:
        while True:
            yield Shot(1 / FPS, self._image)
            if self._clip is not None:
                yield from self._clip
                self._clip = None
