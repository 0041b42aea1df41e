"""Run by the system's Python: Debian's cv_bridge decodes each Image in a JSON list to rgb8."""

import base64
import json
import sys

from cv_bridge import CvBridge
from sensor_msgs.msg import Image

for fields in json.load(sys.stdin):
    message = Image(**fields | {"data": base64.b64decode(fields["data"])})
    print(base64.b64encode(CvBridge().imgmsg_to_cv2(message, "rgb8").tobytes()).decode())
