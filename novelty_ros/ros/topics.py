"""The name, type and quality of service of each topic and service, shared by both of its ends."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CompressedImage, Image, PointCloud2
from std_msgs.msg import Bool
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

import novelty_ros.msg as msg
import novelty_ros.srv as srv
from novelty_ros.config.tuning.outputs import OutputsTuning


class Topic(NamedTuple):
    """A topic, with its fields in the order of the arguments of `create_publisher`."""

    type: Any
    name: str
    qos: QoSProfile

    def of(self, camera: str) -> "Topic":
        """Return the topic for one camera, under `novelty/CAMERA`, unless the name is empty."""
        return self._replace(name=self.name.replace("/", f"/{camera}/", 1)) if camera else self

    def under(self, namespace: str) -> "Topic":
        """Return the topic in another namespace. An empty namespace changes nothing."""
        return self._replace(name=f"{namespace.rstrip('/')}/{self.name}") if namespace else self


class Service(NamedTuple):
    """A service, with its fields in the order of the arguments of `create_client`."""

    type: Any
    name: str


LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# The deadline lets a subscriber ask DDS to tell it when the monitor has died.
LATCHED_HEARTBEAT = QoSProfile(
    depth=1,
    durability=DurabilityPolicy.TRANSIENT_LOCAL,
    deadline=Duration(seconds=OutputsTuning().valid_for_s),
)

# All topics are reliable, because both reliable and best-effort subscribers can receive those.
DETECTIONS = Topic(Detection2DArray, "novelty/detections", QoSProfile(depth=10))
DETECTIONS_3D = Topic(Detection3DArray, "novelty/detections_3d", QoSProfile(depth=10))
FLAWS = Topic(Detection2DArray, "novelty/flaws", QoSProfile(depth=10))
SCENE = Topic(msg.Scene, "novelty/scene", QoSProfile(depth=10))
OVERLAY = Topic(Image, "novelty/overlay", QoSProfile(depth=1))
COMPRESSED_OVERLAY = Topic(CompressedImage, "novelty/overlay/compressed", QoSProfile(depth=1))
MARKERS = Topic(MarkerArray, "novelty/markers", QoSProfile(depth=1))
INSTANCES = Topic(Image, "novelty/instances", QoSProfile(depth=1))
POINTS = Topic(PointCloud2, "novelty/points", QoSProfile(depth=1))
VERDICTS = Topic(msg.Verdicts, "novelty/verdicts", QoSProfile(depth=10))
EVENTS = Topic(msg.Verdict, "novelty/events", QoSProfile(depth=1000))
ALL_OK = Topic(Bool, "novelty/ok", LATCHED_HEARTBEAT)
VIEWS = Topic(msg.Sighting, "novelty/views", QoSProfile(depth=30))
COMMITTEES = Topic(msg.Sighting, "novelty/committees", QoSProfile(depth=10))
QUERIES = Topic(msg.Query, "novelty/queries", QoSProfile(depth=30))
ANSWERS = Topic(msg.Answer, "novelty/answers", QoSProfile(depth=30))
MODEL = Topic(msg.Model, "novelty/model", LATCHED)
UNKNOWNS = Topic(msg.Unknown, "novelty/unknowns", QoSProfile(depth=300))
CONTACT_SHEET = Topic(Image, "novelty/contact_sheet", LATCHED)
TF = Topic(TFMessage, "/tf", QoSProfile(depth=100))
TF_STATIC = Topic(
    TFMessage, "/tf_static", QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
)

TEACH = Service(srv.Teach, "novelty/teach")
UNDO = Service(srv.Undo, "novelty/undo")
FORGET = Service(srv.Forget, "novelty/forget")
RENAME = Service(srv.Rename, "novelty/rename")
LIST = Service(srv.List, "novelty/list")
CLASSIFY = Service(srv.Classify, "novelty/classify")
CHECK = Service(srv.Check, "novelty/check")
RESET_COUNTS = Service(srv.ResetCounts, "novelty/reset_counts")
CHECK_TRIGGER = Service(Trigger, "novelty/check_trigger")
FRAME = Service(srv.Frame, "novelty/frame")


def flag(name: str) -> Topic:
    """Return the topic of one of `Status.flags`, such as `rules/kit/ok`."""
    return ALL_OK._replace(name=f"novelty/{name}")


def frame_service(camera: str, hub: str = "") -> Service:
    """Return a camera's frame service. A camera that is named after its topic is the only one."""
    name = FRAME.name if camera.startswith("/") else f"novelty/{camera}/frame"
    return FRAME._replace(name=f"{hub.rstrip('/')}/{name}" if hub else name)


def published_by_nodes(names: Iterable[str], namespace: str) -> list[str]:
    """Return those of the full topic names that nodes in `namespace` publish, for any camera."""
    ours = [topic.name for topic in globals().values() if isinstance(topic, Topic)]
    endings = "|".join(name.removeprefix("novelty/") for name in ours if name[0] != "/")
    prefix = re.escape(f"/{namespace.strip('/')}".rstrip("/"))
    return [name for name in names if re.fullmatch(f"{prefix}/novelty/(.+/)?({endings})", name)]
