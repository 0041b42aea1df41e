"""Open what a Playback names, and play it frame by frame."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from novelty_ros.cli.options import open_engine
from novelty_ros.cli.playback import ReplayConfig
from novelty_ros.cli.terminal import TERMINAL, say, with_progress
from novelty_ros.detection.zones import load_zones
from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.io.bags.reader import is_bag
from novelty_ros.io.bags.topic_selection import ANY, Topics
from novelty_ros.io.camera_file import with_camera_file
from novelty_ros.io.inputs import open_recording
from novelty_ros.io.mot import with_detections
from novelty_ros.io.recording import Recording
from novelty_ros.learning.learner import Learner
from novelty_ros.progress import SkippedItems
from novelty_ros.replay.scene_json import FrameResult
from novelty_ros.rules.rule import Rule
from novelty_ros.store.lessons import Store
from novelty_ros.store.opening import open_for_reading
from novelty_ros.types.scene import Regions
from novelty_ros.types.time import SECOND, MonotonicTime


class ReplaySession:
    def __init__(
        self,
        config: ReplayConfig,
        stack: ExitStack,
        rules: Sequence[Rule] = (),
        teach: bool = False,
    ) -> None:
        """The files come first, so that a mistake in one is told before the networks load.

        To `teach`, the learner gets a copy of the store, which lasts as long as the stack.
        """
        settings, monitoring = config.perception, config.monitor
        self._recording = _recording(config)
        self.skipped = SkippedItems(TERMINAL)
        camera = config.camera_name or _camera_name(settings.cameras, self._recording.camera)
        zones = load_zones(settings.zones, [camera, *settings.cameras])[camera]
        store = _store(config.store_path, stack, teach)
        engine = open_engine(settings, store)
        self.learner = Learner(store, config.learner)

        from novelty_ros.pipeline.camera import CameraPipeline
        from novelty_ros.pipeline.stream import Player

        pipeline = CameraPipeline(camera, settings, engine.backbone.space, count(1), zones)
        pipeline.model = self.learner.model
        self.player = Player(pipeline, engine, rules, config.learner, monitoring)

    def frames(
        self, wanted: Callable[[float], bool] = lambda _: False
    ) -> Iterator[tuple[float, FrameResult | None]]:
        """Each with the seconds since the first. A broken one is None.

        A frame is examined if it is due, or if its time is `wanted`.
        """
        recording, stopwatch, frames = self._recording, MonotonicTime(), 0
        items = with_progress(recording.frames, "Replaying", recording.length)
        for frames, recorded in enumerate(items, start=1):
            time = stopwatch.elapsed(recorded.arrival) / SECOND
            try:
                played = self.player.play(recorded, force=wanted(time))
            except BrokenFrameError as error:
                played = None
                self.skipped.add(f"frame {frames}: {error}")
            yield time, played
        for note in recording.notes:
            say(note)
        if frames == self.skipped.count:
            raise NoveltyError(f"{recording.camera} has no frame that could be used")


def _recording(config: ReplayConfig) -> Recording:
    source, boxes, settings = config.source, config.detections, config.perception
    in_bag = source.exists() and is_bag(source) and not (boxes and Path(boxes).is_file())
    topic = (boxes or ANY) if in_bag and settings.regions is Regions.DETECTIONS else None
    if settings.regions is Regions.DETECTIONS and not (boxes or topic):
        raise NoveltyError("--detections goes with --regions detections, and only with that")
    topics = Topics(config.topic, config.depth, config.camera_info, topic)
    recording = open_recording(source, topics, config.fps, settings.fixed_frame)
    if boxes and not topic:
        recording = with_detections(recording, Path(boxes), config.detected)
    return with_camera_file(recording, config.camera) if config.camera else recording


def _camera_name(names: Sequence[str], topic: str) -> str:
    """The nodes would call it by one of `names`, if there are any."""
    fitting = names if len(names) == 1 else [name for name in names if name in topic.split("/")]
    if names and len(fitting) != 1:
        raise NoveltyError(f"which camera is {topic}? Give --camera-name: {', '.join(names)}")
    return fitting[0] if fitting else topic


def _store(path: Path | None, stack: ExitStack, copy: bool) -> Store:
    if path and not copy:
        return stack.enter_context(open_for_reading(path, TERMINAL))
    scratch = Path(stack.enter_context(TemporaryDirectory(prefix="novelty-replay-")), "store.db")
    if path:
        with open_for_reading(path, TERMINAL) as original:
            original.copy_to(scratch)
    elif not copy:
        say("no --store was given, so nothing is known")
    return stack.enter_context(closing(Store(scratch)))
