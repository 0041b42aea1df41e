"""Read the nodes' parameter file in the same way as ROS does, but without ROS."""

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
PARAMETERS_KEY = "ros__parameters"

Params = dict[type[Settings], dict[str, Any]]
"""The parameter values by name, for each node's settings class."""


def load_params(path: Path, namespace: str | None, say: Callable[[str], None]) -> Params:
    """Return the values for each node. A later section overrides an earlier one.

    If `namespace` is None, the namespace that the file names is used, or else the root. `say`
    receives a warning for each parameter that is ignored.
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
            params[settings] = _validate_values(document, settings, places, say)
    if not params:
        raise NoveltyError(f"{path} has no section for {', '.join(NODES)}, nor one for /**")
    return params


def _sections(
    document: Document, content: object, place: Place
) -> Iterator[tuple[str, Place, dict[str, Any]]]:
    """Yield the node name, the place and the values of each `ros__parameters` section."""
    if not isinstance(content, dict):
        raise document.error_at(place, f"expected a node's name, and under it `{PARAMETERS_KEY}`")
    for key, child in content.items():
        if key != PARAMETERS_KEY:
            yield from _sections(document, child, (*place, key))
        elif isinstance(child, dict) and place:
            yield "".join(f"/{str(step).strip('/')}" for step in place), (*place, key), child
        else:
            raise document.error_at(
                (*place, key), f"`{PARAMETERS_KEY}` goes under a node, over its values"
            )


def _only_namespace(path: Path, names: list[str]) -> str:
    """Return the one namespace that the sections name. Raises NoveltyError if there are several."""
    prefixes = [name.rpartition("/")[0] for name in names if name.endswith(("*", *NODES))]
    named = {prefix.partition("/*")[0] for prefix in prefixes} - {""}
    named |= {"/" for name in names if name.lstrip("/") in NODES}
    if len(named) > 1:
        listed = ", ".join(sorted(named))
        raise NoveltyError(f"{path} is for several namespaces; choose with --namespace: {listed}")
    return named.pop() if named else "/"


def _validate_values(
    document: Document,
    settings: type[Settings],
    places: dict[str, tuple[Place, Any]],
    say: Callable[[str], None],
) -> dict[str, Any]:
    """Return the values that are this node's parameters, after validating each one."""
    values = {key: value for key, (_, value) in places.items() if key in settings.model_fields}
    for key, (place, value) in places.items():
        try:
            if key in values:
                settings.checked({key: value})
            else:
                settings.refuse_misspelt(key, settings.model_fields.keys() - values.keys())
        except NoveltyError as error:
            raise document.error_at(place, str(error)) from error
        # An unknown key is not an error, because a /** section applies to all of a robot's nodes.
        if key not in values and not str(place[-3]).endswith("*") and key != "use_sim_time":
            say(str(document.error_at(place, f"ignoring {key!r}, not this node's parameter")))
    return values
