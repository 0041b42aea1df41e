"""Frames from a bag, each with its depth, calibration, pose and detections."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from novelty_ros.errors import BrokenFrameError
from novelty_ros.geometry.tf_buffer import TfBuffer
from novelty_ros.io.bags import Record
from novelty_ros.io.bags.reader import Bag
from novelty_ros.io.bags.topic_selection import Topics, choose
from novelty_ros.io.bags.typestore import DETECTIONS, PICTURES, read_message
from novelty_ros.io.decoding import BitDepth, decode_message
from novelty_ros.io.exact_time_sync import ExactTimeSync
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.io.messages.vision import read_detections
from novelty_ros.io.recording import Recording
from novelty_ros.io.sensor_sync import PATIENCE, SensorSync
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.time import read_stamp

TRANSFORMS = {"tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"}
READABLE = {*PICTURES, *TRANSFORMS, DETECTIONS, "sensor_msgs/msg/CameraInfo"}


def open_bag(path: Path, asked: Topics, fixed_frame: str) -> Recording:
    bag = Bag(path)
    topics = choose(bag, asked)
    notes: list[str] = []
    assert topics.image is not None
    length = sum(count for channel, count in bag.counts.items() if channel.topic == topics.image)

    def frames() -> Iterator[RecordedFrame]:
        camera, played = _Camera(topics, bag, fixed_frame), 0
        for record in bag.records(camera.topics):
            for recorded in camera.hear(record):
                played += 1
                yield recorded
        yield from (last := list(camera.flush()))
        notes.extend(f"{path} replays only as far as it goes: {f}" for f in bag.faults.values())
        if topics.detections and (unpaired := camera.images - played - len(last)):
            notes.append(
                f"{unpaired} of {camera.images} images have no detections with their header stamp "
                f"on {topics.detections}, and were left out"
            )

    return Recording(topics.image, frames(), length, notes)


class _Camera:
    """What the perception node does with its subscriptions, on the bag's clock."""

    def __init__(self, topics: Topics, bag: Bag, fixed_frame: str) -> None:
        assert topics.image is not None
        self.images = self._now = 0
        self._bits = BitDepth()
        self._image_topic, transforms = topics.image, TfBuffer()
        self._assembly: SensorSync[RecordedFrame] = SensorSync(
            topics.image, transforms, fixed_frame
        )
        self._assembly.expects_depth = topics.depth is not None
        pairing = ExactTimeSync(self._add, has_detector=bool(topics.detections))
        self._receivers: list[tuple[str | None, Callable[[Any], None]]] = [
            (topics.depth, self._assembly.add_depth),
            (topics.camera_info, self._assembly.add_info),
            (topics.detections, pairing.add_boxes),
            (topics.image, pairing.add_image),
        ]
        for topic in sorted({c.topic for c in bag.counts if c.type in TRANSFORMS}):
            namespace, _, name = f"/{topic.lstrip('/')}".rpartition("/")
            ours = f"/{topics.image.lstrip('/')}".startswith(f"{namespace}/")
            if ours and name in ("tf", "tf_static"):
                self._receivers.append((topic, partial(transforms.add, static=name != "tf")))
        self.topics = {topic for topic, _ in self._receivers if topic}

    def hear(self, record: Record) -> Iterator[RecordedFrame]:
        """The shots that this record completes."""
        message = read_message(record) if record.channel.type in READABLE else None
        self._now, is_image = record.arrival, record.channel.topic == self._image_topic
        self.images += is_image
        if message:
            for topic, receive in self._receivers:
                if topic == record.channel.topic:
                    receive(message)
        elif is_image:
            yield from self.flush()
            yield RecordedFrame(self._now, self._now, _undecodable)
        yield from self._ready(self._now)

    def flush(self) -> Iterator[RecordedFrame]:
        return self._ready(self._now + PATIENCE)

    def _ready(self, now: int) -> Iterator[RecordedFrame]:
        return (
            replace(recorded, viewpoint=viewpoint)
            for recorded, viewpoint in self._assembly.ready(now)
        )

    def _add(self, image: Any, boxes: Any) -> None:
        recorded = RecordedFrame(
            read_stamp(image.header.stamp),
            self._now,
            partial(decode_message, image, self._bits),
            detections=read_detections(boxes) if boxes else (),
            frame_id=image.header.frame_id,
            from_camera=True,
        )
        self._assembly.add_image(recorded, image.header, self._now)


def _undecodable() -> Pixels:
    raise BrokenFrameError("the message is not a valid image message")
