"""The fields of the messages that carry a JPEG."""

from novelty_ros.io.messages import Fields, stamp_fields
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.embeddings import Announcement
from novelty_ros.viz.images import shrink_to_fit, to_jpeg

MAX_COMPRESSED_SIDE = 1280
"""A compressed image is shrunk to this many pixels, so that it is small enough for Wi-Fi."""


def thumbnail_fields(jpeg: bytes) -> Fields:
    """Return the fields of a sensor_msgs/CompressedImage that holds an existing JPEG."""
    return {"format": "jpeg", "data": jpeg}


def compressed_fields(image: Pixels, header: Fields) -> Fields:
    """Shrink and encode an image as a CompressedImage, with the `format` of image_transport."""
    data = to_jpeg(shrink_to_fit(image, MAX_COMPRESSED_SIDE))
    return {"header": header, "format": "rgb8; jpeg compressed bgr8", "data": data}


def unknown_fields(announcement: Announcement, stamp: int, camera: str) -> Fields:
    """Return the fields of a novelty_ros/Unknown."""
    return {
        "stamp": stamp_fields(stamp),
        "camera": camera,
        "group": announcement.group,
        "id": announcement.id,
        "thumbnail": thumbnail_fields(announcement.view.jpeg),
    }
