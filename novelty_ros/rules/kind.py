"""The base class of rule kinds, their result, and the field types for labels in rule files.

Plug-ins import `Finding`, `Kind` and `ids` from here (see docs/how-to/own-rule-kind.md).
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from novelty_ros.config.documents import DocumentModel, Text, as_list
from novelty_ros.errors import NoveltyError
from novelty_ros.rules.belief import Belief
from novelty_ros.rules.survey import SceneContext, describe_untaught
from novelty_ros.types.box import Box
from novelty_ros.types.labels import BACKGROUND, checked_label, label_key, split_attribute
from novelty_ros.types.scene import Scene
from novelty_ros.types.shapes import Shape

Value = TypeVar("Value")


class Finding(NamedTuple):
    """The result of checking one rule against one scene, before debouncing."""

    holds: bool
    """Whether the rule holds for the objects as the overlay shows them."""
    score: float
    """The probability that the rule is broken."""
    why: str
    """The sentence for the verdict. Like `holds`, it describes what is shown."""
    objects: tuple[int, ...] = ()
    """The ids of the objects concerned."""
    deciding: Sequence[Belief] = ()
    """The objects whose misreading could explain a broken rule. By default, those of `objects`."""
    value: float | None = None
    """The number that was measured, if the kind measures one."""
    doubt: str = ""
    """Why it is not known if the rule holds. It makes the rule `no_data`, with its `value`."""


class Kind(DocumentModel):
    """The base class of every kind of rule. A subclass's fields are its keys in the rule file."""

    @abstractmethod
    def check(self, context: SceneContext) -> Finding:
        """Judge one scene, or raise CannotJudgeError."""

    def depends_on_inference(self, scene: Scene) -> bool:
        """Return whether the finding comes from the networks' output, and not from tracking.

        If so, two scenes that share one inference result cannot confirm each other.
        """
        return True


@dataclass
class LoadContext:
    """The state that validators share while one rule file is read (pydantic's `context`)."""

    folder: Path = Path()
    """The folder in which relative paths start."""
    taught: tuple[str, ...] | None = None
    """The taught labels. If they are given, any other label in the file is a mistake."""
    classes: Sequence[str] = ()
    """The detector's classes. If the file lists them, any other `detected` is a mistake."""
    picture: Box | None = None
    """The box around the whole picture, if the file gives its size."""
    zones: Sequence[tuple[str, Shape]] | None = None
    """Perception's zones. If they are given, a rule's zone must be or overlap one of them."""
    cameras: Sequence[str] = ()
    """The cameras' names. If they are given, any other camera is a mistake."""
    files: dict[Path, object] = field(default_factory=dict)
    """The other files that the rules refer to, each with its parsed contents."""
    rule_names: set[str] = field(default_factory=set)
    """The names of the rules that have been read so far."""


def ids(objects: Iterable[Belief]) -> tuple[int, ...]:
    """Return the objects' ids, for `Finding.objects`."""
    return tuple([belief.id for belief in objects])


def validate_label(text: str, loading: LoadContext | None) -> str:
    """Return the tidied label or attribute, or raise ValueError if no scene could contain it."""
    try:
        label = checked_label(text)
    except NoveltyError as error:
        raise ValueError(str(error)) from error
    if label == BACKGROUND:
        raise ValueError("the background is left out of scenes, so no rule can see it")
    if (
        loading
        and loading.taught is not None
        and (why := describe_untaught((label,), loading.taught))
    ):
        raise ValueError(why)
    return label


def require_distinct_labels(by_label: dict[str, Value]) -> dict[str, Value]:
    """Return the mapping, or raise ValueError if two of its keys spell the same label."""
    if len(set(map(label_key, by_label))) < len(by_label):
        raise ValueError("two of these are the same label, since case and spacing do not count")
    return by_label


def _validate_object_label(text: str, info: ValidationInfo) -> str:
    if split_attribute(text):
        raise ValueError(f"{text!r} is an attribute, which only an `attribute` rule can ask for")
    return validate_label(text, info.context)


def _validate_mapping_key(text: str, info: ValidationInfo) -> str:
    """Validate a label but return it as typed: a tidied key could overwrite another silently."""
    _validate_object_label(text, info)
    return text


Label = Annotated[str, AfterValidator(_validate_object_label)]
"""The type of a field that holds an object's label."""
Labels = Annotated[tuple[Label, ...], BeforeValidator(as_list)]
"""The type of a field that holds one label, or a list of them."""
Classes = Annotated[tuple[Text, ...], BeforeValidator(as_list)]
"""The type of a field that holds one of a detector's classes, or a list of them."""
ByLabel = Annotated[
    dict[Annotated[str, AfterValidator(_validate_mapping_key)], Value],
    AfterValidator(require_distinct_labels),
]
"""The type of a field that maps labels to values."""
