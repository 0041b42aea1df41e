"""Write a bag for the tests and the benchmarks: the flask, the box, and the flask again."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from rosbags.rosbag2 import StoragePlugin, Writer

from novelty_ros.io.bags.typestore import ros2_types
from novelty_ros.io.inputs import open_recording
from novelty_ros.io.messages import header_fields
from novelty_ros.io.messages.images import compressed_fields
from novelty_ros.replay.output_bag import build_bag_message
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.time import SECOND

TOPIC, MESSAGE_TYPE = "/camera/image_raw/compressed", "sensor_msgs/msg/CompressedImage"
START = 1_700_000_000 * SECOND
SEGMENTS = [("cup.mp4", 0, 4), ("box.mp4", 0, 3), ("cup.mp4", 4, 7)]
"""The parts of the bag, each as a clip with its start and end in seconds."""


def write_story_bag(path: Path, footage: Path, fps: int, times: int = 1) -> None:
    """Write a bag with the ten seconds of the story, repeated `times` times."""
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        camera, numbers = bag.add_connection(TOPIC, MESSAGE_TYPE, typestore=ros2_types()), count()
        for clip, start, end in SEGMENTS * times:
            for image in _resampled(footage / clip, start, end, fps):
                stamp = START + next(numbers) * SECOND // fps
                message = build_bag_message(
                    MESSAGE_TYPE, compressed_fields(image, header_fields(stamp, "camera"))
                )
                bag.write(camera, stamp, ros2_types().serialize_cdr(message, MESSAGE_TYPE))


def _resampled(clip: Path, start: int, end: int, fps: int) -> Iterator[Pixels]:
    frames = open_recording(clip).frames
    recorded = next(frames)
    for number in range(start * fps, end * fps):
        while recorded.stamp < number * SECOND // fps:
            recorded = next(frames)
        yield recorded.decode()
