"""Run the demo, as `python -m demo [SOURCE]`."""

import os
import shlex
import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from demo.own_footage import OwnFootage
from demo.rig import Rig
from demo.stage import Stage
from demo.sweets import Sweets
from novelty_ros.errors import NoveltyError
from novelty_ros.io.bags.topic_selection import Topics
from novelty_ros.io.inputs import open_recording

VIDEO = Path("out/demo.webm")
FIRST_START_TIMEOUT_S = 600
"""The time to wait for perception, which may have to download its weights."""
ENDING = """
The annotated video is {video}

To teach objects and make rules yourself, start the panel, and open the address that it prints:

    .venv/bin/novelty serve {arguments}

Use `serve 0` for a webcam. On a robot, add `panel:=true` to the `ros2 launch` line."""


def run(source: str | None) -> None:
    """Run the demo on a recording or a webcam's number, or tell the standard story if None."""
    story: Sweets | OwnFootage
    topic = os.environ.get("TOPIC")
    if source:
        path = Path(f"/dev/video{source}" if source.isdecimal() else source).expanduser()
        story = OwnFootage(open_recording(path, Topics(topic)).frames)
        serve_arguments = [str(path), *(["--topic", topic] if topic else [])]
    else:
        story, serve_arguments = Sweets(), [".cache/footage/cup.mp4"]

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="novelty-demo-")))
        rig = stack.enter_context(closing(Rig(folder)))
        _start_nodes(rig, story)
        story.tell(stack.enter_context(closing(Stage(rig, story.first_picture, VIDEO))))
    print(ENDING.format(video=VIDEO, arguments=shlex.join(serve_arguments)))


def _start_nodes(rig: Rig, story: Sweets | OwnFootage) -> None:
    print("Starting perception, the learner and the monitor.", flush=True)
    rig.start("perception", **story.perception_parameters)
    rig.start("learner")
    rig.start("monitor", rules=str(story.rules))
    rig.until(
        lambda: rig.log("perception").count("novelty_perception]"),
        "perception",
        FIRST_START_TIMEOUT_S,
    )
    if "[ERROR]" in rig.log("perception"):
        raise NoveltyError(rig.log("perception"))
    rig.until(rig.teacher.service_is_ready, "the learner")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run(sys.argv[1] if len(sys.argv) > 1 else None)
    except NoveltyError as error:
        sys.exit(f"The demo failed: {error}")
    except KeyboardInterrupt:
        sys.exit("The demo was stopped.")
