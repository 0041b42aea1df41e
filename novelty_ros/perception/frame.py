"""What perception is given."""

from dataclasses import dataclass, field

from novelty_ros.perception.geometry.viewpoint import Viewpoint
from novelty_ros.scene import Detection, Pixels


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
