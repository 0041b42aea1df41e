"""Find out why a rule can never fire: its class is never given, or its place is not watched.

Each function returns the reason, or "" if there is none. Loading and judging share them.
"""

import math
import re
from difflib import get_close_matches
from functools import lru_cache

import numpy as np

from novelty_ros.config.tuning.rules import ClassNameTuning
from novelty_ros.rules.wording import format_number, join_truncated
from novelty_ros.types.box import Box, Point
from novelty_ros.types.labels import label_key
from novelty_ros.types.shapes import Line, Polygon, Shape, box_around, contains

QUOTES = "\"'`\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb"
"""The quotation marks that keyboards and word processors make."""
ANY_PICTURE = Box(0, 0, math.inf, math.inf)
GRID_SIDE = 64
"""Whether a polygon overlaps another zone is tested on a grid with so many points a side."""
LINE_SAMPLES = 1024
"""Whether a line is watched is tested at so many points along it."""

NamedZones = tuple[tuple[str, Shape], ...]


def why_malformed(name: str) -> str:
    """Return why this text is a mistake in the YAML, and not the name of one class."""
    if label_key(name) in ("null", "~"):
        return f"`detected: {name}` matches nothing; to select every class, leave the key out"
    if name[0] in QUOTES or name[-1] in QUOTES:
        return f"the quotation marks are part of the class {name}; write {name.strip(QUOTES)}"
    if re.search("[,;|]", name):
        return (
            f"write several classes as a list, [{', '.join(re.split(' *[,;|] *', name))}]; "
            "if that is one name, list it in `classes`"
        )
    return ""


@lru_cache(maxsize=4096)
def why_not_a_class(name: str, classes: tuple[str, ...]) -> str:
    """Return why a detector with exactly these classes never gives `name`. Empty allows any."""
    spellings = {label_key(one): one for one in classes}
    if not classes or label_key(name) in spellings:
        return ""
    (nearest,) = get_close_matches(label_key(name), spellings, n=1, cutoff=0)
    return f"the detector has no class {name}; its nearest is {spellings[nearest]}"


@lru_cache(maxsize=4096)
def why_misspelt(name: str, seen: tuple[str, ...], tuning: ClassNameTuning) -> str:
    """Return why `name` seems to be meant for one of the classes that a detector has given."""
    key, spellings = label_key(name), {label_key(one): one for one in seen}
    if not seen or key in spellings:
        return ""
    if why := why_malformed(name):  # A label may be any text, so the file was not refused for it.
        return why
    if all(map(str.isdecimal, spellings)) and not key.isdecimal():
        return f"the detector gives numbers as classes, such as {seen[0]}, and never {name}"
    # Numbered classes, such as part_1 and part_2, resemble each other and are no typos.
    others = [other for other in spellings if re.sub(r"\d", "", other) != re.sub(r"\d", "", key)]
    swaps = {key[:i] + key[i + 1] + key[i] + key[i + 2 :] for i in range(len(key) - 1)}
    similar = [other for other in others if other in swaps]
    if similar := similar or get_close_matches(key, others, n=1, cutoff=tuning.min_similarity):
        return (
            f"the detector has given {spellings[similar[0]]}, but never {name}; "
            "if it has both, list them in the rule file's `classes`"
        )
    return ""


@lru_cache(maxsize=4096)
def why_not_watched(zone: str | Shape, picture: Box | None, watched: NamedZones) -> str:
    """Return why no object can be in a rule's zone. `watched` are perception's own zones."""
    names = [name for name, _ in watched]
    if isinstance(zone, str):
        if label_key(zone) in map(label_key, names):
            return ""
        return f"this camera has no zone called {zone}; it has {join_truncated(names) or 'none'}"
    subject = f"the zone {_as_written(zone)}"
    if not _overlap(zone, picture or ANY_PICTURE):
        return f"{subject} is outside {_describe_picture(picture)}"
    if watched and not any(_overlap(zone, shape) for _, shape in watched):
        return f"{subject} is outside the zones that perception watches: {join_truncated(names)}"
    return ""


@lru_cache(maxsize=4096)
def why_never_crossed(line: Line, picture: Box | None, watched: NamedZones) -> str:
    """Return why no object can be seen on both sides of a line."""
    along = np.linspace(line.start, line.end, LINE_SAMPLES)
    beside = np.concatenate([along + line.normal, along - line.normal])
    subject, is_seen = f"the line {_as_written(line)}", contains(picture or ANY_PICTURE, beside)
    if not is_seen.reshape(2, -1).all(axis=0).any():
        return f"{subject} is outside {_describe_picture(picture)}, or on its edge"
    if watched:
        is_seen &= np.any([contains(shape, beside) for _, shape in watched], axis=0)
    if not is_seen.reshape(2, -1).all(axis=0).any():
        names = join_truncated([name for name, _ in watched])
        return f"{subject} is outside the zones that perception watches, or on their edge: {names}"
    return ""


def _overlap(one: Shape, other: Shape) -> bool:
    common = box_around(one).intersection(box_around(other))
    if not common.area or Polygon not in (type(one), type(other)):
        return common.area > 0
    cells = (np.indices((GRID_SIDE, GRID_SIDE)).reshape(2, -1).T + 0.5) / GRID_SIDE
    points = cells * common[2:] + common[:2]
    return bool((contains(one, points) & contains(other, points)).any())


def _describe_picture(picture: Box | None) -> str:
    return f"the {picture.width:g}x{picture.height:g} picture" if picture else "the picture"


def _as_written(place: Shape | Line | Point) -> str:
    parts = [_as_written(p) if isinstance(p, Point) else format_number(p) for p in place]
    return f"[{join_truncated(parts)}]"
