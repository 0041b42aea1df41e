"""The demo's footage as a bag: the flask, then the box, then the flask again."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from rosbags.rosbag2 import StoragePlugin, Writer

from novelty_ros.io.bags.typestore import ros2_types
from novelty_ros.io.inputs import open_recording
from novelty_ros.io.messages import header_fields
from novelty_ros.io.messages.images import compressed_fields
from novelty_ros.replay.output_bag import filled
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.time import SECOND

TOPIC, KIND = "/camera/image_raw/compressed", "sensor_msgs/msg/CompressedImage"
START = 1_700_000_000 * SECOND
ACTS = [("cup.mp4", 0, 4), ("box.mp4", 0, 3), ("cup.mp4", 4, 7)]
"""Each a clip, and from and to which of its seconds."""


def write_story_bag(path: Path, footage: Path, fps: int, times: int = 1) -> None:
    """It lasts ten seconds, `times` over."""
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        camera, numbers = bag.add_connection(TOPIC, KIND, typestore=ros2_types()), count()
        for clip, start, end in ACTS * times:
            for image in _resampled(footage / clip, start, end, fps):
                stamp = START + next(numbers) * SECOND // fps
                message = filled(KIND, compressed_fields(image, header_fields(stamp, "camera")))
                bag.write(camera, stamp, ros2_types().serialize_cdr(message, KIND))


def _resampled(clip: Path, start: int, end: int, fps: int) -> Iterator[Pixels]:
    frames = open_recording(clip).frames
    recorded = next(frames)
    for number in range(start * fps, end * fps):
        while recorded.stamp < number * SECOND // fps:
            recorded = next(frames)
        yield recorded.decode()
