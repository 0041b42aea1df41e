"""Self-training from a recording into the user's store, as `novelty adapt` does it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from novelty_ros.config.tuning.pipeline import CandidateTuning
from novelty_ros.config.tuning.teaching import AdaptTuning, TeachingTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.io.bags.reader import is_bag
from novelty_ros.pipeline.self_training import CandidateSelector
from novelty_ros.pipeline.teaching import TeachingService
from novelty_ros.progress import SkippedItems
from novelty_ros.replay.config import ReplayConfig
from novelty_ros.replay.session import ReplaySession
from novelty_ros.store.lessons import Lesson
from novelty_ros.store.opening import check_exists, open_existing
from novelty_ros.types.scene import Regions


class Adaptation(NamedTuple):
    """What the store has learned from a recording."""

    lessons: list[Lesson]
    labels: tuple[str, ...]
    is_full: bool
    """Whether every label has as many self-taught views as it may have."""
    skipped: SkippedItems


def adapt_store(
    config: ReplayConfig, date: Callable[[], float], tuning: AdaptTuning = AdaptTuning()
) -> Adaptation:
    """Collect the candidates of the whole recording, and then run one round of self-training."""
    if (path := config.store_path) is None:
        raise NoveltyError("give --store FILE, with the lessons to adapt")
    check_exists(path)
    with ReplaySession(_as_stills(config, tuning), may_self_train=False) as session:
        stream = session.stream
        if not ((model := stream.teaching.model) and model.classifier):
            raise NoveltyError(f"{path} knows no label yet; teach it one example of each first")
        selector = CandidateSelector(
            model.space.radius, CandidateTuning(remembered_views=tuning.max_candidates)
        )
        for _, result in session.frames():
            if result and not result.scene.blind and stream.sighting:
                selector.select_all(stream.sighting, model)

    # The store is opened again, since its lessons may have changed while the recording played.
    with open_existing(path) as store:
        store.check_space(model.space)
        teaching = TeachingService(
            store, config.learner, date, tuning=TeachingTuning(max_candidates=tuning.max_candidates)
        )
        for view in selector.selected:
            teaching.add_candidate(view, cache(partial(stream.runner.engine.committee, view)))
        lessons = teaching.self_train_inline(now=0)
        counts = Counter(example.label for example in store.self_taught_examples())
    limit = teaching.learner.tuning.self_training.max_views_per_label
    is_full = all(counts[label] >= limit for label in model.labels)
    return Adaptation(lessons, model.labels, is_full, stream.skipped)


def _as_stills(config: ReplayConfig, tuning: AdaptTuning) -> ReplayConfig:
    """Take a folder's pictures whole and one by one, as `novelty learn` does."""
    if not config.source.is_dir() or is_bag(config.source):
        return config
    has_chosen = config.regions or config.params or config.detections or config.zones
    regions = config.regions if has_chosen else Regions.FRAME
    return replace(config, regions=regions, fps=config.fps or tuning.folder_fps)
