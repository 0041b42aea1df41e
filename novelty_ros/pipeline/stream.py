"""Perception, teaching and monitoring in one thread, wired as the nodes are through topics."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from novelty_ros.config.tuning.pipeline import StreamTuning
from novelty_ros.errors import BrokenFrameError, NoveltyError, as_broken_frame
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.io.recording import Recording
from novelty_ros.models.steps import finish
from novelty_ros.pipeline.damage_watch import DamageWatch
from novelty_ros.pipeline.inline import InlineRunner
from novelty_ros.pipeline.inspecting import DamageInspector
from novelty_ros.pipeline.monitoring import MonitoringService
from novelty_ros.pipeline.self_training import CandidateSelector
from novelty_ros.pipeline.teaching import TeachingService
from novelty_ros.progress import Reporter, SkippedItems
from novelty_ros.store.lessons import Lesson
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.embeddings import Announcement, Sighting
from novelty_ros.types.scene import Scene
from novelty_ros.types.time import SECOND, MonotonicTime
from novelty_ros.types.verdict import Verdict
from novelty_ros.viz.overlay import draw_overlay


@dataclass(frozen=True, eq=False)
class FrameResult:
    """The scene of one frame, and what the rules say about it."""

    scene: Scene
    verdicts: list[Verdict]
    events: list[Verdict]
    """The verdicts with which a violation starts or ends."""
    unknowns: list[Announcement]
    """The groups of unknowns that were announced at this frame."""
    image: Pixels
    frame_id: str = ""
    arrival: int = 0
    """The frame's time on the receiver's clock, in nanoseconds."""
    path: Path | None = None
    """The picture's file, for a frame of a folder."""

    @cached_property
    def overlay(self) -> Pixels:
        """A copy of the image, with the objects and the violated rules drawn on it."""
        return draw_overlay(self.image, self.scene, self.verdicts)


class StreamProcessor:
    """Takes one camera's frames in order, and gives a scene and verdicts for each."""

    def __init__(
        self,
        runner: InlineRunner,
        teaching: TeachingService,
        monitoring: MonitoringService,
        reporter: Reporter = Reporter(),
        tuning: StreamTuning = StreamTuning(),
    ) -> None:
        self.runner, self.teaching, self.monitoring = runner, teaching, monitoring
        self.skipped = SkippedItems(reporter)
        self.sighting: Sighting | None = None
        """The views of the latest frame that the networks ran on."""
        self.self_taught: list[Lesson] = []
        self.shows_damage = False
        """Whether the objects are inspected for damage even if no rule needs that."""
        self.inspector = DamageInspector(runner.engine)
        self._watch = DamageWatch()
        self._reporter, self._tuning = reporter, tuning
        self._selector = CandidateSelector(runner.engine.backbone.space.radius, tuning.candidates)

    def process(self, frame: RecordedFrame, *, force: bool = False) -> FrameResult:
        """Perceive and judge a frame. With `force`, it is examined even if it shows nothing new.

        Raises BrokenFrameError if the frame has to be skipped.
        """
        self.runner.pipeline.model, now = self.teaching.model, frame.arrival
        scene, sighting, image = self.runner.process(frame, force=force)
        scene = self._inspected(scene, image, is_photo=frame.path is not None)
        self.sighting = sighting or self.sighting
        unknowns = self.teaching.observe(sighting, now) if sighting else []
        if self.teaching.learner.settings.self_training and not scene.blind:
            self._self_train(now)
        silence = self.monitoring.judge_silence(now)
        verdicts, events = self.monitoring.judge(scene, now)
        events = silence.events + events
        return FrameResult(
            scene, verdicts, events, unknowns, image, frame.frame_id, now, frame.path
        )

    def play(
        self, recording: Recording, force_at: Callable[[float], bool] = lambda _: False
    ) -> Iterator[tuple[float, FrameResult | None]]:
        """Yield each frame's seconds since the first, and its result. A broken frame has None.

        A frame is examined if it needs that, or if `force_at` is true for its time.
        """
        clock, count = MonotonicTime(), 0
        frames = self._reporter.progress(recording.frames, "Replaying", recording.length)
        for count, frame in enumerate(frames, start=1):
            seconds = clock.elapsed(frame.arrival) / SECOND
            try:
                result = self.process(frame, force=force_at(seconds))
            except BrokenFrameError as error:
                result = None
                self.skipped.add(f"frame {count}: {error}")
            yield seconds, result
        for note in recording.notes:
            self._reporter.say(note)
        if count == self.skipped.count:
            raise NoveltyError(f"{recording.camera} has no frame that could be used")

    def results(self, recording: Recording) -> Iterator[FrameResult]:
        """Yield the result of each frame that can be used.

        Many broken frames in a row raise NoveltyError. The caller would otherwise hear nothing
        more, and keep acting on the last verdicts.
        """
        broken_in_a_row = 0
        for _, result in self.play(recording):
            broken_in_a_row = 0 if result else broken_in_a_row + 1
            if result:
                yield result
            elif broken_in_a_row >= self._tuning.max_broken_in_a_row:
                raise NoveltyError(
                    f"{broken_in_a_row} frames in a row could not be used; {self.skipped.latest}"
                )

    def _inspected(self, scene: Scene, image: Pixels, *, is_photo: bool) -> Scene:
        if not (self.shows_damage or self.monitoring.needs_damage):
            self._watch.skip(scene)
            return scene
        self._watch.update(scene, image, self.runner.pipeline.model, is_photo=is_photo)
        while pending := self._watch.take_inspection(self.inspector):
            pending.complete(finish(pending.steps))
        return self._watch.scene()

    def _self_train(self, now: int) -> None:
        if not (self.sighting and (model := self.teaching.model)):
            return
        if candidate := self._selector.sample([self.sighting], model, now):
            (view,) = candidate.views.values()
            # As in the node, it is the next frame that reports a failing network.
            with suppress(BrokenFrameError), as_broken_frame():
                self.teaching.add_candidate(view, self.runner.engine.committee(view))
        self.self_taught += self.teaching.self_train_inline(now)
        self.teaching.calibrate()
