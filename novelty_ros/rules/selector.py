"""The `label`, `detected`, `state` and `damaged` keys, which select a rule's objects.

Plug-ins use `Selector.pick` and the fields of its result (see docs/how-to/own-rule-kind.md).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ValidationInfo, field_validator, model_validator

from novelty_ros.config.documents import DocumentModel
from novelty_ros.rules.belief import Belief, damage_probability, state_probability
from novelty_ros.rules.coverage import why_malformed, why_not_a_class
from novelty_ros.rules.kind import Classes, Labels
from novelty_ros.rules.survey import CannotJudgeError, SceneContext
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Regions, State


@dataclass(frozen=True)
class Selection:
    """The objects of a scene that match a selector, or may match it."""

    likely: list[Belief]
    """The objects that match as the overlay shows them."""
    chances: dict[Belief, float]
    """Every object that may match, with the probability that it does."""
    pending: list[Belief]
    """The objects that are not classified yet, and may match once they are."""

    @cached_property
    def count_distribution(self) -> list[float]:
        """The probability that exactly n objects match, at index n (Poisson binomial)."""
        distribution, certain = [1.0], 0
        for probability in self.chances.values():
            if probability == 1:
                certain += 1
                continue
            distribution.append(0.0)
            for n in range(len(distribution) - 1, 0, -1):
                distribution[n] += probability * (distribution[n - 1] - distribution[n])
            distribution[0] *= 1 - probability
        return [0.0] * certain + distribution


class Selector(DocumentModel):
    """A filter for the objects that match every given key. With no key, all objects match."""

    label: Labels = ()
    """The taught labels, of which an object must have one."""
    detected: Classes = ()
    """The detector's own classes, of which an object must have one."""
    state: Literal["known", "unknown"] | None = None
    """The state, as the overlay shows it."""
    damaged: bool | None = None
    """Whether the object is damaged. One whose damage is not known counts as pending."""

    @field_validator("detected")
    @classmethod
    def _check_classes(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        classes = tuple(getattr(info.context, "classes", ()))
        for name in names:
            if why := why_not_a_class(name, classes) if classes else why_malformed(name):
                raise ValueError(why)
        return names

    @model_validator(mode="after")
    def _check_can_match(self) -> "Selector":
        if self.label and self.state == "unknown":
            raise ValueError("an unknown object has no label, so this matches nothing")
        if self.damaged is not None and self.state == "unknown":
            raise ValueError("only a known object is inspected for damage, so this matches nothing")
        return self

    def pick(self, context: SceneContext) -> Selection:
        """Return the matching objects, or raise CannotJudgeError. Equal selectors share this."""
        return self._by_damage(self._pick_ignoring_damage(context), context)

    @property
    def needs_recognition(self) -> bool:
        """Whether a match depends on the classifier, and not only on the detector."""
        return bool(self.label or self.state)

    @cached_property
    def subject(self) -> str:
        """What is selected, as words for a verdict's sentence, such as "unknown person"."""
        damage = {True: "damaged", False: "undamaged", None: None}[self.damaged]
        nouns = " or ".join(self.label or self.detected) or "objects"
        return " ".join(filter(None, [damage, self.state, nouns]))

    @cached_property
    def label_keys(self) -> tuple[str, ...]:
        """The distinct keys of the labels."""
        return tuple(dict.fromkeys(map(label_key, self.label)))

    def filter_by_detected(self, context: SceneContext) -> list[Belief]:
        """Return the objects of the classes in `detected`, or all if that key is not given.

        If it is the only key, the background objects count too.
        """
        if not self.detected:
            return context.objects
        if not context.scene.regions.has_object_boxes:
            raise CannotJudgeError("`detected` needs a detector, and the boxes here are fixed")
        classes = [belief.found.detected for belief in context.objects]
        if context.scene.regions is Regions.DETECTIONS and not all(classes):
            raise CannotJudgeError("`detected` needs a class, and the detector gave none")
        for name in self.detected:
            context.require_class(name)
        wanted = set(map(label_key, self.detected))
        objects = context.objects if self.needs_recognition else context.with_background
        return [b for b in objects if label_key(b.found.detected or "") in wanted]

    def _pick_ignoring_damage(self, context: SceneContext) -> Selection:
        return context.cached((self.label, self.detected, self.state), self._pick)

    def _by_damage(self, selection: Selection, context: SceneContext) -> Selection:
        if self.damaged is None:
            return selection
        context.require_taught(())
        chances = {
            belief: chance * damage_probability(damage, context.tuning.belief, damaged=self.damaged)
            for belief, chance in selection.chances.items()
            if (damage := belief.found.damage) is not None
        }
        inspected = [belief for belief in selection.likely if belief.found.damage is not None]
        likely = [belief for belief in inspected if belief.found.inspection.damaged is self.damaged]
        uninspected = [belief for belief in selection.likely if belief.found.damage is None]
        return Selection(likely, chances, selection.pending + uninspected)

    def _pick(self, context: SceneContext) -> Selection:
        objects = self.filter_by_detected(context)
        if not self.needs_recognition:
            # A pending object matches, unless it could still turn out to be background.
            pending = [b for b in objects if b.pending] if context.scene.has_background else []
            certain = [belief for belief in objects if not belief.pending] if pending else objects
            return Selection(certain, dict.fromkeys(certain, 1.0), pending)
        context.require_taught(self.label)
        if self.label:
            keys = self.label_keys
            likely = [belief for belief in objects if belief.label in keys]
            chances: dict[Belief, float] = {}
            for key in keys:
                for belief in objects:
                    if key in belief.probabilities:
                        chances[belief] = min(chances.get(belief, 0) + belief.probabilities[key], 1)
        else:
            state, tuning = State(self.state), context.tuning.belief
            likely = [belief for belief in objects if belief.found.recognition.state is state]
            chances = {
                belief: probability
                for belief in objects
                if (probability := state_probability(belief.found.recognition, state, tuning))
            }
        return Selection(likely, chances, [belief for belief in objects if belief.pending])


def selectors_in(part: BaseModel) -> Iterator[Selector]:
    """Yield each selector of a rule, or of a part of one."""
    if isinstance(part, Selector):
        yield part
    for _, value in part:
        if isinstance(value, BaseModel):
            yield from selectors_in(value)
