"""Runs pictures and recordings through the product's pipeline, with its defaults."""

import sys
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.datasets.images import save_image
from benchmarks.suite import Run
from novelty_ros.config.settings import LearnerSettings, MonitorSettings, PerceptionSettings
from novelty_ros.detection.zones import Zone
from novelty_ros.io.datasets import labelled_pictures
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.inline import InlineRunner
from novelty_ros.pipeline.monitoring import MonitoringService
from novelty_ros.pipeline.photos import learn_photos
from novelty_ros.pipeline.stream import FrameResult, StreamProcessor
from novelty_ros.pipeline.teaching import TeachingService
from novelty_ros.progress import Reporter
from novelty_ros.replay.config import ReplayConfig
from novelty_ros.replay.session import ReplaySession
from novelty_ros.rules.rule import Rule, parse_rules
from novelty_ros.store.lessons import Store
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.scene import Regions, Scene
from novelty_ros.types.verdict import RuleState, Verdict

NOVELTY = [sys.executable, "-c", "from novelty_ros.cli import main; main()"]
"""The `novelty` command, from the same code that the benchmarks import."""
UNRELATED_FPS = 0.1
"""A frame rate so low that no track and no verdict carries over from one picture to the next."""


class Replayed(NamedTuple):
    """A frame's result without its image, so that a whole recording fits in memory."""

    scene: Scene
    verdicts: list[Verdict]
    events: list[Verdict]

    @classmethod
    def of(cls, result: FrameResult | None) -> "Replayed":
        """Keep these parts of a frame's result. A benchmark has no broken frames."""
        assert result is not None, "a frame of the benchmark's data could not be used"
        return cls(result.scene, result.verdicts, result.events)

    def is_violated(self, rule: int = 0) -> bool:
        """Return whether the rule with this index is violated."""
        return self.verdicts[rule].state is RuleState.VIOLATED


def learn_folder(run: Run, photos: Path, regions: Regions) -> Path:
    """Learn a folder with a subfolder for each label, as `novelty learn` does. Return the store."""
    store = run.new_folder() / "store.db"
    settings = PerceptionSettings(backbone=run.backbone, regions=regions)
    learn_photos(labelled_pictures(photos, Reporter()), store, settings, lambda: 0, Reporter())
    return store


def replay(
    run: Run, source: Path, rules: Sequence[dict[str, Any]] = (), **options: Any
) -> list[Replayed]:
    """Play a recording as `novelty replay` does. The options are fields of `ReplayConfig`."""
    config = ReplayConfig(source, backbone=run.backbone, **options)
    with ReplaySession(config, parse_rules(list(rules)) if rules else []) as session:
        return [Replayed.of(result) for _, result in session.frames()]


def replay_images(
    run: Run, images: Iterable[Pixels], rules: Sequence[dict[str, Any]] = (), **options: Any
) -> list[Replayed]:
    """Play some images as a folder of pictures."""
    folder = run.new_folder()
    for number, image in enumerate(images):
        save_image(folder / f"{number}.png", image)
    return replay(run, folder, rules, **options)


def new_stream(
    engine: InferenceEngine,
    settings: PerceptionSettings,
    store: Store,
    rules: Sequence[Rule] = (),
    zones: Sequence[Zone] = (),
    *,
    persist_groups: bool = False,
) -> StreamProcessor:
    """Return a stream that has seen no frame, for a suite that makes its frames in memory."""
    pipeline = CameraPipeline("camera", settings, engine.backbone.space, count(1), zones)
    return StreamProcessor(
        InlineRunner(pipeline, engine),
        TeachingService(store, LearnerSettings(), lambda: 0, persist_groups=persist_groups),
        MonitoringService(rules, MonitorSettings()),
    )
