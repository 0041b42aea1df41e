"""rclpy's messages, from fields."""

from array import array
from functools import cache
from importlib import import_module
from typing import Any

from builtin_interfaces.msg import Time
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from novelty_ros.io.messages import Fields, stamp_fields
from novelty_ros.types.arrays import Pixels


def build(kind: Any, fields: Fields) -> Any:
    inner = _inner_kinds(kind)
    return kind(**{name: _value(inner.get(name), value) for name, value in fields.items()})


def send(publisher: Any, fields: Fields) -> None:
    publisher.publish(build(publisher.msg_type, fields))


def stamp_message(stamp: int) -> Time:
    return Time(**stamp_fields(stamp))


def image_message(image: Pixels, header: Header) -> Image:
    height, width = image.shape[:2]
    data = array("B", image.tobytes())
    return Image(
        header=header, height=height, width=width, encoding="rgb8", step=3 * width, data=data
    )


def _value(kind: Any, value: Any) -> Any:
    if kind is None:
        # rclpy takes an array as it is. Anything else it checks element by element.
        return array("B", value) if isinstance(value, bytes) else value
    return build(kind, value) if isinstance(value, dict) else [build(kind, v) for v in value]


@cache
def _inner_kinds(kind: Any) -> dict[str, Any]:
    """Of the fields that hold messages. Their types read a/B, or sequence<a/B>."""
    kinds = {}
    for field, written in kind.get_fields_and_field_types().items():
        package, slash, name = written.removeprefix("sequence<").removesuffix(">").partition("/")
        if slash:
            kinds[field] = getattr(import_module(f"{package}.msg"), name)
    return kinds
