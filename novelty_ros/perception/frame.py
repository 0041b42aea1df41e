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
