"""Clients of a running panel that need no browser."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Any
from urllib.request import Request, urlopen

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

STALLED_REQUESTS = 1000

Counter = Callable[[], int]
"""Returns the number of pictures that a client has had so far."""


def call(address: str, path: str, **body: object) -> Any:
    """Return the reply to a request of the API. It is a POST if it has a body."""
    data = json.dumps(body).encode() if body else None
    request = Request(f"{address}api/{path}", data, {"Content-Type": "application/json"})
    with urlopen(request) as reply:
        return json.load(reply)


@contextmanager
def remote_browser(address: str, camera: str) -> Iterator[Counter]:
    """Take every picture of a camera, and decode none."""
    pictures = 0

    def watch() -> None:
        nonlocal pictures
        with suppress(ConnectionClosed):
            for message in socket:
                pictures += isinstance(message, bytes)
                if isinstance(message, bytes) or "drawing" not in json.loads(message):
                    socket.send(camera)

    with connect(_socket_address(address)) as socket:
        Thread(target=watch).start()
        yield lambda: pictures


@contextmanager
def stalled_browser(address: str, camera: str) -> Iterator[None]:
    """Ask for a camera's pictures, and never read them."""
    with connect(_socket_address(address), max_queue=1, close_timeout=0.1) as socket:
        for _ in range(STALLED_REQUESTS):
            socket.send(camera)
        yield


def _socket_address(address: str) -> str:
    return f"{address.replace('http', 'ws', 1)}api/live"
