"""The messages that carry a JPEG."""

from novelty_ros.drawing.sizing import to_jpeg, within
from novelty_ros.learning.unknowns import Announcement
from novelty_ros.scene import Pixels
from novelty_ros.wire import Fields, stamp_fields

LONGEST_SIDE = 1280


def thumbnail_fields(jpeg: bytes) -> Fields:
    return {"format": "jpeg", "data": jpeg}


def compressed_fields(image: Pixels, header: Fields) -> Fields:
    """Small enough for Wi-Fi, and with the format as image_transport writes it."""
    data = to_jpeg(within(image, LONGEST_SIDE))
    return {"header": header, "format": "rgb8; jpeg compressed bgr8", "data": data}


def unknown_fields(announcement: Announcement, stamp: int, camera: str) -> Fields:
    return {
        "stamp": stamp_fields(stamp),
        "camera": camera,
        "group": announcement.group,
        "id": announcement.id,
        "thumbnail": thumbnail_fields(announcement.view.jpeg),
    }
