"""`novelty adapt`"""

import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

from novelty_ros.cli.playback import ReplayConfig, with_replay_config
from novelty_ros.cli.terminal import numbered, say
from novelty_ros.errors import NoveltyError
from novelty_ros.io.bags.reader import is_bag
from novelty_ros.io.decoding import decode_compressed
from novelty_ros.learning import self_training
from novelty_ros.learning.learner import Learner
from novelty_ros.replay.session import ReplaySession
from novelty_ros.store.opening import check_exists, open_existing
from novelty_ros.types.arrays import Floats
from novelty_ros.types.scene import Regions

POOL = 2000
STILLS_A_SECOND = 0.1
"""So slow that nothing is followed from one picture to the next."""
FULL = "each label has all that it may teach itself; `novelty store undo --self-taught` makes room"
UNSURE = "no new view was sure enough; teach one from this camera by hand, and adapt again"


@with_replay_config
def adapt(config: ReplayConfig) -> None:
    if (store := config.store_path) is None:
        raise NoveltyError("give --store FILE, with the lessons to adapt")
    check_exists(store)
    with ExitStack() as stack:
        session = ReplaySession(_as_stills(config), stack)
        if not ((model := session.learner.model) and model.classifier):
            raise NoveltyError(f"{store} knows no label yet; teach it one example of each first")
        pool = self_training.ViewPool(POOL, model.space.radius)
        for _, played in session.frames():
            if played and not played.scene.blind and (sighting := session.player.sighting):
                for view in sighting.views.values():
                    if self_training.is_promising(model, view):
                        pool.add(view)

        @cache
        def committee(jpeg: bytes) -> Floats:
            return session.player.engine.backbone.committee(decode_compressed(jpeg))

        # Opened anew, since the lessons may have changed while the recording played.
        learner = Learner(stack.enter_context(open_existing(store)), config.learner)
        learner.store.check_space(model.space)
        chosen = self_training.choose(
            learner.model, learner.statistics, list(pool.views), lambda view: committee(view.jpeg)
        )
        lessons = self_training.learn(learner, chosen, time.time())
        held = Counter(guess.label for guess in learner.store.guesses())

    counts = Counter(lesson.label for lesson in lessons)
    for label in model.labels:
        say(f"{label}: {counts[label]}")
    numbers = numbered([lesson.id for lesson in lessons])
    say(f"views self-taught into {store}: {len(lessons)}{numbers}{session.skipped}")
    if lessons:
        say("`novelty store undo --self-taught` takes them all back")
    else:
        say(
            FULL
            if min(held[label] for label in model.labels)
            >= learner.tuning.self_training.max_views_per_label
            else UNSURE
        )


def _as_stills(config: ReplayConfig) -> ReplayConfig:
    """A folder's pictures are each whole and by themselves, as `novelty learn` has them."""
    if not config.source.is_dir() or is_bag(config.source):
        return config
    is_told = config.regions or config.params or config.detections or config.zones
    regions = config.regions if is_told else Regions.FRAME
    return replace(config, regions=regions, fps=config.fps or STILLS_A_SECOND)
