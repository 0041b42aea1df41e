"""One kind of rule a file. `part_of.py` has the class `PartOf`, and its key is `part_of`."""

from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pkgutil import iter_modules

from novelty_ros.errors import NoveltyError
from novelty_ros.rules.kind import Kind

ENTRY_POINTS = "novelty_ros.rules"
"""The group under which other packages offer kinds."""


def all_kinds(reserved: set[str]) -> dict[str, type[Kind]]:
    """By their keys in a rule file."""
    kinds = {
        name: getattr(import_module(f"{__name__}.{name}"), name.title().replace("_", ""))
        for _, name, _ in iter_modules(__path__)
    }
    for offer in entry_points(group=ENTRY_POINTS):
        if offer.name in kinds.keys() | reserved:
            raise NoveltyError(f"{offer.value} cannot be the rule kind `{offer.name}`: it is taken")
        kinds[offer.name] = _load(offer)
    return kinds


def _load(offer: EntryPoint) -> type[Kind]:
    try:
        kind = offer.load()
    except Exception as error:
        raise NoveltyError(f"cannot load the rule kind {offer.value}: {error!r}") from error
    if not (isinstance(kind, type) and issubclass(kind, Kind)):
        raise NoveltyError(f"the rule kind {offer.value} is not a subclass of Kind")
    return kind
