"""Select the topics of a bag to replay, where the user has not named them."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.io.bags.reader import Bag
from novelty_ros.io.bags.typestore import DETECTIONS_TYPE, IMAGE_TYPES
from novelty_ros.io.decoding import decode_depth, is_depth
from novelty_ros.io.decoding.video import header_of
from novelty_ros.io.topic_names import TRANSPORTS, base_topic, info_topic

ANY_TOPIC = "*"
"""As `Topics.detections`, this selects the bag's only topic of detections."""
NOT_DEPTH = r"conf(idence)?|disparity|amplitude|intensity|ir|infra(red)?|thermal|labels?|mask"
"""The words in the names of topics that have a depth encoding, but measure something else."""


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
        sources = {base_topic(name) for name in depths}
        others = [n for n in images if n not in depths and base_topic(n) not in sources - {n}]
        cameras = _input_topics(others) or _input_topics(depths)
        image = _only_topic(bag, _one_transport_each(bag, cameras), "camera", "--topic")
    if requested.depth:
        depth: str | None = _find_topic(bag, requested.depth, images, "images")
    else:
        depth = _select_depth(bag, image, [name for name in depths if _may_be_depth(name)])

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
    return Topics(image, depth, info, detections)


def _select_depth(bag: Bag, image: str, depths: list[str]) -> str | None:
    """Return the camera's depth topic, if it has one. Raises NoveltyError if several may be it."""
    if image in depths:
        return image
    depths = _one_transport_each(bag, [n for n in depths if base_topic(n) != base_topic(image)])
    if len(depths) > 1 and image in bag.first_images:
        frame_id = header_of(bag.first_images[image]).frame_id
        depths = [n for n in depths if header_of(bag.first_images[n]).frame_id == frame_id]
    named = [name for name in depths if "depth" in base_topic(name).lower()]
    return _only_topic(bag, named or depths, "depth", "--depth") if depths else None


def _may_be_depth(topic: str) -> bool:
    """Return False for a name such as /depth/confidence, and True for /thermal_rig/depth."""
    after_depth = base_topic(topic).lower().rpartition("depth")[2]
    return not any(re.fullmatch(NOT_DEPTH, word) for word in re.findall("[a-z]+", after_depth))


def _one_transport_each(bag: Bag, topics: list[str]) -> list[str]:
    """Keep the best of the topics that carry the same images, as `record -a` has them all."""
    best: dict[str, str] = {}
    for name in sorted(topics, key=lambda name: (_is_unusable(bag, name), _transport_rank(name))):
        best.setdefault(base_topic(name), name)
    return sorted(best.values())


def _transport_rank(topic: str) -> int:
    return -1 if base_topic(topic) == topic else TRANSPORTS.index(topic.rpartition("/")[2])


def _is_unusable(bag: Bag, topic: str) -> bool:
    """Return whether a topic starts with a bad message, as it does in the wrong transport."""
    if (message := bag.first_images.get(topic)) is None or not is_depth(message):
        return message is None or not len(message.data)
    with suppress(BrokenFrameError):
        decode_depth(message)
        return False
    return True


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
    """Return the topic called `name`, or else its best transport. `what` is for the error."""
    named = [topic for topic in topics if topic.strip("/") == name.strip("/")]
    transports = [topic for topic in topics if base_topic(topic).strip("/") == name.strip("/")]
    if found := named or _one_transport_each(bag, transports):
        return found[0]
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
