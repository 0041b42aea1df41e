"""Load the networks late. Importing torch takes seconds, and a mistake should be reported first."""

from typing import TYPE_CHECKING

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.store.lessons import Store

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine


def load_engine(settings: PerceptionSettings, store: Store | None = None) -> "InferenceEngine":
    """Load the networks. Raises NoveltyError if the store was made with another backbone."""
    from novelty_ros.models.engine import InferenceEngine

    engine = InferenceEngine.load(settings)
    if store:
        store.check_space(engine.backbone.space)
    return engine
