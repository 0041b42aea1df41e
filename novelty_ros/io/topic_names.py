"""ROS's conventions for the names of a camera's topics."""

TRANSPORTS = ("compressedDepth", "compressed", "ffmpeg", "foxglove")
"""The names that image_transport adds to an image topic, from the most exact to the least."""


def base_topic(image_topic: str) -> str:
    """Return an image topic without the name of its transport, such as /compressed."""
    base, _, last = image_topic.rpartition("/")
    return base if base and last in TRANSPORTS else image_topic


def info_topic(image_topic: str) -> str:
    """Return the CameraInfo topic, which by ROS's convention is beside the image topic."""
    namespace, slash, _ = base_topic(image_topic).rpartition("/")
    return f"{namespace}{slash}camera_info"
