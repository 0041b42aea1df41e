"""So many objects of each label and nothing else, and how a scene differs from that."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from novelty_ros.rules.belief import Belief
from novelty_ros.rules.kind import ByLabel
from novelty_ros.rules.readings import fingerprint
from novelty_ros.rules.survey import SceneContext
from novelty_ros.rules.wording import listed, names, on_unknowns
from novelty_ros.types.labels import label_key

Counts = ByLabel[Annotated[int, Field(ge=0, le=10_000)]]


class Combination:
    def __init__(self, counts: Mapping[str, int]) -> None:
        self.counts = {label_key(label): count for label, count in counts.items() if count}
        self.fingerprint = fingerprint(self.counts)
        self._spellings = {label_key(label): label for label in counts}

    def differences(self, context: SceneContext) -> tuple[str, list[Belief]]:
        """What is missing, extra and foreign, and the objects that are in question."""
        tally, counts = context.tally, self.counts
        missing = [
            f"{short} {self._spellings[label]}"
            for label, count in counts.items()
            if (short := count - tally.get(label, 0)) > 0
        ]
        extra, surplus = [], []
        for label, (objects, named) in context.once("by label", _by_label).items():
            if (over := len(objects) - counts.get(label, 0)) > 0:
                extra.append(f"{over} {named}")
                surplus += objects
        parts = [f"missing: {listed(missing)}"] if missing else []
        parts += [f"extra: {listed(extra)}"] if extra else []
        parts += [f"foreign: {names(context.unknown)}"] if context.unknown else []
        return "; ".join(parts), surplus + context.unknown


def contents(context: SceneContext) -> str:
    """Such as: 4 bolt, 2 washer."""
    parts = [f"{context.tally[key]} {label}" for key, label in sorted(context.spellings.items())]
    return (listed(parts) or "nothing") + on_unknowns(context.objects)


def _by_label(context: SceneContext) -> dict[str, tuple[list[Belief], str]]:
    groups = {
        key: [b for b in context.objects if b.label == key] for key in sorted(context.spellings)
    }
    return {
        key: (group, f"{context.spellings[key]} ({'of ' * (len(group) > 1)}{names(group)})")
        for key, group in groups.items()
    }
