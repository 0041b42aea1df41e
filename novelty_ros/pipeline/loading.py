"""Load the networks late. Importing torch takes seconds, and a mistake should be reported first."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.store.lessons import Store
from novelty_ros.types.embeddings import EmbeddingSpace

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine


def load_engine(settings: PerceptionSettings, store: Store | None = None) -> "InferenceEngine":
    """Load the networks. Raises NoveltyError if the store was made with another backbone."""
    with _garbage_collection_paused():
        from novelty_ros.models.engine import InferenceEngine

        engine = InferenceEngine.load(settings)
    if store and (space := store.space()):
        engine = with_weights_of(space, engine, settings)
        store.check_space(engine.backbone.space)
    return engine


def with_weights_of(
    space: EmbeddingSpace, engine: "InferenceEngine", settings: PerceptionSettings
) -> "InferenceEngine":
    """Return a new engine if `space` is from another revision of the backbone, and else `engine`.

    A publisher's new weights then lock nobody out of a store.
    """
    from novelty_ros.models.engine import InferenceEngine
    from novelty_ros.models.weights import revision_for

    if space.weights_hash == engine.backbone.space.weights_hash:
        return engine
    if not (backbone := revision_for(settings.backbone, space)):
        return engine
    try:
        return InferenceEngine.load(settings.model_copy(update={"backbone": backbone}))
    except NoveltyError as error:
        raise NoveltyError(
            f"the store was made with other weights of {settings.backbone}, which cannot be "
            f"loaded; get them with `novelty fetch --backbone {backbone}`, or move the store to "
            f"this computer's with `novelty store reembed --backbone {settings.backbone}`"
        ) from error


@contextmanager
def _garbage_collection_paused() -> Iterator[None]:
    """Importing torch leaves no garbage, but would have its objects scanned again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
