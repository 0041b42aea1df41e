"""Open a recording of any kind, by choosing the reader for its path."""

from pathlib import Path

from novelty_ros.config.settings import DEFAULT_FIXED_FRAME
from novelty_ros.errors import NoveltyError
from novelty_ros.io.bags.frames import open_bag
from novelty_ros.io.bags.reader import is_bag
from novelty_ros.io.bags.topic_selection import Topics
from novelty_ros.io.folder_reader import open_folder
from novelty_ros.io.recording import Recording, check_fps
from novelty_ros.io.video_reader import open_video


def open_recording(
    path: Path,
    topics: Topics | None = None,
    fps: float | None = None,
    fixed_frame: str = DEFAULT_FIXED_FRAME,
) -> Recording:
    """Open a bag, a folder of frames or a video.

    `topics` and `fixed_frame` apply only to a bag, and `fps` only to a folder or a video.
    """
    if not path.exists():
        raise NoveltyError(f"{path} does not exist")
    if is_bag(path):
        if fps is not None:
            raise NoveltyError(f"{path} is a bag, which has its own stamps; leave out --fps")
        return open_bag(path, topics or Topics(), fixed_frame)
    if topics and topics != Topics():
        raise NoveltyError(
            f"{path} is not a bag, and has no topics; leave out --topic, --depth and --camera-info"
        )
    check_fps(fps)
    return open_folder(path, fps) if path.is_dir() else open_video(path, fps)
