"""Finds a model's files in a user's folder or in the cache, or fetches them from the hub."""

from collections.abc import Sequence
from pathlib import Path

import huggingface_hub

from novelty_ros.errors import NoveltyError


def fetch_model_files(repository: str, files: Sequence[str], description: str) -> Path:
    """Return the cache folder that holds a repository's files, and fetch them if necessary.

    `description` names the model in error messages, such as "the detector NAME".
    """
    try:
        # The cache comes first: asking the hub for updates would stall a robot that has no network.
        cached = [huggingface_hub.try_to_load_from_cache(repository, file) for file in files]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        folder = Path(huggingface_hub.snapshot_download(repository, allow_patterns=list(files)))
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        raise NoveltyError(
            f"{description} is not a folder, is not cached, and cannot be fetched from "
            f"huggingface.co ({type(error).__name__}); check its name, and run `novelty fetch` "
            "with a network"
        ) from error
    return check_files(folder, files, description)


def check_files(folder: Path, files: Sequence[str], description: str) -> Path:
    """Return `folder` if it holds all the files, and raise NoveltyError otherwise."""
    if missing := [file for file in files if not (folder / file).is_file()]:
        raise NoveltyError(f"{description} has no {missing[0]}")
    return folder
