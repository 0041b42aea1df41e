"""`sum`: each label is worth something, and what is in view must add up."""

import math

from pydantic import Field, field_validator

from novelty_ros.labels import label_key
from novelty_ros.rules.kind import (
    Bounds,
    Finding,
    Kind,
    Label,
    names,
    not_examined,
    number,
    require_taught,
)
from novelty_ros.scene import Scene, State


class Sum(Kind, Bounds):
    values: dict[Label, float] = Field(min_length=1)

    @field_validator("values")
    @classmethod
    def _one_value_a_label(cls, values: dict[str, float]) -> dict[str, float]:
        if len(set(map(label_key, values))) < len(values):
            raise ValueError("two of these are the same label, since case and spacing do not count")
        if any(abs(value) > 1e15 for value in values.values()):
            raise ValueError("a value over 1e15 cannot be added up exactly")
        return values

    def check(self, scene: Scene) -> Finding:
        require_taught(self.values, scene)
        if pending := [o for o in scene.objects if o.recognition.state is State.PENDING]:
            raise not_examined(pending)
        worth = {label_key(label): value for label, value in self.values.items()}
        terms = {
            found: worth[key]
            for found in scene.objects
            if (key := label_key(found.recognition.label or "")) in worth
        }
        total = math.fsum(terms.values())
        working = f" ({' + '.join(map(number, terms.values()))})" if len(terms) > 1 else ""
        why = f"sum is {number(total)}{working}, {self.expected}"
        if unknown := [o for o in scene.objects if o.recognition.state is State.UNKNOWN]:
            why += f"; unknown and not counted: {names(unknown)}"
        return Finding(self.allows(total), why, (*terms, *unknown))
