"""`sum`: each label is worth something, and what is in view must add up."""

import math
from functools import cached_property

from pydantic import Field, field_validator

from novelty_ros.rules.kind import Bounds, ByLabel, Finding, Kind, ids
from novelty_ros.rules.survey import SceneContext
from novelty_ros.rules.wording import listed, number, on_unknowns
from novelty_ros.types.labels import label_key


class Sum(Kind, Bounds):
    values: ByLabel[float] = Field(min_length=1)

    @field_validator("values")
    @classmethod
    def _can_be_added(cls, values: dict[str, float]) -> dict[str, float]:
        if any(abs(value) > 1e15 for value in values.values()):
            raise ValueError("a value over 1e15 cannot be added up exactly")
        return values

    def check(self, context: SceneContext) -> Finding:
        context.require_taught(tuple(self.values))
        context.require_examined()
        worth, written, (low, high) = self._worth, self._written, self.span
        totals = context.readings.totals(worth)
        score = context.readings.weights @ ((totals < low) | (totals > high))

        counted = [belief for belief in context.objects if belief.label in worth]
        total = math.fsum([worth.get(label, 0) * n for label, n in context.tally.items()])
        terms = listed([written[b.label] for b in counted if b.label], " + ").replace("+ -", "- ")
        why = f"sum is {number(total)}{f' ({terms})' * (len(counted) > 1)}, {self.expected}"
        why += on_unknowns(counted, context.unknown)
        objects = ids(counted + context.unknown)
        return Finding(self.allows(total), float(score), why, objects, context.threshold)

    @cached_property
    def _worth(self) -> dict[str, float]:
        return {label_key(label): value for label, value in self.values.items()}

    @cached_property
    def _written(self) -> dict[str, str]:
        return {label: number(value) for label, value in self._worth.items()}
