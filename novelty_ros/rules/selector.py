"""Which objects a rule is about."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import model_validator

from novelty_ros.config.documents import DocumentModel, Text
from novelty_ros.rules.belief import Belief, chance_of_state
from novelty_ros.rules.kind import Label
from novelty_ros.rules.survey import CannotJudgeError, SceneContext
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Regions, State


@dataclass(frozen=True)
class Picked:
    likely: list[Belief]
    """Those that match in the likeliest reading."""
    chances: dict[Belief, float]
    """Of all that may match."""
    pending: list[Belief]
    """Those that may, once they have been examined."""

    @cached_property
    def chance_of_count(self) -> list[float]:
        """That none of them matches, that one does, and so on."""
        spread, sure = [1.0], 0
        for chance in self.chances.values():
            if chance == 1:
                sure += 1
                continue
            spread.append(0.0)
            for count in range(len(spread) - 1, 0, -1):
                spread[count] += chance * (spread[count - 1] - spread[count])
            spread[0] *= 1 - chance
        return [0.0] * sure + spread


class Selector(DocumentModel):
    """Picks the objects that match every key given. With none, it picks all."""

    label: Label | None = None
    detected: Text | None = None
    state: Literal["known", "unknown"] | None = None

    @model_validator(mode="after")
    def _can_match(self) -> "Selector":
        if self.label and self.state == "unknown":
            raise ValueError("an unknown object has no label, so this matches nothing")
        return self

    def pick(self, context: SceneContext) -> Picked:
        return context.once((self.label, self.detected, self.state), self._pick)

    @property
    def needs_recognition(self) -> bool:
        return bool(self.label or self.state)

    @cached_property
    def subject(self) -> str:
        """What is picked, for sentences: "unknown person"."""
        return " ".join(filter(None, [self.state, self.label or self.detected or "objects"]))

    def among(self, context: SceneContext) -> list[Belief]:
        """The objects of the detector's class, if one is given."""
        if not self.detected:
            return context.objects
        if not context.scene.regions.move:
            raise CannotJudgeError("`detected` needs a detector, and the boxes here are fixed")
        classes = [belief.found.detected for belief in context.objects]
        if context.scene.regions is Regions.DETECTIONS and not all(classes):
            raise CannotJudgeError("`detected` needs a class, and the detector gave none")
        wanted = label_key(self.detected)
        return [b for b in context.objects if label_key(b.found.detected or "") == wanted]

    def _pick(self, context: SceneContext) -> Picked:
        objects = self.among(context)
        if not self.needs_recognition:
            pending = [b for b in objects if b.pending] if context.scene.has_background else []
            sure = [belief for belief in objects if not belief.pending] if pending else objects
            return Picked(sure, dict.fromkeys(sure, 1.0), pending)
        context.require_taught((self.label,) if self.label else ())
        if self.label:
            key = label_key(self.label)
            likely = [belief for belief in objects if belief.label == key]
            chances = {belief: belief.chances[key] for belief in objects if key in belief.chances}
        else:
            state = State(self.state)
            likely = [belief for belief in objects if belief.found.recognition.state is state]
            chances = {b: p for b in objects if (p := chance_of_state(b.found.recognition, state))}
        return Picked(likely, chances, [belief for belief in objects if belief.pending])
