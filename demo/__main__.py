"""Run the demo, as `python -m demo [SOURCE]`."""

import os
import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from demo import stories
from demo.rig import Rig
from demo.stage import Stage
from novelty_ros.errors import NoveltyError
from novelty_ros.io.bags.topic_selection import Topics
from novelty_ros.io.inputs import open_recording

VIDEO = Path("out/demo.webm")
FIRST_START_TIMEOUT_S = 600
"""The time to wait for perception, which may have to download its weights."""


def run(source: str | None) -> None:
    """Run the demo on a recording or a webcam's number, or on the standard footage if None."""
    recording = None
    if source:
        path = Path(f"/dev/video{source}" if source.isdecimal() else source).expanduser()
        recording = open_recording(path, Topics(os.environ.get("TOPIC")))

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="novelty-demo-")))
        rig = stack.enter_context(closing(Rig(folder)))
        stage = stack.enter_context(closing(Stage(rig, VIDEO)))
        print("Starting perception, the learner and the monitor. A first run fetches 255 MB.")
        rig.start("perception")
        rig.start("learner")
        rig.start("monitor", rules=str(Path(__file__).with_name("rules.yaml")))
        rig.until(
            lambda: rig.log("perception").count("novelty_perception]"),
            "perception",
            FIRST_START_TIMEOUT_S,
        )
        if "[ERROR]" in rig.log("perception"):
            raise NoveltyError(rig.log("perception"))
        rig.plug_in_camera()
        if recording:
            stories.own_footage(stage, recording.frames)
        else:
            stories.flask_and_box(stage)
    print(f"The annotated video is {VIDEO}")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run(sys.argv[1] if len(sys.argv) > 1 else None)
    except NoveltyError as error:
        sys.exit(f"The demo failed: {error}")
    except KeyboardInterrupt:
        sys.exit("The demo was stopped.")
