"""Build rclpy messages from the fields that `io/messages` produces."""

from array import array
from functools import cache
from importlib import import_module
from typing import Any

from builtin_interfaces.msg import Time
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from novelty_ros.io.messages import Fields, stamp_fields
from novelty_ros.types.arrays import Pixels


def build(message_type: Any, fields: Fields) -> Any:
    """Return a message of the given type. Nested messages are built recursively."""
    nested = _nested_types(message_type)
    return message_type(**{name: _value(nested.get(name), value) for name, value in fields.items()})


def send(publisher: Any, fields: Fields) -> None:
    """Build a message of the publisher's type, and publish it."""
    publisher.publish(build(publisher.msg_type, fields))


def stamp_message(stamp: int) -> Time:
    """Convert nanoseconds to a builtin_interfaces/Time."""
    return Time(**stamp_fields(stamp))


def image_message(image: Pixels, header: Header) -> Image:
    """Convert RGB pixels to a sensor_msgs/Image."""
    height, width = image.shape[:2]
    data = array("B", image.tobytes())
    return Image(
        header=header, height=height, width=width, encoding="rgb8", step=3 * width, data=data
    )


def _value(message_type: Any, value: Any) -> Any:
    if message_type is None:
        # rclpy accepts an array at once, but checks any other sequence element by element.
        return array("B", value) if isinstance(value, bytes) else value
    return (
        build(message_type, value)
        if isinstance(value, dict)
        else [build(message_type, v) for v in value]
    )


@cache
def _nested_types(message_type: Any) -> dict[str, Any]:
    """Return the class of each field that holds messages. Its type reads a/B or sequence<a/B>."""
    types = {}
    for field, type_name in message_type.get_fields_and_field_types().items():
        package, slash, name = type_name.removeprefix("sequence<").removesuffix(">").partition("/")
        if slash:
            types[field] = getattr(import_module(f"{package}.msg"), name)
    return types
