"""The schema of the scenario file. Its times are seconds since the recording's first frame."""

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
from novelty_ros.learning.target import Target, checked_place
from novelty_ros.rules.bounds import Bounds
from novelty_ros.rules.kind import Classes, Labels, LoadContext
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.labels import checked_label

MAX_ENTRIES = 1000
"""The longest list that a scenario file may have."""


@dataclass
class ScenarioContext(LoadContext):
    """What the validators of a scenario need to know."""

    rules: Sequence[str] = ()
    """The names of the rules that the replay checks."""


def _strip_seconds_unit(given: object) -> object:
    return re.sub(r"(?<=[\d.])\s*s$", "", given) if isinstance(given, str) else given


def _parse_percentage(given: object) -> object:
    if isinstance(given, str) and (percent := re.fullmatch(r"(\d+(\.\d*)?)\s*%", given)):
        return float(percent[1]) / 100
    return given


def _check_share(share: float) -> float:
    if not 0 < share <= 1:
        raise ValueError("a share is over 0 and up to 1, as in 0.9 or 90%")
    return share


def _check_label(text: str) -> str:
    try:
        return checked_label(text)
    except NoveltyError as error:
        raise ValueError(str(error)) from error


def _parse_value(given: object) -> object:
    return given if isinstance(given, dict) else {"equals": given}


def _check_rule_exists(rule: str, info: ValidationInfo) -> str:
    names = (info.context or ScenarioContext()).rules
    if not names:
        raise ValueError(f"{rule!r} needs a rule file; give --rules, or `rules` in --params")
    if rule not in names:
        (nearest,) = get_close_matches(rule, names, n=1, cutoff=0)
        raise ValueError(f"no rule is called {rule!r}; did you mean {nearest!r}?")
    return rule


def has_come(moment: float, time: float) -> bool:
    """Return whether a frame's `time` is at or after a moment of the scenario."""
    return moment <= time + 1e-6


RuleName = Annotated[Text, AfterValidator(_check_rule_exists)]
Seconds = Annotated[float, BeforeValidator(_strip_seconds_unit), Field(ge=0, le=1e7)]
Share = Annotated[float, BeforeValidator(_parse_percentage), AfterValidator(_check_share)]


class Lesson(DocumentModel):
    """An entry of `teach`. It chooses by `point`, `box`, `id`, `all`, `group` or `seconds`.

    With none of these, the lesson is about the only object in view.
    """

    at: Seconds
    """The lesson uses the first frame at or after this time."""
    label: Annotated[str, AfterValidator(_check_label)]
    point: tuple[float, float] | None = None
    """The x and y, in pixels, of a point on the object."""
    box: tuple[float, float, float, float] | None = None
    """The left, top, width and height, in pixels, of the object."""
    id: PositiveInt | None = None
    """The id of the object."""
    all: bool = False
    """Teach every object in view that is not known as background."""
    group: PositiveInt | None = None
    """The id of a group of unknowns."""
    seconds: Seconds | None = None
    """Watch the scene for this long, and teach all of it as background."""
    negative: bool = Field(default=False, alias="not")
    """The object was given this label by mistake."""
    force: bool = False
    """Teach it even if it is blurred or blank, or looks like another label."""

    @model_validator(mode="after")
    def _check_one_target(self) -> "Lesson":
        if sum(map(bool, [self.point, self.box, self.id, self.all, self.group, self.seconds])) > 1:
            raise ValueError(
                "give one of `point`, `box`, `id`, `all`, `group` and `seconds`, or none"
            )
        try:
            self.target.check(self.label)
        except NoveltyError as error:
            raise ValueError(str(error)) from error
        return self

    @property
    def target(self) -> Target:
        """What the lesson is about."""
        return Target(
            self.id,
            everything=self.all,
            group=self.group,
            place=checked_place(self.point, self.box),
            seconds=self.seconds,
            negative=self.negative,
        )


class Reset(DocumentModel):
    """An entry of `reset`, which starts the count of one `crossing` rule, or of all, again."""

    at: Seconds
    rule: RuleName | None = None


class Window(DocumentModel):
    """An interval of time that includes both of its ends."""

    start: Seconds = Field(default=0, alias="from")
    end: Seconds = Field(default=math.inf, alias="to")

    @model_validator(mode="after")
    def _check_order(self) -> "Window":
        if self.start > self.end:
            raise ValueError("`from` is later than `to`")
        return self

    def contains(self, time: float | Doubles, slack: float = 0) -> Any:
        """Return whether each given time is in the window, widened by `slack` seconds."""
        return (self.start - slack - 1e-6 <= time) & (time <= self.end + slack + 1e-6)

    @property
    def description(self) -> str:
        """The window in words, such as `from 1 s to 2 s`."""
        if self.end == math.inf:
            return f"from {self.start:g} s on" if self.start else "throughout"
        return f"from {self.start:g} s to {self.end:g} s"


OBJECT_KEYS = {"label", "state", "detected", "zone", "min", "max", "equals"}
"""The keys that make an expectation one about objects, and not about a rule."""


class Expectation(Window):
    """An entry of `expect`: a count of matching objects, or a rule's state, in a time window."""

    name: Text | None = None
    """The name in reports. By default, a description of the expectation."""
    share: Share = 1.0
    """The share of the window's frames that must be as expected."""
    judged: Share = 0.9
    """The share of the window's time that must have been judged, as `Coverage` measures it."""

    label: Labels = ()
    state: Literal["known", "unknown", "untrained"] | None = None
    detected: Classes = ()
    """The classes of which the detector must have given one."""
    zone: Text | None = None
    min: NonNegativeInt | None = None
    max: NonNegativeInt | None = None
    equals: NonNegativeInt | None = None

    rule: RuleName | None = None
    rule_state: Literal["ok", "violated", "no_data"] | None = Field(default=None, alias="is")
    """The state that the rule must have."""
    value: Annotated[Bounds | None, BeforeValidator(_parse_value)] = None
    """The number that the rule must have measured, or its range."""
    violated: list[Window] | None = Field(default=None, max_length=MAX_ENTRIES)
    """The intervals in which the rule must be violated. It must not be at any other time."""
    slack: Seconds = 0.5
    """The time by which a violation may start or end early or late."""

    @field_validator("violated", mode="before")
    @classmethod
    def _parse_violated(cls, given: object) -> object:
        if isinstance(given, str) and given != "never":
            raise ValueError("`violated` is `never`, or stretches such as {from: 10, to: 12}")
        return [] if given == "never" else [given] if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _check_combination(self) -> "Expectation":
        given = self.model_fields_set
        if not self.rule and (rule_keys := given & {"rule_state", "value", "violated"}):
            raise ValueError(f"`{min(rule_keys).replace('rule_state', 'is')}` needs a `rule`")
        if bool(self.rule) == bool(given & OBJECT_KEYS):
            raise ValueError("give either a `rule`, or objects by `label`, `state` or a count")
        if self.rule and bool(self.rule_state or self.value) != (self.violated is None):
            raise ValueError(
                "give either `is: ok` or the like, its `value`, or when it is `violated`"
            )
        if any(
            interval.start < self.start or interval.end > self.end
            for interval in self.violated or ()
        ):
            raise ValueError("a stretch in `violated` reaches beyond this `from` and `to`")
        if "slack" in given and self.violated is None:
            raise ValueError("`slack` goes with `violated`")
        if self.label and self.state not in (None, "known"):
            raise ValueError(f"an {self.state} object has no label, so this matches nothing")
        if self.equals is not None and given & {"min", "max"}:
            raise ValueError("give either `equals`, or `min`, `max` or both")
        if self.count_range[0] > self.count_range[1] or self.count_range == (0, math.inf):
            raise ValueError("these `min` and `max` could never hold, or never fail")
        return self

    @property
    def count_range(self) -> tuple[float, float]:
        """The least and the most objects that may match. With no count given, at least one must."""
        if self.equals is not None:
            return self.equals, self.equals
        least = int(self.max is None) if self.min is None else self.min
        return least, math.inf if self.max is None else self.max


class Scenario(DocumentModel):
    """A scenario file: the lessons and resets during a replay, and the expectations to check."""

    teach: list[Lesson] = Field(default=[], max_length=MAX_ENTRIES)
    reset: list[Reset] = Field(default=[], max_length=MAX_ENTRIES)
    expect: list[Expectation] = Field(default=[], max_length=MAX_ENTRIES)


def load_scenario(path: Path, rules: Sequence[str]) -> Scenario:
    """Read a scenario file. `rules` are the names of the rules that the replay checks."""
    return load_document(path, Scenario, "scenario", ScenarioContext(rules=rules))
