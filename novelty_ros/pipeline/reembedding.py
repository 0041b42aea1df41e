"""Move a store to another backbone, as `novelty store reembed` does."""

from collections.abc import Callable
from pathlib import Path

from novelty_ros.io.decoding import decode_compressed
from novelty_ros.progress import Reporter
from novelty_ros.store import transfer
from novelty_ros.store.opening import open_existing
from novelty_ros.types.embeddings import EmbeddingSpace


def reembed_store(
    path: Path, backbone_name: str, device: str, date: Callable[[], float], reporter: Reporter
) -> tuple[EmbeddingSpace, int | None]:
    """Embed every stored picture again. Return the new space, and the number of pictures.

    The number is None if the store was already made with that backbone.
    """
    with open_existing(path) as store:
        from novelty_ros.models.backbone import Backbone  # Importing torch takes seconds.

        backbone = Backbone(backbone_name, device)
        if store.space() == backbone.space:
            return backbone.space, None
        count = transfer.reembed(
            store,
            backbone.space,
            lambda jpeg: backbone.embed_whole(decode_compressed(jpeg)),
            date(),
            reporter.progress,
        )
    return backbone.space, count
