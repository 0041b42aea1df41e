"""An exact number of objects for each label, as `contains` and `memory` rules ask for."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Field

from novelty_ros.rules.belief import Belief
from novelty_ros.rules.kind import ByLabel
from novelty_ros.rules.labellings import hash_counts
from novelty_ros.rules.survey import SceneContext
from novelty_ros.rules.wording import join_truncated, names
from novelty_ros.types.labels import label_key

Counts = ByLabel[Annotated[int, Field(ge=0, le=10_000)]]
"""The number of objects for each label, as a rule file gives it."""
Ignored = Literal["unknown", "unlisted"]
"""The objects that do not matter: the unknown ones, or all whose label is not listed."""


class Combination:
    """The expected contents of a scene: so many objects of each label, and no unignored other."""

    def __init__(self, counts: Mapping[str, int], ignore: Ignored | None = None) -> None:
        self.counts = {label_key(label): count for label, count in counts.items()}
        self.hash = hash_counts(self.counts)
        self._spellings = {label_key(label): label for label in counts}
        self._ignore = ignore

    def probability(self, context: SceneContext) -> float:
        """Return the probability that the scene has these contents."""
        if not self._ignore:
            return context.labellings.probability_of(self.hash)
        possible = (label for belief in context.objects for label in belief.probabilities)
        forbidden = dict.fromkeys(possible, 0) if self._ignore == "unknown" else {}
        return context.labellings.probability_of_counts(forbidden | self.counts)

    def deciding(self, context: SceneContext) -> list[Belief]:
        """Return the objects that may have a label of which too few are shown."""
        short = {label for label, n in self.counts.items() if context.label_counts[label] < n}
        return [
            b for b in context.objects if b.label not in short and short & b.probabilities.keys()
        ]

    def differences(self, context: SceneContext) -> tuple[str, list[Belief]]:
        """Return a sentence on what is missing, extra or foreign, and the objects concerned.

        The sentence is empty if the shown contents are as expected.
        """
        actual, expected = context.label_counts, self.counts
        missing = [
            f"{shortfall} {self._spellings[label]}"
            for label, count in expected.items()
            if (shortfall := count - actual.get(label, 0)) > 0
        ]
        extra, extra_objects = [], []
        for label, (objects, description) in context.cached("by label", _group_by_label).items():
            matters = label in expected or self._ignore != "unlisted"
            if matters and (excess := len(objects) - expected.get(label, 0)) > 0:
                extra.append(f"{excess} {description}")
                extra_objects += objects
        parts = [f"missing: {join_truncated(missing)}"] if missing else []
        parts += [f"extra: {join_truncated(extra)}"] if extra else []
        foreign = [] if self._ignore else context.unknown
        parts += [f"foreign: {names(foreign)}"] if foreign else []
        return "; ".join(parts), extra_objects + foreign


def describe_contents(context: SceneContext) -> str:
    """Return what is in view as text, such as "4 bolt, 2 washer"."""
    counts = context.label_counts
    parts = [f"{counts[key]} {label}" for key, label in sorted(context.spellings.items())]
    parts += [f"{len(context.unknown)} unknown"] if context.unknown else []
    return join_truncated(parts) or "nothing"


def _group_by_label(context: SceneContext) -> dict[str, tuple[list[Belief], str]]:
    """Return each label's objects, with a text such as "bolt (of bolt #1, bolt #2)"."""
    groups: dict[str, list[Belief]] = {key: [] for key in sorted(context.spellings)}
    for belief in context.objects:
        if belief.label:
            groups[belief.label].append(belief)
    return {
        key: (group, f"{context.spellings[key]} ({'of ' * (len(group) > 1)}{names(group)})")
        for key, group in groups.items()
    }
