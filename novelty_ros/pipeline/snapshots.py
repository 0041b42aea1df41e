"""The pictures that a camera's latest scenes were made from, for whoever asks for one."""

import math
from itertools import count
from typing import NamedTuple

from novelty_ros.pipeline.live_camera import LiveScene
from novelty_ros.pipeline.recent_frames import RecentFrames
from novelty_ros.types.scene import Scene
from novelty_ros.viz.images import to_jpeg

JPEG_QUALITY = 90
"""Lessons are learned from these pictures, so they are finer than an overlay."""
VIEWER_TIMEOUT_S = 3.0
"""For this long after a picture was taken, somebody counts as watching."""


class Snapshot(NamedTuple):
    """A scene, and its frame as a JPEG with nothing drawn on it."""

    scene: Scene
    jpeg: bytes


class Snapshots:
    """Keeps a few seconds of published scenes with their frames, and encodes one on request."""

    def __init__(self) -> None:
        self._frames, self._numbers = RecentFrames(), count(1)
        self._now, self._watched_until = 0.0, -math.inf

    @property
    def has_viewer(self) -> bool:
        """Whether a picture was taken shortly before the latest frame, or since."""
        return self._now < self._watched_until

    def add(self, output: LiveScene) -> None:
        """Keep a scene that is being published. Its frame is not copied."""
        number, self._now = next(self._numbers), output.arrival
        self._frames.add(number, output.scene.stamp, output.image, output.arrival)
        self._frames.set_scene(number, output.scene)

    def take(self, stamp: int | None) -> Snapshot:
        """Return the scene with a stamp, or the latest. Raises NoveltyError if there is none."""
        image, scene = self._frames.find(stamp)
        assert scene
        self._watched_until = self._now + VIEWER_TIMEOUT_S
        return Snapshot(scene, to_jpeg(image, JPEG_QUALITY))
