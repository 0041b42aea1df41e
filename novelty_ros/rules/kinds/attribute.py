"""The `attribute` kind of rule."""

from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from novelty_ros.config.tuning.rules import BeliefTuning
from novelty_ros.rules.belief import Belief, state_probability
from novelty_ros.rules.kind import Finding, Kind, ids, require_distinct_labels, validate_label
from novelty_ros.rules.selector import Selection, Selector
from novelty_ros.rules.survey import CannotJudgeError, SceneContext, describe_untaught, not_examined
from novelty_ros.rules.wording import join_truncated, names
from novelty_ros.types.labels import label_key, split_attribute
from novelty_ros.types.scene import Recognition, State


class _AttributeValue(NamedTuple):
    """The recognised value of one attribute of one object."""

    probabilities: dict[str, float]
    """The probability of each value, by its key."""
    key: str | None = None
    """The key of the recognised value, or None if the value is unknown."""
    description: str = "is like none that was taught"
    """The words for a verdict's sentence, such as "is red"."""


class Attribute(Kind, Selector):
    """A rule that the selected objects have given attribute values: stop signs are red."""

    has: Annotated[dict[str, str], AfterValidator(require_distinct_labels)] = Field(min_length=1)

    @field_validator("has")
    @classmethod
    def _check_attributes(cls, has: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        for name, value in has.items():
            if not split_attribute(label := f"{name}={value}"):
                raise ValueError(f"{label!r} cannot be taught; write it as in `colour: red`")
            validate_label(label, info.context)
        return has

    def check(self, context: SceneContext) -> Finding:
        """Judge whether every selected object has all the values in `has`."""
        if why := describe_untaught(self._labels, context.scene.attributes):
            raise CannotJudgeError(why)
        selection = context.cached(
            (Attribute, self.label, self.detected, self.state), self._pick_ignoring_colour
        )
        values, expected = (
            context.whole_scene.cached(Attribute, _attribute_values),
            self._expected_keys,
        )
        p_holds = 1.0
        for belief, probability in selection.chances.items():
            p_has_all = 1.0
            for name, key in () if belief.pending else expected:
                p_has_all *= values[belief][name].probabilities.get(key, 0)
            p_holds *= 1 - probability * (1 - p_has_all)
        mismatches = {
            b: text
            for b in selection.likely
            if not b.pending and (text := self._describe_mismatch(values[b]))
        }
        if mismatches:
            why = join_truncated([f"{b.name}: {text}" for b, text in mismatches.items()], "; ")
            return Finding(False, 1 - p_holds, why, ids(mismatches))
        if pending := selection.pending or [b for b in selection.likely if b.pending]:
            raise not_examined(pending)
        if not selection.likely:
            return Finding(True, 1 - p_holds, f"nothing was checked: no {self.subject} in view")
        why = f"{names(selection.likely)}: {self._expected_text}"
        return Finding(True, 1 - p_holds, why, ids(selection.likely))

    def _pick_ignoring_colour(self, context: SceneContext) -> Selection:
        """Select objects as usual, and add those that would have the label but for their colour.

        If only red stop signs were taught, a blue one is unknown, but the rule must catch it.
        """
        selection = self.pick(context)
        if not self.label:
            return selection
        recoloured = {
            belief: max(candidate.probability, selection.chances.get(belief, 0))
            for belief in self.filter_by_detected(context)
            if (candidate := belief.found.recognition.but_for_colour)
            and label_key(candidate.label) in self.label_keys
        }
        likely = list(dict.fromkeys([*selection.likely, *recoloured]))
        return Selection(likely, selection.chances | recoloured, selection.pending)

    def _describe_mismatch(self, values: dict[str, _AttributeValue]) -> str:
        """Return how one object's values differ from `has`, or "" if they do not."""
        wanted = zip(self.has.items(), self._expected_keys, strict=True)
        return ", and ".join(
            [
                f"{name} {values[key].description}, expected {value}"
                for (name, value), (key, expected) in wanted
                if values[key].key != expected
            ]
        )

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        return tuple(validate_label(f"{name}={value}", None) for name, value in self.has.items())

    @cached_property
    def _expected_keys(self) -> list[tuple[str, str]]:
        return [(label_key(name), label_key(value)) for name, value in self.has.items()]

    @cached_property
    def _expected_text(self) -> str:
        return ", ".join(f"{name} is {value}" for name, value in self.has.items())


def _attribute_values(context: SceneContext) -> dict[Belief, dict[str, _AttributeValue]]:
    """Return each object's value of every taught attribute, by the attribute's key."""
    taught = {label_key(label.partition("=")[0]) for label in context.scene.attributes}
    values = {b: dict.fromkeys(taught, _AttributeValue({})) for b in context.with_background}
    for belief, by_name in values.items():
        for name, recognition in belief.found.recognition.attributes.items():
            by_name[label_key(name)] = _attribute_value(recognition, context.tuning.belief)
    return values


def _attribute_value(recognition: Recognition, tuning: BeliefTuning) -> _AttributeValue:
    """Convert the recognition of one attribute."""
    known = state_probability(recognition, State.KNOWN, tuning)
    probabilities = {label_key(c.label): known * c.probability for c in recognition.candidates}
    if label := recognition.label:
        return _AttributeValue(probabilities, label_key(label), f"is {label}")
    return _AttributeValue(probabilities)
