"""The scenario file. Its times are seconds since the recording's first frame."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from novelty_ros.config.documents import DocumentModel, Text, load_document
from novelty_ros.errors import NoveltyError
from novelty_ros.rules.kind import Label, LoadContext
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.labels import BACKGROUND, checked_label

MAX_ENTRIES = 1000


@dataclass
class _LoadContext(LoadContext):
    rules: Sequence[str] = ()


def _seconds(given: object) -> object:
    return re.sub(r"(?<=[\d.])\s*s$", "", given) if isinstance(given, str) else given


def _share(given: object) -> object:
    if isinstance(given, str) and (percent := re.fullmatch(r"(\d+(\.\d*)?)\s*%", given)):
        return float(percent[1]) / 100
    return given


def _is_a_share(share: float) -> float:
    if not 0 < share <= 1:
        raise ValueError("a share is over 0 and up to 1, as in 0.9 or 90%")
    return share


def _teachable(text: str) -> str:
    try:
        return checked_label(text)
    except NoveltyError as error:
        raise ValueError(str(error)) from error


Seconds = Annotated[float, BeforeValidator(_seconds), Field(ge=0, le=1e7)]
Share = Annotated[float, BeforeValidator(_share), AfterValidator(_is_a_share)]


class Lesson(DocumentModel):
    at: Seconds
    label: Annotated[str, AfterValidator(_teachable)]
    point: tuple[float, float] | None = None
    id: PositiveInt | None = None
    all: bool = False
    group: PositiveInt | None = None
    force: bool = False

    @model_validator(mode="after")
    def _has_one_target(self) -> "Lesson":
        if sum(map(bool, [self.point, self.id, self.all, self.group])) > 1:
            raise ValueError("give one of `point`, `id`, `all` and `group`, or none")
        if self.all and self.label != BACKGROUND:
            raise ValueError(f"all that is in view can only be {BACKGROUND}")
        return self


class Window(DocumentModel):
    """Both ends are in it."""

    start: Seconds = Field(default=0, alias="from")
    end: Seconds = Field(default=math.inf, alias="to")

    @model_validator(mode="after")
    def _runs_forward(self) -> "Window":
        if self.start > self.end:
            raise ValueError("`from` is later than `to`")
        return self

    def holds(self, time: float | Doubles, slack: float = 0) -> Any:
        return (self.start - slack - 1e-6 <= time) & (time <= self.end + slack + 1e-6)

    @property
    def when(self) -> str:
        if self.end == math.inf:
            return f"from {self.start:g} s on" if self.start else "throughout"
        return f"from {self.start:g} s to {self.end:g} s"


OF_OBJECTS = {"label", "state", "detected", "zone", "min", "max", "equals"}


class Expectation(Window):
    name: Text | None = None
    share: Share = 1.0

    label: Label | None = None
    state: Literal["known", "unknown", "untrained"] | None = None
    detected: Text | None = None
    zone: Text | None = None
    min: NonNegativeInt | None = None
    max: NonNegativeInt | None = None
    equals: NonNegativeInt | None = None

    rule: Text | None = None
    rule_state: Literal["ok", "violated", "no_data"] | None = Field(default=None, alias="is")
    violated: list[Window] | None = Field(default=None, max_length=MAX_ENTRIES)
    slack: Seconds = 0.5

    @field_validator("violated", mode="before")
    @classmethod
    def _is_a_list(cls, given: object) -> object:
        if isinstance(given, str) and given != "never":
            raise ValueError("`violated` is `never`, or stretches such as {from: 10, to: 12}")
        return [] if given == "never" else [given] if isinstance(given, dict) else given

    @field_validator("rule")
    @classmethod
    def _is_checked(cls, rule: str, info: ValidationInfo) -> str:
        names = (info.context or _LoadContext()).rules
        if not names:
            raise ValueError(f"{rule!r} needs a rule file; give --rules, or `rules` in --params")
        if rule not in names:
            (nearest,) = get_close_matches(rule, names, n=1, cutoff=0)
            raise ValueError(f"no rule is called {rule!r}; did you mean {nearest!r}?")
        return rule

    @model_validator(mode="after")
    def _is_about_one_thing(self) -> "Expectation":
        given = self.model_fields_set
        if not self.rule and (stray := given & {"rule_state", "violated"}):
            raise ValueError(f"`{'is' if 'rule_state' in stray else 'violated'}` needs a `rule`")
        if bool(self.rule) == bool(given & OF_OBJECTS):
            raise ValueError("give either a `rule`, or objects by `label`, `state` or a count")
        if self.rule and (self.rule_state is None) == (self.violated is None):
            raise ValueError("give either `is: ok` or the like, or when it is `violated`")
        if any(one.start < self.start or one.end > self.end for one in self.violated or ()):
            raise ValueError("a stretch in `violated` reaches beyond this `from` and `to`")
        if "slack" in given and self.violated is None:
            raise ValueError("`slack` goes with `violated`")
        if self.label and self.state not in (None, "known"):
            raise ValueError(f"an {self.state} object has no label, so this matches nothing")
        if self.equals is not None and given & {"min", "max"}:
            raise ValueError("give either `equals`, or `min`, `max` or both")
        if self.span[0] > self.span[1] or self.span == (0, math.inf):
            raise ValueError("these `min` and `max` could never hold, or never fail")
        return self

    @property
    def span(self) -> tuple[float, float]:
        """How many objects must match. With no count given, at least one."""
        if self.equals is not None:
            return self.equals, self.equals
        least = int(self.max is None) if self.min is None else self.min
        return least, math.inf if self.max is None else self.max


class Scenario(DocumentModel):
    teach: list[Lesson] = Field(default=[], max_length=MAX_ENTRIES)
    expect: list[Expectation] = Field(default=[], max_length=MAX_ENTRIES)


def load_scenario(path: Path, rules: Sequence[str]) -> Scenario:
    """`rules` are the names of those that the replay checks."""
    return load_document(path, Scenario, "scenario", _LoadContext(rules=rules))
