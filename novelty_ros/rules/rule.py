"""A rule, and the file that lists them."""

import re
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from novelty_ros.config.documents import BoxInPixels, DocumentModel, Text, load_document
from novelty_ros.rules.kind import Finding, Kind, Loading
from novelty_ros.rules.kinds import all_kinds
from novelty_ros.rules.survey import DoesNotApplyError, SceneContext, Zone
from novelty_ros.types.box import Box

MAX_RULES = 1000


def _zone(given: object) -> Zone:
    try:
        if isinstance(given, str) and not re.fullmatch(r"[\d.]+([ ,]+[\d.]+){3}", given):
            return TypeAdapter(Text).validate_python(given)
        return Box(*TypeAdapter(BoxInPixels).validate_python(given))
    except ValidationError as error:
        raise ValueError("a zone is a name, or [left, top, width, height] in pixels") from error


class Condition(DocumentModel):
    """Exactly one kind. `rule_file` gives it a field for each."""

    zone: Annotated[Zone, PlainValidator(_zone, json_schema_input_type=Any)] | None = None

    @model_validator(mode="after")
    def _has_one_kind(self) -> "Condition":
        if sum(isinstance(value, Kind) for _, value in self) != 1:
            kinds = [key for key in type(self).model_fields if key not in Rule.model_fields]
            raise ValueError(f"give exactly one of {', '.join(kinds)}")
        return self

    @cached_property
    def kind(self) -> Kind:
        return next(value for _, value in self if isinstance(value, Kind))

    def check(self, context: SceneContext) -> Finding:
        return self.kind.check(context if self.zone is None else context.within(self.zone))


class Rule(Condition):
    name: Text
    camera: Text | None = None
    when: Condition | None = None
    must_last: float = Field(default=0, ge=0, le=1e6, alias="for")
    """Seconds for which it must be broken to be violated."""

    @field_validator("name")
    @classmethod
    def _is_its_own(cls, name: str, info: ValidationInfo) -> str:
        loading = info.context or Loading()
        if name in loading.names:
            raise ValueError(f"an earlier rule is called {name!r} too; give each its own name")
        loading.names.add(name)
        return name

    def check(self, context: SceneContext) -> Finding:
        if self.when and not (condition := self.when.check(context)).holds:
            raise DoesNotApplyError(f"its `when` does not hold: {condition.why}")
        return super().check(context)


class RuleFile(DocumentModel):
    rules: list[Rule]


@cache
def rule_file() -> type[RuleFile]:
    """Its shape, with our kinds and those of other packages."""
    kinds: dict[str, Any] = {
        key: (kind | None, None) for key, kind in all_kinds({*Rule.model_fields, "for"}).items()
    }
    condition = create_model("Condition", __base__=Condition, **kinds)
    rule: Any = create_model("Rule", __base__=Rule, when=(condition | None, None), **kinds)
    rules = list[rule], Field(max_length=MAX_RULES)
    return create_model("RuleFile", __base__=RuleFile, rules=rules)


def load_rules(path: Path, loading: Loading | None = None) -> list[Rule]:
    loading = loading or Loading()
    loading.folder = path.parent
    return load_document(path, rule_file(), "rule file", loading).rules


def parse_rules(rules: list[dict[str, Any]]) -> list[Rule]:
    """From what a rule file would list."""
    return rule_file().model_validate({"rules": rules}, context=Loading()).rules
