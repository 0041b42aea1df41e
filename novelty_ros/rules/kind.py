"""What a kind of rule is, and the pieces that kinds are built from."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, model_validator

from novelty_ros.documents import Part, Text
from novelty_ros.errors import NoveltyError
from novelty_ros.labels import BACKGROUND, checked_label, label_key
from novelty_ros.scene import Regions, Scene, SceneObject, State


def _checked(label: str) -> str:
    """A label that could never be taught is a mistake in the file."""
    try:
        checked_label(label)
    except NoveltyError as error:
        raise ValueError(str(error)) from error
    if label_key(label) == BACKGROUND:
        raise ValueError("the background is left out of scenes, so no rule can see it")
    return label


Label = Annotated[str, AfterValidator(_checked)]


class CannotJudgeError(Exception):
    """The scene does not say whether the rule holds. The message is the `no_data` reason."""


@dataclass(frozen=True)
class Finding:
    holds: bool
    why: str
    objects: tuple[SceneObject, ...] = ()


class Kind(Part):
    """A kind's fields are its keys in the rule file."""

    @abstractmethod
    def check(self, scene: Scene) -> Finding:
        """Judge one scene, or raise CannotJudgeError."""


class Selector(Part):
    """Picks the objects that match every key given. With none, it picks all."""

    label: Label | None = None
    detected: Text | None = None
    state: Literal["known", "unknown"] | None = None
    zone: Text | None = None

    @model_validator(mode="after")
    def _can_match(self) -> "Selector":
        if self.label and self.state == "unknown":
            raise ValueError("an unknown object has no label, so this matches nothing")
        return self

    def pick(self, scene: Scene) -> tuple[list[SceneObject], list[SceneObject]]:
        """The objects that match, and those that may once they have been examined."""
        objects = list(scene.objects)
        if self.zone:
            if not any(_same(zone, self.zone) for zone in scene.zones):
                raise CannotJudgeError(f"this camera has no zone called {self.zone}")
            objects = [found for found in objects if _same(found.zone, self.zone)]
        if self.detected:
            if not scene.regions.move:
                raise CannotJudgeError("`detected` needs a detector, and the boxes here are fixed")
            if scene.regions is Regions.DETECTIONS and not all(o.detected for o in objects):
                raise CannotJudgeError("`detected` needs a class, and the detector gave none")
            objects = [found for found in objects if _same(found.detected, self.detected)]
        if not (self.label or self.state):
            return objects, []
        require_taught([self.label] if self.label else [], scene)
        return (
            [found for found in objects if self._is_recognised(found)],
            [found for found in objects if found.recognition.state is State.PENDING],
        )

    @property
    def subject(self) -> str:
        """What is picked, for sentences: "unknown person"."""
        words = [
            self.state,
            self.label or self.detected or "objects",
            self.zone and f"in {self.zone}",
        ]
        return " ".join(word for word in words if word)

    def _is_recognised(self, found: SceneObject) -> bool:
        if self.label:
            return _same(found.recognition.label, self.label)
        return found.recognition.state.value == self.state


class Bounds(Part):
    """The values that a number may take, ends included."""

    min: float | None = None
    max: float | None = None
    equals: float | None = None

    @model_validator(mode="after")
    def _is_a_range(self) -> "Bounds":
        if (self.equals is None) == (self.min is None and self.max is None):
            raise ValueError("give either `equals`, or `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`, so this can never hold")
        return self

    def allows(self, value: float) -> bool:
        # Decimal fractions add up inexactly, and 0.1 + 0.2 has to equal 0.3.
        if any(
            end is not None and math.isclose(value, end, rel_tol=1e-12, abs_tol=1e-12)
            for end in (self.min, self.max, self.equals)
        ):
            return True
        above = self.min is None or value > self.min
        below = self.max is None or value < self.max
        return self.equals is None and above and below

    @property
    def expected(self) -> str:
        if self.equals is not None:
            return f"expected {number(self.equals)}"
        ends = {"at least": self.min, "at most": self.max}
        limits = [f"{words} {number(end)}" for words, end in ends.items() if end is not None]
        return f"expected {' and '.join(limits)}"


def require_taught(labels: Iterable[str], scene: Scene) -> None:
    if not scene.taught:
        raise CannotJudgeError("nothing has been taught yet")
    taught = set(map(label_key, scene.taught))
    if missing := [label for label in labels if label_key(label) not in taught]:
        raise CannotJudgeError(f"never taught: {', '.join(missing)}")


def not_examined(objects: Iterable[SceneObject]) -> CannotJudgeError:
    return CannotJudgeError(f"not examined yet: {names(objects)}")


def names(objects: Iterable[SceneObject]) -> str:
    return ", ".join(found.name for found in objects)


def number(value: float) -> str:
    return f"{value:.12g}"


def _same(text: str | None, wanted: str) -> bool:
    return text is not None and label_key(text) == label_key(wanted)
