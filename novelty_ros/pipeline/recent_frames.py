"""The last few seconds of one camera's frames, so that a teacher can point into one."""

from collections import OrderedDict
from typing import NamedTuple

from novelty_ros.config.tuning.teaching import RecentFramesTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.pipeline.queries import SeenFrame
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.scene import Scene
from novelty_ros.types.time import SECOND


class _Entry(NamedTuple):
    stamp: int
    arrival: float
    frame: SeenFrame


class RecentFrames:
    """Frames by their numbers. Only new frames push old ones out, so the newest always stays."""

    def __init__(self, tuning: RecentFramesTuning = RecentFramesTuning()) -> None:
        self._tuning = tuning
        self._entries: OrderedDict[int, _Entry] = OrderedDict()
        self._bytes = 0

    def add(self, number: int, stamp: int, image: Pixels, now: float) -> None:
        """Keep a frame that arrived at `now`, in seconds."""
        self._entries[number] = _Entry(stamp, now, SeenFrame(image))
        self._bytes += image.nbytes
        while len(self._entries) > 1 and (
            self._bytes > self._tuning.max_bytes
            or next(iter(self._entries.values())).arrival < now - self._tuning.keep_for_s
        ):
            self._bytes -= self._entries.popitem(last=False)[1].frame.image.nbytes

    def set_scene(self, number: int, scene: Scene) -> None:
        """Note the scene that was published for a frame."""
        if entry := self._entries.get(number):
            self._entries[number] = entry._replace(frame=SeenFrame(entry.frame.image, scene))

    def find(self, stamp: int | None) -> SeenFrame:
        """Return the frame with a stamp or, given None, the newest one that has a scene."""
        entries = list(reversed(self._entries.values()))
        if not entries:
            raise NoveltyError("the camera has sent no frame; see /diagnostics for why")
        if stamp is None:
            return next((entry for entry in entries if entry.frame.scene), entries[0]).frame
        nearest = min(entries, key=lambda entry: abs(entry.stamp - stamp))
        if abs(nearest.stamp - stamp) > self._tuning.stamp_tolerance_ns:
            raise NoveltyError(
                f"perception has no frame stamped {stamp / SECOND:.3f}, only those from "
                f"{entries[-1].stamp / SECOND:.3f} to {entries[0].stamp / SECOND:.3f}; "
                "take the stamp from a recent header on novelty/scene, or give none"
            )
        return nearest.frame
