"""The nodes' parameter file, read as ROS reads it."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from novelty_ros.config.documents import Document, Place
from novelty_ros.config.settings import (
    LearnerSettings,
    MonitorSettings,
    PerceptionSettings,
    Settings,
)
from novelty_ros.errors import NoveltyError

NODES: dict[str, type[Settings]] = {
    "novelty_perception": PerceptionSettings,
    "novelty_learner": LearnerSettings,
    "novelty_monitor": MonitorSettings,
}
KEY = "ros__parameters"

Params = dict[type[Settings], dict[str, Any]]


def load_params(path: Path, namespace: str | None, say: Callable[[str], None]) -> Params:
    """The values for each node, a later section's before an earlier one's.

    With no `namespace` it is the one that the file names, if it names one.
    """
    document = Document(path, "parameter file")
    sections = list(_sections(document, document.content, ()))
    if namespace is None:
        namespace = _only_namespace(path, [name for name, _, _ in sections])
    params: Params = {}
    for node, settings in NODES.items():
        full_name = f"/{namespace.strip('/')}/{node}".replace("//", "/")
        places: dict[str, tuple[Place, Any]] = {}
        for name, place, values in sections:
            pattern = re.escape(name).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
            if re.fullmatch(pattern, full_name):
                places |= {key: ((*place, key), value) for key, value in values.items()}
        if places:
            params[settings] = _checked(document, settings, places, say)
    if not params:
        raise NoveltyError(f"{path} has no section for {', '.join(NODES)}, nor one for /**")
    return params


def _sections(
    document: Document, content: object, place: Place
) -> Iterator[tuple[str, Place, dict[str, Any]]]:
    if not isinstance(content, dict):
        raise document.mistake(place, f"expected a node's name, and under it `{KEY}`")
    for key, inside in content.items():
        if key != KEY:
            yield from _sections(document, inside, (*place, key))
        elif isinstance(inside, dict) and place:
            yield "".join(f"/{str(step).strip('/')}" for step in place), (*place, key), inside
        else:
            raise document.mistake((*place, key), f"`{KEY}` goes under a node, over its values")


def _only_namespace(path: Path, names: list[str]) -> str:
    ours = [name.rpartition("/")[0] for name in names if name.endswith(("*", *NODES))]
    named = {space.partition("/*")[0] for space in ours} - {""}
    named |= {"/" for name in names if name.lstrip("/") in NODES}
    if len(named) > 1:
        listed = ", ".join(sorted(named))
        raise NoveltyError(f"{path} is for several namespaces; choose with --namespace: {listed}")
    return named.pop() if named else "/"


def _checked(
    document: Document,
    settings: type[Settings],
    places: dict[str, tuple[Place, Any]],
    say: Callable[[str], None],
) -> dict[str, Any]:
    values = {key: value for key, (_, value) in places.items() if key in settings.model_fields}
    for key, (place, value) in places.items():
        try:
            if key in values:
                settings.checked({key: value})
            else:
                settings.refuse_misspelt(key, settings.model_fields.keys() - values.keys())
        except NoveltyError as error:
            raise document.mistake(place, str(error)) from error
        # No error: a /** section speaks to all of a robot's nodes.
        if key not in values and not str(place[-3]).endswith("*") and key != "use_sim_time":
            say(str(document.mistake(place, f"ignoring {key!r}, not this node's parameter")))
    return values
