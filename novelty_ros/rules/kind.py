"""What a kind of rule is, and the values that kinds share."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

from pydantic import AfterValidator, ValidationInfo, model_validator

from novelty_ros.config.documents import DocumentModel
from novelty_ros.errors import NoveltyError
from novelty_ros.rules.belief import Belief
from novelty_ros.rules.survey import SceneContext, never_taught
from novelty_ros.rules.wording import number
from novelty_ros.types.labels import BACKGROUND, checked_label, label_key, split_attribute
from novelty_ros.types.scene import Scene

Value = TypeVar("Value")


class Finding(NamedTuple):
    holds: bool
    """In the likeliest reading of the scene, which is the one that `why` tells of."""
    score: float
    """The probability that the rule is broken."""
    why: str
    objects: tuple[int, ...] = ()
    threshold: float = 0.5
    """The score that it takes, for a reading that does not hold to break the rule."""


class Kind(DocumentModel):
    """A kind's fields are its keys in the rule file."""

    @abstractmethod
    def check(self, context: SceneContext) -> Finding:
        """Judge one scene, or raise CannotJudgeError."""

    def rests_on_examination(self, scene: Scene) -> bool:
        """If so, scenes that share an examination are a single piece of evidence."""
        return True


@dataclass
class Loading:
    """What validators are told, and tell, of the rule file that is being read."""

    folder: Path = Path()
    taught: tuple[str, ...] | None = None
    """If given, any other label is a mistake."""
    files: dict[Path, object] = field(default_factory=dict)
    """The other files that the rules draw on, with what they hold."""
    names: set[str] = field(default_factory=set)


def ids(objects: Iterable[Belief]) -> tuple[int, ...]:
    return tuple([belief.id for belief in objects])


def teachable(text: str, loading: Loading | None) -> str:
    """A label that could never be taught is a mistake in the file."""
    try:
        label = checked_label(text)
    except NoveltyError as error:
        raise ValueError(str(error)) from error
    if label == BACKGROUND:
        raise ValueError("the background is left out of scenes, so no rule can see it")
    if loading and loading.taught is not None and (why := never_taught((label,), loading.taught)):
        raise ValueError(why)
    return label


def _label(text: str, info: ValidationInfo) -> str:
    if split_attribute(text):
        raise ValueError(f"{text!r} is an attribute, which only an `attribute` rule can ask for")
    return teachable(text, info.context)


def once_each(by_label: dict[str, Value]) -> dict[str, Value]:
    if len(set(map(label_key, by_label))) < len(by_label):
        raise ValueError("two of these are the same label, since case and spacing do not count")
    return by_label


def _label_as_typed(text: str, info: ValidationInfo) -> str:
    """Were keys tidied, one could silently take the place of another."""
    _label(text, info)
    return text


Label = Annotated[str, AfterValidator(_label)]
ByLabel = Annotated[
    dict[Annotated[str, AfterValidator(_label_as_typed)], Value], AfterValidator(once_each)
]


class Bounds(DocumentModel):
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

    @cached_property
    def span(self) -> tuple[float, float]:
        """A hair wider, since decimal fractions add up inexactly and 0.1 + 0.2 has to be 0.3."""
        low, high = (self.min, self.max) if self.equals is None else (self.equals, self.equals)
        return (
            -math.inf if low is None else low - 1e-12 * (abs(low) + 1),
            math.inf if high is None else high + 1e-12 * (abs(high) + 1),
        )

    def allows(self, value: float) -> bool:
        return self.span[0] <= value <= self.span[1]

    @cached_property
    def expected(self) -> str:
        if self.equals is not None:
            return f"expected {number(self.equals)}"
        ends = {"at least": self.min, "at most": self.max}
        limits = [f"{words} {number(end)}" for words, end in ends.items() if end is not None]
        return f"expected {' and '.join(limits)}"
