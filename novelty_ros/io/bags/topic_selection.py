"""Select the topics of a bag to replay, where the user has not named them."""

from collections.abc import Collection
from dataclasses import dataclass

from novelty_ros.errors import NoveltyError
from novelty_ros.geometry.camera_model import info_topic
from novelty_ros.io.bags.reader import Bag
from novelty_ros.io.bags.typestore import DETECTIONS_TYPE, IMAGE_TYPES
from novelty_ros.io.decoding import is_depth

ANY_TOPIC = "*"
"""As `Topics.detections`, this selects the bag's only topic of detections."""


@dataclass(frozen=True)
class Topics:
    """The names of one camera's topics in a bag.

    In a request, None means that the topic is selected automatically, except that detections are
    used only if they are requested.
    """

    image: str | None = None
    depth: str | None = None
    camera_info: str | None = None
    detections: str | None = None


def select_topics(bag: Bag, requested: Topics) -> Topics:
    """Return the topics to replay. Raises NoveltyError if one is missing or ambiguous."""
    images, first_images = _topics_of_type(bag, IMAGE_TYPES), bag.first_images
    depths = [name for name in images if name in first_images and is_depth(first_images[name])]
    if requested.image:
        image = _find_topic(bag, requested.image, images, "images")
    else:
        cameras = _input_topics([name for name in images if name not in depths]) or _input_topics(
            depths
        )
        image = _only_topic(bag, cameras, "camera", "--topic")

    if requested.depth:
        depths = [_find_topic(bag, requested.depth, images, "images")]
    elif image in depths:
        depths = [image]
    elif len(depths) > 1 and image in first_images:
        depths = [
            n
            for n in depths
            if first_images[n].header.frame_id == first_images[image].header.frame_id
        ]

    info, detections = info_topic(image), None
    if requested.camera_info:
        infos = _topics_of_type(bag, {"sensor_msgs/msg/CameraInfo"})
        info = _find_topic(bag, requested.camera_info, infos, "CameraInfo")
    if requested.detections == ANY_TOPIC:
        detections = _only_topic(
            bag,
            _input_topics(_topics_of_type(bag, {DETECTIONS_TYPE})),
            "detections",
            "--detections",
        )
    elif requested.detections:
        detections = _find_topic(
            bag, requested.detections, _topics_of_type(bag, {DETECTIONS_TYPE}), "detections"
        )
    return Topics(image, min(depths, default=None), info, detections)


def _topics_of_type(bag: Bag, types: Collection[str]) -> list[str]:
    return sorted({channel.topic for channel in bag.counts if channel.type in types})


def _input_topics(topics: list[str]) -> list[str]:
    """Drop this package's outputs and each camera's compressed copy, as `record -a` has both."""
    return [
        topic
        for topic in topics
        if "novelty" not in topic.split("/") and topic.rpartition("/")[0] not in topics
    ]


def _find_topic(bag: Bag, name: str, topics: list[str], what: str) -> str:
    """Return the topic called `name`, or else its compressed form. `what` is for the error."""
    by_name = {topic.strip("/"): topic for topic in topics}
    if found := by_name.get(name.strip("/")) or by_name.get(f"{name.strip('/')}/compressed"):
        return found
    others = f"there are some on {', '.join(topics)}" if topics else "nor on any other topic"
    raise NoveltyError(f"{bag.path} has no {what} on {name}; {others}")


def _only_topic(bag: Bag, topics: list[str], what: str, option: str) -> str:
    """Return the only topic of a list, or raise an error that lists the choices."""
    if len(topics) == 1:
        return topics[0]
    if topics:
        raise NoveltyError(
            f"{bag.path} has several {what} topics; choose one with {option}: {', '.join(topics)}"
        )
    all_topics = sorted({channel.topic for channel in bag.counts})
    raise NoveltyError(f"{bag.path} has no {what} topic, only {', '.join(all_topics[:20])}")
