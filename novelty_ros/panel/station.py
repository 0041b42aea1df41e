"""The interface between the panel and the running parts: perception, the learner and the monitor.

`LocalStation` runs them in this process, and `RosStation` reaches them over ROS. Either one tells
a `StationListener` what they publish.
"""

from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple, Protocol

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.target import Target
from novelty_ros.pipeline.health import Report
from novelty_ros.pipeline.snapshots import Snapshot
from novelty_ros.types.scene import Scene
from novelty_ros.types.verdict import Verdict

PERCEPTION, LEARNER, MONITOR = PARTS = "perception", "learner", "monitor"


class NotReadyError(NoveltyError):
    """What a request needs has not arrived yet. The same request may work later."""


class Taught(NamedTuple):
    """The learner's reply to a lesson."""

    message: str
    lesson: int
    views: int
    """The number of new views. If it is 0, `lesson` is an earlier one."""
    jpeg: bytes
    """The first of the pictures that were learned."""


class Position(NamedTuple):
    """Where a recording stands."""

    paused: bool
    frame: int
    """The number of the frame that is shown, from 1."""
    length: int | None
    waiting: bool = False
    """Whether the frame is held until the networks have caught up."""


class Playback(Protocol):
    """The controls of a recording."""

    @property
    def position(self) -> Position:
        """Where the recording stands."""

    def pause(self, paused: bool) -> None:
        """Hold the current frame, or play on."""

    def step(self, seconds: float) -> None:
        """Pause at the first later frame that is at least so many seconds ahead."""


class Station(Protocol):
    """What the panel asks of the running parts. No call blocks, and a refusal is a NoveltyError."""

    @property
    def playback(self) -> Playback | None:
        """The controls, if the frames come from a recording that this station plays."""

    def teach(self, label: str, target: Target, force: bool) -> Future[Taught]:
        """Give a lesson about a picture, a group or a background scene."""

    def snapshot(self, camera: str, stamp: int) -> Future[Snapshot]:
        """Return the picture of a scene of the last few seconds."""

    def waiting_groups(self) -> Future[list[int]]:
        """Return the ids of the groups of unknowns that have no name yet."""

    def reset_counts(self, rule: str) -> Future[str]:
        """Start the count of one `crossing` rule, or of all, again. Return the monitor's reply."""


class StationListener(Protocol):
    """What a station tells the panel. It may call these from any thread."""

    def on_store(self, path: Path) -> None:
        """The learner uses this store."""

    def on_rule_file(self, path: Path) -> None:
        """The monitor uses this rule file."""

    def on_scene(self, scene: Scene) -> None:
        """Perception has published a scene."""

    def on_verdicts(self, verdicts: list[Verdict], stamp: int) -> None:
        """The monitor has judged the scene with this stamp, or the lack of a scene."""

    def on_unknown(self, camera: str, group: int, object_id: int) -> None:
        """The learner has announced a group of unknowns."""

    def on_report(self, part: str, report: Report) -> None:
        """A part has said how it is, which each does once a second."""
