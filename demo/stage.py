"""Drive the nodes as an operator would, narrate it, and record their overlay as a video."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from demo.camera import Camera, Shot
from demo.rig import Rig
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.io.decoding import decode_message
from novelty_ros.io.messages.scenes import read_scene, read_verdicts
from novelty_ros.io.video_writer import VideoWriter
from novelty_ros.ros import topics
from novelty_ros.srv import Check
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.scene import Scene, SceneObject
from novelty_ros.types.time import read_stamp
from novelty_ros.types.verdict import RuleState, Verdict

VIDEO_FPS = 10
READING_TIME_S = 2.0
"""How long a result stays in the video before the story goes on."""
MIN_READING_OVERLAYS = 10
"""The least number of overlay images in that time. The first ones may be from before the result."""
PATIENCE_S = 300.0
"""The longest wait for the networks. It must allow for several searches on a busy processor."""


class Inspection(NamedTuple):
    """A fully examined scene, and the verdict of the story's one rule on it."""

    scene: Scene
    verdict: Verdict


class StateChange(NamedTuple):
    """The first verdict on `novelty/verdicts` with a new state."""

    received: float
    """The time on the monotonic clock."""
    verdict: Verdict


class Stage:
    """The actions that a story is made of. Each waits for an event, and the camera keeps going."""

    def __init__(self, rig: Rig, first: Pixels, video: Path) -> None:
        """Start the camera on the picture `first`. The monitor must have exactly one rule."""
        self.changes: list[StateChange] = []
        """Every change of the rule's state so far."""
        self._rig, self._started, self._caption = rig, time.monotonic(), ""
        self._overlays = 0
        self._checker = rig.node.create_client(*topics.CHECK)
        self._scenes = rig.listen(topics.SCENE, keep=1)
        video.parent.mkdir(exist_ok=True)
        self._video = VideoWriter(video, VIDEO_FPS)
        for topic, callback in (topics.OVERLAY, self._film), (topics.VERDICTS, self._follow):
            rig.node.create_subscription(topic.type, topic.name, callback, topic.qos)
        self._camera = Camera(rig, first)

    def close(self) -> None:
        """Stop the camera, and finish the video."""
        self._camera.close()
        self._video.close()

    def narrate(self, sentence: str) -> float:
        """Print a sentence, and make it the video's caption. Return the monotonic clock's time."""
        self._caption, now = printable(sentence), time.monotonic()
        print(f"{now - self._started:5.1f} s  {self._caption}", flush=True)
        return now

    def note(self, detail: str) -> None:
        """Print a detail, indented under the latest sentence."""
        print(f"{'':11}{printable(detail)}", flush=True)

    def pause(self) -> None:
        """Give the viewer time to read. A busy machine gets longer, so that the video shows it."""
        enough = self._overlays + MIN_READING_OVERLAYS
        self._rig.spin(READING_TIME_S)
        self._rig.until(lambda: self._overlays >= enough, "the overlay")

    def teach(self, label: str, found: SceneObject) -> None:
        """Teach an object by its id, and wait until perception has the new model."""
        reply = self._rig.teach(label, id=found.id)
        if not reply.success:
            raise NoveltyError(f"the learner refused: {reply.message}")
        self.note(f"novelty/teach: {reply.message}")
        self._rig.until(lambda: label in self._scenes[-1].taught, "the lesson to reach perception")

    def play(self, clip: Iterable[Shot], meanwhile: Callable[[], None] = lambda: None) -> None:
        """Play a clip to its end, calling `meanwhile` often. The camera stays on its last frame."""

        def has_ended() -> bool:
            meanwhile()
            return self._camera.is_still()

        self._camera.play(clip)
        self._rig.until(has_ended, "the end of the footage", timeout=float("inf"))

    def inspect(self) -> Inspection:
        """Call `novelty/check` once, which replies when all that is in view has been examined."""
        # Older frames may still be on their way to perception, and must not be the ones judged.
        self._scene_since(self._rig.header().stamp)
        reply = self._rig.call(self._checker, Check.Request(timeout=PATIENCE_S), PATIENCE_S)
        if not reply.success:
            raise NoveltyError(f"novelty/check failed: {reply.message}")
        (verdict,) = read_verdicts(reply)
        return Inspection(self._scene_since(reply.verdicts[0].stamp), verdict)

    def published(self, state: RuleState) -> StateChange:
        """Wait until `novelty/verdicts` has this state, and return the verdict that began it."""
        self._rig.until(
            lambda: self.changes and self.changes[-1].verdict.state is state,
            f"novelty/verdicts to say {state.value}",
            PATIENCE_S,
        )
        return self.changes[-1]

    def _scene_since(self, stamp: Any) -> Scene:
        self._rig.until(
            lambda: self._scenes and read_stamp(self._scenes[-1].header.stamp) >= read_stamp(stamp),
            "a scene",
            PATIENCE_S,
        )
        return read_scene(self._scenes[-1])

    def _follow(self, message: Any) -> None:
        for verdict in read_verdicts(message):
            if not self.changes or self.changes[-1].verdict.state is not verdict.state:
                self.changes.append(StateChange(time.monotonic(), verdict))

    def _film(self, overlay: Any) -> None:
        self._overlays += 1
        seconds = time.monotonic() - self._started
        self._video.add(seconds, lambda: decode_message(overlay), self._caption)
