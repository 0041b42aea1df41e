"""The `sum` kind of rule."""

import math
from functools import cached_property

from pydantic import Field, field_validator

from novelty_ros.rules.bounds import Bounds
from novelty_ros.rules.kind import ByLabel, Finding, Kind, ids
from novelty_ros.rules.survey import SceneContext
from novelty_ros.rules.wording import format_number, join_truncated, note_on_unknowns
from novelty_ros.types.labels import label_key


class Sum(Kind, Bounds):
    """A rule that gives each label a value, and limits the total of the objects in view."""

    values: ByLabel[float] = Field(min_length=1)

    @field_validator("values")
    @classmethod
    def _check_magnitude(cls, values: dict[str, float]) -> dict[str, float]:
        if any(abs(value) > 1e15 for value in values.values()):
            raise ValueError("a value over 1e15 cannot be added up exactly")
        return values

    def check(self, context: SceneContext) -> Finding:
        """Judge whether the total is within the bounds. Labels without a value add nothing."""
        context.require_taught(tuple(self.values))
        context.require_no_pending()
        values, texts, (low, high) = self._values_by_key, self._texts_by_key, self.interval
        totals = context.labellings.totals(values)
        score = context.labellings.weights @ ((totals < low) | (totals > high))

        counted = [belief for belief in context.objects if belief.label in values]
        total = math.fsum([values.get(label, 0) * n for label, n in context.label_counts.items()])
        terms = join_truncated([texts[b.label] for b in counted if b.label], " + ")
        breakdown = f" ({terms.replace('+ -', '- ')})" if len(counted) > 1 else ""
        why = f"sum is {format_number(total)}{breakdown}, {self.expected}"
        why += note_on_unknowns(context.unknown)
        objects = ids(counted + context.unknown)
        deciding = [b for b in context.objects if not values.keys().isdisjoint(b.probabilities)]
        return Finding(self.allows(total), float(score), why, objects, deciding, total)

    @cached_property
    def _values_by_key(self) -> dict[str, float]:
        return {label_key(label): value for label, value in self.values.items()}

    @cached_property
    def _texts_by_key(self) -> dict[str, str]:
        return {label: format_number(value) for label, value in self._values_by_key.items()}
