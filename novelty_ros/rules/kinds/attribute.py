"""`attribute`: objects of some sort have these values, as stop signs are red octagons."""

from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from novelty_ros.rules.belief import Belief, chance_of_state
from novelty_ros.rules.kind import Finding, Kind, ids, once_each, teachable
from novelty_ros.rules.selector import Picked, Selector
from novelty_ros.rules.survey import CannotJudgeError, SceneContext, never_taught, not_examined
from novelty_ros.rules.wording import listed, names
from novelty_ros.types.labels import label_key, split_attribute
from novelty_ros.types.scene import Recognition, State


class Value(NamedTuple):
    """Of one attribute of one object."""

    chances: dict[str, float]
    key: str | None = None
    spelling: str = "is like none that was taught"


class Attribute(Kind, Selector):
    has: Annotated[dict[str, str], AfterValidator(once_each)] = Field(min_length=1)

    @field_validator("has")
    @classmethod
    def _can_be_taught(cls, has: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        for name, value in has.items():
            if not split_attribute(label := f"{name}={value}"):
                raise ValueError(f"{label!r} cannot be taught; write it as in `colour: red`")
            teachable(label, info.context)
        return has

    def check(self, context: SceneContext) -> Finding:
        if why := never_taught(self._labels, context.scene.attributes):
            raise CannotJudgeError(why)
        picked = context.once(
            (Attribute, self.label, self.detected, self.state), self._in_any_colour
        )
        values, wanted = context.once(Attribute, _values), self._wanted
        holds = 1.0
        for belief, chance in picked.chances.items():
            has_all = 1.0
            for name, key in () if belief.pending else wanted:
                has_all *= values[belief][name].chances.get(key, 0)
            holds *= 1 - chance * (1 - has_all)
        faults = {b: f for b in picked.likely if not b.pending and (f := self._fault(values[b]))}
        if faults:
            why = listed([f"{belief.name}: {fault}" for belief, fault in faults.items()], "; ")
            return Finding(False, 1 - holds, why, ids(faults))
        if pending := picked.pending or [belief for belief in picked.likely if belief.pending]:
            raise not_examined(pending)
        if not picked.likely:
            return Finding(True, 1 - holds, f"no {self.subject} in view")
        why = f"{names(picked.likely)}: {self._as_wanted}"
        return Finding(True, 1 - holds, why, ids(picked.likely))

    def _in_any_colour(self, context: SceneContext) -> Picked:
        """A blue stop sign is unknown if only red ones were taught, yet it is the one to catch."""
        picked = self.pick(context)
        if not self.label:
            return picked
        recoloured = {
            belief: max(guess.probability, picked.chances.get(belief, 0))
            for belief in self.among(context)
            if (guess := belief.found.recognition.but_for_colour)
            and label_key(guess.label) == label_key(self.label)
        }
        likely = list(dict.fromkeys([*picked.likely, *recoloured]))
        return Picked(likely, picked.chances | recoloured, picked.pending)

    def _fault(self, values: dict[str, Value]) -> str:
        return ", and ".join(
            [
                f"{name} {values[key].spelling}, expected {value}"
                for (name, value), (key, wanted) in zip(self.has.items(), self._wanted, strict=True)
                if values[key].key != wanted
            ]
        )

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        return tuple(teachable(f"{name}={value}", None) for name, value in self.has.items())

    @cached_property
    def _wanted(self) -> list[tuple[str, str]]:
        return [(label_key(name), label_key(value)) for name, value in self.has.items()]

    @cached_property
    def _as_wanted(self) -> str:
        return ", ".join(f"{name} is {value}" for name, value in self.has.items())


def _values(context: SceneContext) -> dict[Belief, dict[str, Value]]:
    """By the attribute's key."""
    taught = {label_key(label.partition("=")[0]) for label in context.scene.attributes}
    values = {belief: dict.fromkeys(taught, Value({})) for belief in context.objects}
    for belief, ours in values.items():
        for name, seen in belief.found.recognition.attributes.items():
            ours[label_key(name)] = _value(seen)
    return values


def _value(seen: Recognition) -> Value:
    """A borderline value gets no benefit of the doubt: a new colour is just such a one."""
    known = chance_of_state(seen, State.KNOWN)
    chances = {label_key(value.label): known * value.probability for value in seen.candidates}
    return (
        Value(chances, label_key(seen.label), f"is {seen.label}") if seen.label else Value(chances)
    )
