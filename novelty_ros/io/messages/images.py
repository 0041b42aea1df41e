"""The messages that carry a JPEG."""

from novelty_ros.io.messages import Fields, stamp_fields
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.embeddings import Announcement
from novelty_ros.viz.images import shrink_to_fit, to_jpeg

LONGEST_SIDE = 1280


def thumbnail_fields(jpeg: bytes) -> Fields:
    return {"format": "jpeg", "data": jpeg}


def compressed_fields(image: Pixels, header: Fields) -> Fields:
    """Small enough for Wi-Fi, and with the format as image_transport writes it."""
    data = to_jpeg(shrink_to_fit(image, LONGEST_SIDE))
    return {"header": header, "format": "rgb8; jpeg compressed bgr8", "data": data}


def unknown_fields(announcement: Announcement, stamp: int, camera: str) -> Fields:
    return {
        "stamp": stamp_fields(stamp),
        "camera": camera,
        "group": announcement.group,
        "id": announcement.id,
        "thumbnail": thumbnail_fields(announcement.view.jpeg),
    }
