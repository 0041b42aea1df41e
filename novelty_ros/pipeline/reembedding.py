"""Move a store to another backbone, as `novelty store reembed` does."""

from collections.abc import Callable
from pathlib import Path

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.io.decoding import decode_compressed
from novelty_ros.pipeline.deriving import derive_missing
from novelty_ros.pipeline.loading import load_engine
from novelty_ros.progress import Reporter
from novelty_ros.store import transfer, underived
from novelty_ros.store.opening import open_existing
from novelty_ros.types.embeddings import EmbeddingSpace
from novelty_ros.types.scene import Regions


def reembed_store(
    path: Path, settings: PerceptionSettings, date: Callable[[], float], reporter: Reporter
) -> tuple[EmbeddingSpace, int | None]:
    """Embed every stored picture again. Return the new space, and the number of pictures.

    The number is None if the store was already made with that backbone. If the store had cutouts,
    they are then derived again, which also completes a run that was interrupted.
    """
    with open_existing(path) as store:
        regions = Regions.OBJECTS if underived.was_searched(store) else Regions.FRAME
        engine = load_engine(settings.model_copy(update={"regions": regions}))
        backbone, count = engine.backbone, None
        if store.space() != backbone.space:
            count = transfer.reembed(
                store,
                backbone.space,
                lambda jpeg: backbone.embed_whole(decode_compressed(jpeg)),
                date(),
                reporter.progress,
            )
        derive_missing(store, engine, date, reporter)
    return backbone.space, count
