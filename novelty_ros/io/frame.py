"""What perception is given."""

from collections.abc import Callable
from dataclasses import dataclass, field

from novelty_ros.geometry.viewpoint import Viewpoint
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Detection


@dataclass(frozen=True, eq=False)
class Frame:
    stamp: int
    image: Pixels
    detections: tuple[Detection, ...] = ()
    """Another detector's, if those are in use."""
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    arrival: int | None = None
    """On a clock that is the receiver's own. None if it came from no camera, as a video's frame."""
    live: bool = False
    """Whether the camera is sure to be a real one: not so in a bag, or under simulated time."""


@dataclass(frozen=True)
class RecordedFrame:
    """One frame, not yet decoded, so that a broken one does not end the recording."""

    stamp: int
    arrival: int
    decode: Callable[[], Pixels]
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    detections: tuple[Detection, ...] = ()
    frame_id: str = ""
    from_camera: bool = False
    """As in a bag. Equal pictures in a video or a folder are no sign of a frozen one."""
