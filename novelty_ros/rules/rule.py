"""The shape of a rule file."""

from collections import Counter
from pathlib import Path

from pydantic import Field, field_validator, model_validator

from novelty_ros.documents import Part, Text, load_document
from novelty_ros.rules.count import Count
from novelty_ros.rules.kind import CannotJudgeError, Finding, Kind
from novelty_ros.rules.sum import Sum
from novelty_ros.rules.velocity import Velocity
from novelty_ros.scene import Scene


class Condition(Part):
    """Exactly one kind. A new kind is a field here."""

    count: Count | None = None
    sum: Sum | None = None
    velocity: Velocity | None = None

    @model_validator(mode="after")
    def _has_one_kind(self) -> "Condition":
        if len(self._kinds()) != 1:
            raise ValueError(f"give exactly one of {', '.join(Condition.model_fields)}")
        return self

    def check(self, scene: Scene) -> Finding:
        return self._kinds()[0].check(scene)

    def _kinds(self) -> list[Kind]:
        return [kind for key in Condition.model_fields if (kind := getattr(self, key))]


class Rule(Condition):
    name: Text
    when: Condition | None = None
    must_last: float = Field(default=0, ge=0, le=1e6, alias="for")
    """Seconds for which it must be broken to be violated."""

    def check(self, scene: Scene) -> Finding:
        if self.when and not (condition := self.when.check(scene)).holds:
            raise CannotJudgeError(f"its `when` does not hold: {condition.why}")
        return super().check(scene)


class RuleFile(Part):
    rules: list[Rule]

    @field_validator("rules")
    @classmethod
    def _names_differ(cls, rules: list[Rule]) -> list[Rule]:
        for name, uses in Counter(rule.name for rule in rules).items():
            if uses > 1:
                raise ValueError(f"{uses} rules are called {name!r}; give each its own name")
        return rules


def load_rules(path: Path) -> list[Rule]:
    return load_document(path, RuleFile, "rule file").rules
