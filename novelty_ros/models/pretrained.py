"""Loads a network from a user's folder or from the hub."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from novelty_ros.config.documents import expand_path
from novelty_ros.errors import NoveltyError
from novelty_ros.models.hub import check_files, fetch_model_files

Loaded = TypeVar("Loaded")


def load_pretrained(
    role: str, name: str, files: Sequence[str], load: Callable[[Path], Loaded]
) -> Loaded:
    """Call `load` with the folder that has a model's files.

    `role` names the model in errors, such as "detector".
    """
    folder, description = expand_path(name), f"the {role} {name}"
    folder = (
        check_files(folder, files, description)
        if folder.is_dir()
        else fetch_model_files(name, files, description)
    )
    try:
        return load(folder)
    except Exception as error:  # Each architecture has errors of its own.
        cause = str(error).strip().partition("\n")[0]
        raise NoveltyError(f"cannot load {description}: {cause}") from error
