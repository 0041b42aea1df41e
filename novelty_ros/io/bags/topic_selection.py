"""Which of a bag's topics to replay, where the user has not said."""

from collections.abc import Collection
from dataclasses import dataclass

from novelty_ros.errors import NoveltyError
from novelty_ros.geometry.camera_model import info_topic
from novelty_ros.io.bags.reader import Bag
from novelty_ros.io.bags.typestore import DETECTIONS, PICTURES
from novelty_ros.io.decoding import is_depth

ANY = "*"
"""For the one topic of detections that the bag has."""


@dataclass(frozen=True)
class Topics:
    image: str | None = None
    depth: str | None = None
    camera_info: str | None = None
    detections: str | None = None


def choose(bag: Bag, asked: Topics) -> Topics:
    pictures, samples = _of_type(bag, PICTURES), bag.samples
    depths = [name for name in pictures if name in samples and is_depth(samples[name])]
    if asked.image:
        image = _named(bag, asked.image, pictures, "images")
    else:
        cameras = _inputs([name for name in pictures if name not in depths]) or _inputs(depths)
        image = _only(bag, cameras, "camera", "--topic")

    if asked.depth:
        depths = [_named(bag, asked.depth, pictures, "images")]
    elif image in depths:
        depths = [image]
    elif len(depths) > 1 and image in samples:
        depths = [n for n in depths if samples[n].header.frame_id == samples[image].header.frame_id]

    info, detections = info_topic(image), None
    if asked.camera_info:
        infos = _of_type(bag, {"sensor_msgs/msg/CameraInfo"})
        info = _named(bag, asked.camera_info, infos, "CameraInfo")
    if asked.detections == ANY:
        detections = _only(bag, _inputs(_of_type(bag, {DETECTIONS})), "detections", "--detections")
    elif asked.detections:
        detections = _named(bag, asked.detections, _of_type(bag, {DETECTIONS}), "detections")
    return Topics(image, min(depths, default=None), info, detections)


def _of_type(bag: Bag, types: Collection[str]) -> list[str]:
    return sorted({channel.topic for channel in bag.counts if channel.type in types})


def _inputs(topics: list[str]) -> list[str]:
    """`ros2 bag record -a` also takes in our own outputs, and each camera a second time."""
    return [
        topic
        for topic in topics
        if "novelty" not in topic.split("/") and topic.rpartition("/")[0] not in topics
    ]


def _named(bag: Bag, name: str, topics: list[str], what: str) -> str:
    by_name = {topic.strip("/"): topic for topic in topics}
    if found := by_name.get(name.strip("/")) or by_name.get(f"{name.strip('/')}/compressed"):
        return found
    others = f"there are some on {', '.join(topics)}" if topics else "nor on any other topic"
    raise NoveltyError(f"{bag.path} has no {what} on {name}; {others}")


def _only(bag: Bag, topics: list[str], what: str, option: str) -> str:
    if len(topics) == 1:
        return topics[0]
    if topics:
        raise NoveltyError(
            f"{bag.path} has several {what} topics; choose one with {option}: {', '.join(topics)}"
        )
    every = sorted({channel.topic for channel in bag.counts})
    raise NoveltyError(f"{bag.path} has no {what} topic, only {', '.join(every[:20])}")
