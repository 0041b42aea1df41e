"""Play footage to the nodes in real time, narrate it, and record their overlay as a video."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mode

from demo.rig import Rig
from novelty_ros.detection.selection import prominence
from novelty_ros.errors import BrokenFrameError, NoveltyError, printable
from novelty_ros.io.decoding import decode_message
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.io.messages.scenes import read_scene, read_verdicts
from novelty_ros.io.video_writer import VideoWriter
from novelty_ros.ros import topics
from novelty_ros.srv import Teach
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.labels import BACKGROUND
from novelty_ros.types.scene import Scene, SceneObject
from novelty_ros.types.time import SECOND, read_stamp
from novelty_ros.types.verdict import Verdict

VIDEO_FPS = 10


class Stage:
    """The actions that a demo story is made of: play, teach and narrate."""

    def __init__(self, rig: Rig, video: Path) -> None:
        self.ended = False
        """Whether the last `play` ran out of footage."""
        self._rig = rig
        video.parent.mkdir(exist_ok=True)
        self._video = VideoWriter(video, VIDEO_FPS)
        self._played_s = 0.0
        self._caption = ""
        self._scenes = rig.listen(topics.SCENE)
        self._verdicts = rig.listen(topics.VERDICTS)
        self._overlay = rig.listen(topics.OVERLAY, keep=1)

    def close(self) -> None:
        """Finish the video."""
        self._video.close()

    def narrate(self, sentence: str) -> None:
        """Print a sentence, and use it as the video's caption from now on."""
        self._caption = printable(sentence)
        print(f"{self._played_s:5.1f} s  {self._caption}", flush=True)

    def note(self, detail: str) -> None:
        """Print a detail, indented under the latest sentence."""
        print(f"{'':11}{printable(detail)}", flush=True)

    def wait_for_nodes(self, first: Pixels) -> None:
        """Publish one picture repeatedly until all three nodes respond."""

        def answered() -> bool:
            self._rig.show(first)
            self._rig.spin(0.2)
            judged = any(v.camera for message in self._verdicts for v in message.verdicts)
            learning = self._rig.node.count_subscribers(views)
            return bool(judged and learning and self._scenes and self._overlay)

        views = self._rig.node.resolve_topic_name(topics.VIEWS.name)
        self._rig.until(answered, "a first scene and verdict")
        for _ in range(5):  # Perception discovers the learner a little later than this process.
            answered()

    def subject(self, scene: Scene) -> SceneObject | None:
        """Return the most prominent object, which is the one that a person would point at."""
        whole = Box(0, 0, self._overlay[-1].width, self._overlay[-1].height)
        return max(scene.objects, key=lambda found: prominence(found.box, whole), default=None)

    def teach(self, label: str) -> None:
        """Teach the most prominent object of the last second or so, by its id."""
        subjects = [
            found.id for s in list(self._scenes)[-30:] if (found := self.subject(read_scene(s)))
        ]
        if not subjects:
            raise NoveltyError("no object was found to teach; open with one in plain view")
        self.narrate(f'One service call: #{mode(subjects)} is a "{label}".')
        self._report(self._rig.teach(label, id=mode(subjects)))

    def teach_background(self) -> None:
        """Teach all the objects in view that are not known as background."""
        self.narrate("One service call: all the rest is background.")
        self._report(self._rig.teach(BACKGROUND, everything=True))

    def cut_to(self, frames: Iterator[RecordedFrame]) -> None:
        """Play other footage until perception has examined a frame of it."""
        cut, self.ended = read_stamp(self._rig.header().stamp), False
        while not self.ended:
            scenes, _ = self.play(frames, 0.25)
            if any((found.examined or 0) >= cut for scene in scenes for found in scene.objects):
                return

    def play(
        self, frames: Iterator[RecordedFrame], seconds: float, pace: float = 1.0
    ) -> tuple[list[Scene], list[Verdict]]:
        """Play `seconds` of footage, or to its end, and return the resulting scenes and verdicts.

        `pace` is the playing speed, where 1 is real time.
        """
        self._scenes.clear()
        self._verdicts.clear()
        start, began = read_stamp(self._rig.header().stamp), time.monotonic()
        elapsed, before = 0.0, None
        for recorded in frames:
            # Wait at most a second for a gap in the recording, and not at all for a jump back.
            step = (
                0.0
                if before is None
                else min(max((recorded.arrival - before) / SECOND, 0), 1) / pace
            )
            elapsed, before = elapsed + step, recorded.arrival
            self._played_s += step
            self._rig.spin(began + elapsed - time.monotonic())
            try:
                self._rig.show(recorded.decode())
            except BrokenFrameError as error:
                self.note(f"skipped a broken frame: {error}")
            self._video.add(
                self._played_s, lambda: decode_message(self._overlay[-1]), self._caption
            )
            if elapsed >= seconds:
                break
        self.ended = elapsed < seconds
        scenes = [s for s in map(read_scene, self._scenes) if s.stamp >= start]
        judged = [m for m in self._verdicts if read_stamp(m.header.stamp) >= start]
        return scenes, [verdict for message in judged for verdict in read_verdicts(message)]

    def _report(self, reply: Teach.Response) -> None:
        if not reply.success:
            raise NoveltyError(f"the learner refused: {reply.message}")
        self.note(f"novelty/teach: {reply.message}")
