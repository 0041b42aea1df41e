"""A model's files: in a folder of the user's, in the cache, or fetched from huggingface.co."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import snapshot_download, try_to_load_from_cache

from novelty_ros.errors import NoveltyError


def fetched(repository: str, files: Sequence[str], called: str) -> Path:
    """The cache's folder that has them. `called` is for messages: "the detector NAME"."""
    try:
        # The cache comes first: asking the hub for news would stall a robot that has no network.
        cached = [try_to_load_from_cache(repository, file) for file in files]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        folder = Path(snapshot_download(repository, allow_patterns=list(files)))
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        raise NoveltyError(
            f"{called} is not a folder, is not cached, and cannot be fetched from huggingface.co "
            f"({type(error).__name__}); check its name, and run `novelty fetch` with a network"
        ) from error
    return holding(folder, files, called)


def holding(folder: Path, files: Sequence[str], called: str) -> Path:
    if absent := [file for file in files if not (folder / file).is_file()]:
        raise NoveltyError(f"{called} has no {absent[0]}")
    return folder
