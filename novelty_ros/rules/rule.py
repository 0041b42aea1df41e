"""The schema of a rule and of a rule file, and the functions that load them."""

import re
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    Field,
    PlainValidator,
    PrivateAttr,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from novelty_ros.config.documents import DocumentModel, Text, load_document
from novelty_ros.config.shapes import Side, parse_shape
from novelty_ros.rules.coverage import why_not_watched
from novelty_ros.rules.kind import Finding, Kind, LoadContext
from novelty_ros.rules.kinds import all_kinds
from novelty_ros.rules.kinds.crossing import Crossing
from novelty_ros.rules.selector import selectors_in
from novelty_ros.rules.survey import (
    CannotJudgeError,
    CountKey,
    DoesNotApplyError,
    SceneContext,
    Zone,
)
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Scene
from novelty_ros.types.shapes import Line, Shape

MAX_RULES = 1000
"""The largest number of rules in one file."""


def _parse_zone(value: object) -> Zone:
    # Numbers without brackets are a mistyped shape, and not the name of a zone.
    if isinstance(value, str) and not re.fullmatch(r"\s*|\(?[\d.]+([ ,()]+[\d.]+){3,}\)?", value):
        return " ".join(value.split())
    return parse_shape(value)


class Condition(DocumentModel):
    """Exactly one kind with an optional zone: the body of a rule, or its `when`.

    `rule_file_model` makes a subclass that has an optional field for each kind.
    """

    zone: Annotated[Zone, PlainValidator(_parse_zone, json_schema_input_type=Any)] | None = None

    @field_validator("zone")
    @classmethod
    def _check_watched(cls, zone: Zone, info: ValidationInfo) -> Zone:
        loading = info.context or LoadContext()
        can_check = not isinstance(zone, str) or loading.zones is not None
        if can_check and (
            why := why_not_watched(zone, loading.picture, tuple(loading.zones or ()))
        ):
            raise ValueError(why)
        return zone

    @model_validator(mode="after")
    def _check_one_kind(self) -> "Condition":
        if sum(isinstance(value, Kind) for _, value in self) != 1:
            kinds = [key for key in type(self).model_fields if key not in Rule.model_fields]
            raise ValueError(f"give exactly one of {', '.join(kinds)}")
        return self

    @cached_property
    def kind(self) -> Kind:
        """The one kind that is given."""
        return next(value for _, value in self if isinstance(value, Kind))

    def evaluate(self, context: SceneContext, key: CountKey) -> Finding:
        """Judge the objects in the zone, or all objects, or raise CannotJudgeError."""
        within = context if self.zone is None else context.within(self.zone)
        if key in context.readings and isinstance(self.kind, Crossing):
            finding = self.kind.check_count(within, context.readings[key])
        else:
            finding = self.kind.check(within)
        if finding.holds and context.scene.blind:
            raise CannotJudgeError(context.scene.blind)
        return finding


class Rule(Condition):
    """A named condition that scenes must meet: one entry of a rule file."""

    name: Text
    camera: Text | None = None
    """The camera that the rule applies to. None means each camera separately."""
    when: Condition | None = None
    """The rule applies only while this condition holds."""
    must_last: float = Field(default=0, ge=0, le=1e6, alias="for")
    """How many seconds the rule must stay broken before it is reported as violated."""
    _classes: tuple[str, ...] = PrivateAttr(default=())

    def model_post_init(self, loading: LoadContext | None, /) -> None:
        """Keep the classes that the rule's file lists."""
        self._classes = tuple(loading.classes) if loading else ()

    @property
    def listed_classes(self) -> tuple[str, ...]:
        """The detector's classes, if the rule's file lists them."""
        return self._classes

    @cached_property
    def shapes(self) -> tuple[Shape, ...]:
        """The zones of the rule and of its `when` that are given in pixels."""
        return tuple(z for z in (self.zone, self.when and self.when.zone) if isinstance(z, Shape))

    @cached_property
    def crossings(self) -> dict[CountKey, tuple[Crossing, Zone | None]]:
        """What the rule and its `when` count over time, each with its zone."""
        return {
            CountKey(self.name, part is self.when): (part.kind, part.zone)
            for part in (self, self.when)
            if part and isinstance(part.kind, Crossing)
        }

    @cached_property
    def lines(self) -> tuple[Line, ...]:
        """The lines at which the rule and its `when` count."""
        return tuple(kind.line for kind, _ in self.crossings.values())

    @cached_property
    def needs_damage(self) -> bool:
        """Whether the rule or its `when` selects by `damaged`."""
        return any(selector.damaged is not None for selector in selectors_in(self))

    @field_validator("camera")
    @classmethod
    def _check_camera(cls, camera: str, info: ValidationInfo) -> str:
        if (cameras := (info.context or LoadContext()).cameras) and camera not in cameras:
            raise ValueError(f"there is no camera {camera!r}; there is {', '.join(cameras)}")
        return camera

    @field_validator("name")
    @classmethod
    def _check_unique_name(cls, name: str, info: ValidationInfo) -> str:
        loading = info.context or LoadContext()
        if name in loading.rule_names:
            raise ValueError(f"an earlier rule is called {name!r} too; give each its own name")
        loading.rule_names.add(name)
        return name

    def check(self, context: SceneContext) -> Finding:
        """Judge one scene, or raise CannotJudgeError, also if `when` does not hold."""
        condition = self.when and self.when.evaluate(context, CountKey(self.name, is_when=True))
        if condition and condition.doubt:
            raise CannotJudgeError(f"its `when` is in doubt: {condition.doubt}")
        if condition and not condition.holds:
            is_certain = condition.score >= context.tuning.certain_score
            error = DoesNotApplyError if is_certain else CannotJudgeError
            raise error(f"its `when` does not hold: {condition.why}")
        return self.evaluate(context, CountKey(self.name))

    def depends_on_inference(self, scene: Scene) -> bool:
        """Return whether the rule or its `when` is judged on the networks' output."""
        return any(part.kind.depends_on_inference(scene) for part in (self, self.when) if part)


class RuleFile(DocumentModel):
    """The top level of a rule file."""

    classes: list[Text] = Field(default=[])
    """Every class that the detector can give."""
    picture_size: tuple[Side, Side] | None = None
    """The picture's width and height in pixels."""
    rules: list[Rule]

    @field_validator("classes")
    @classmethod
    def _share_classes(cls, classes: list[str], info: ValidationInfo) -> list[str]:
        (info.context or LoadContext()).classes = classes
        return classes

    @field_validator("picture_size")
    @classmethod
    def _share_size(cls, size: tuple[float, float], info: ValidationInfo) -> tuple[float, float]:
        (info.context or LoadContext()).picture = Box(0, 0, *size)
        return size


@cache
def rule_file_model() -> type[RuleFile]:
    """Return the model of a rule file, with a key for each built-in and plug-in kind."""
    kinds: dict[str, Any] = {
        key: (kind | None, None) for key, kind in all_kinds({*Rule.model_fields, "for"}).items()
    }
    condition = create_model("Condition", __base__=Condition, **kinds)
    rule: Any = create_model("Rule", __base__=Rule, when=(condition | None, None), **kinds)
    rules = list[rule], Field(max_length=MAX_RULES)
    return create_model("RuleFile", __base__=RuleFile, rules=rules)


def load_rules(path: Path, loading: LoadContext | None = None) -> list[Rule]:
    """Read a rule file, or raise NoveltyError with the file and line of its first mistake."""
    loading = loading or LoadContext()
    loading.folder = path.parent
    return load_document(path, rule_file_model(), "rule file", loading).rules


def parse_rules(rules: list[dict[str, Any]]) -> list[Rule]:
    """Return the rules for entries like those of a rule file, or raise ValidationError."""
    return rule_file_model().model_validate({"rules": rules}, context=LoadContext()).rules
