"""The result of checking one rule against one scene."""

from dataclasses import dataclass
from enum import Enum


class RuleState(str, Enum):
    OK = "ok"
    VIOLATED = "violated"
    NO_DATA = "no_data"


@dataclass(frozen=True)
class Verdict:
    rule: str
    camera: str
    state: RuleState
    why: str
    score: float | None = None
    objects: tuple[int, ...] = ()
