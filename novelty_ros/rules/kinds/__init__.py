"""The built-in kinds of rule, one per module, and the loader for plug-in kinds.

A module's name is its key in rule files, and gives its class name: `part_of.py` has `PartOf`.
"""

from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pkgutil import iter_modules

from novelty_ros.errors import NoveltyError
from novelty_ros.rules.kind import Kind

ENTRY_POINT_GROUP = "novelty_ros.rules"
"""The entry-point group in which other packages register their kinds."""


def all_kinds(reserved: set[str]) -> dict[str, type[Kind]]:
    """Return every kind by its key in a rule file. No plug-in may use a `reserved` key."""
    kinds = {
        name: getattr(import_module(f"{__name__}.{name}"), name.title().replace("_", ""))
        for _, name, _ in iter_modules(__path__)
    }
    for plugin in entry_points(group=ENTRY_POINT_GROUP):
        if plugin.name in kinds.keys() | reserved:
            raise NoveltyError(
                f"{plugin.value} cannot be the rule kind `{plugin.name}`: that name is in use"
            )
        kinds[plugin.name] = _load_plugin(plugin)
    return kinds


def _load_plugin(plugin: EntryPoint) -> type[Kind]:
    try:
        kind = plugin.load()
    except Exception as error:
        raise NoveltyError(f"cannot load the rule kind {plugin.value}: {error!r}") from error
    if not (isinstance(kind, type) and issubclass(kind, Kind)):
        raise NoveltyError(f"the rule kind {plugin.value} is not a subclass of Kind")
    return kind
