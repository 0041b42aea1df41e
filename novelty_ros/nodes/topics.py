"""The topics and the service, each with its type and quality of service, for both of its ends."""

from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray, Detection3DArray

import novelty_ros.msg as msg


class Topic(NamedTuple):
    type: Any
    name: str
    qos: QoSProfile


# All are reliable, which suits reliable and best-effort subscribers alike.
DETECTIONS = Topic(Detection2DArray, "novelty/detections", QoSProfile(depth=10))
DETECTIONS_3D = Topic(Detection3DArray, "novelty/detections_3d", QoSProfile(depth=10))
SCENE = Topic(msg.Scene, "novelty/scene", QoSProfile(depth=10))
OVERLAY = Topic(Image, "novelty/overlay", QoSProfile(depth=1))
VERDICTS = Topic(msg.Verdicts, "novelty/verdicts", QoSProfile(depth=10))
VIEWS = Topic(msg.Sighting, "novelty/views", QoSProfile(depth=30))
MODEL = Topic(
    msg.Model, "novelty/model", QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
)
TF = Topic(TFMessage, "/tf", QoSProfile(depth=100))
TF_STATIC = Topic(
    TFMessage, "/tf_static", QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
)
TEACH = "novelty/teach"
