"""Pieces of the verdicts' sentences."""

from collections.abc import Iterable, Sequence

from novelty_ros.rules.belief import Belief

MOST_NAMED = 12


def listed(items: Sequence[str], between: str = ", ") -> str:
    more = f" and {len(items) - MOST_NAMED} more" if len(items) > MOST_NAMED else ""
    return between.join(items[:MOST_NAMED]) + more


def names(objects: Iterable[Belief]) -> str:
    return listed([belief.name for belief in objects])


def number(value: float) -> str:
    return f"{value:.12g}"


def on_unknowns(counted: Iterable[Belief], left_out: Sequence[Belief] = ()) -> str:
    """The end of a sentence that says what became of the objects that are called unknown."""
    borderline = [belief for belief in counted if belief.borderline]
    said = f"; borderline but counted: {names(borderline)}" if borderline else ""
    return f"{said}; unknown and not counted: {names(left_out)}" if left_out else said
