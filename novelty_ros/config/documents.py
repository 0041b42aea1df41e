"""Read a YAML file that a user wrote, or say on which line it is wrong."""

import os
import re
from difflib import get_close_matches
from itertools import count
from pathlib import Path
from typing import Annotated, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    StringConstraints,
    ValidationError,
)
from pydantic_core import ErrorDetails

from novelty_ros.errors import NoveltyError

MAX_BYTES = 256 * 1024
MAX_VALUES = 100_000
"""With aliases written out, so that a small file cannot unfold into a huge one."""

Place = tuple[str | int, ...]
"""The keys and indices that lead to a value."""
Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    AfterValidator(lambda text: " ".join(text.split())),
]
Side = Annotated[FiniteFloat, Field(gt=0)]
BoxInPixels = tuple[FiniteFloat, FiniteFloat, Side, Side]
"""Left, top, width and height."""


class DocumentModel(BaseModel):
    """Any mapping in such a file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


Shape = TypeVar("Shape", bound=DocumentModel)


def expand_path(text: str | os.PathLike[str]) -> Path:
    """With ~ for the home folder. Unlike pathlib, this takes ~notes.yaml for a file's name."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def load_document(path: Path, shape: type[Shape], called: str, context: object = None) -> Shape:
    """`called` is what messages call it: "rule file". `context` is for the shape's validators."""
    document = Document(path, called)
    try:
        return shape.model_validate(document.content, context=context)
    except ValidationError as invalid:
        # A misspelt key also leaves the right one missing. The misspelling is the cause.
        first = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise document.mistake(first["loc"], _explained(first, shape)) from invalid


class Document:
    """YAML in which every value is text, so that labels such as `no` and `007` stay as typed."""

    def __init__(self, path: Path, called: str) -> None:
        self._path = path
        self._lines: dict[Place, int] = {(): 1}
        self._values = count()
        try:
            with path.open("rb") as file:
                source = file.read(MAX_BYTES + 1)
            if len(source) > MAX_BYTES:
                raise NoveltyError(f"{path} is over {MAX_BYTES // 1024} KiB, the limit")
            root = yaml.compose(source, yaml.BaseLoader)
            self.content = self._plain(root, ()) if root else {}
        except OSError as error:
            raise NoveltyError(f"cannot read the {called} {path}: {error.strerror}") from error
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            # Text pasted from a web page brings these, and they look like any other space.
            hint = "; the file has no-break spaces" if "\u00a0".encode() in source else ""
            raise NoveltyError(f"{path}:{line}: not valid YAML: {error.problem}{hint}") from error
        except yaml.YAMLError as error:
            raise NoveltyError(f"{path} is not UTF-8 text, or has a control character") from error
        except (ValueError, OverflowError) as error:
            raise NoveltyError(f"cannot read the {called} {path}: {error}") from error
        except RecursionError as error:
            raise NoveltyError(f"{path} is nested too deeply to be a {called}") from error

    def mistake(self, place: Place, problem: str) -> NoveltyError:
        written: Place = ()
        for step in place:  # A shape may have steps of its own, which the file has not.
            written += (step,) * ((*written, step) in self._lines)
        return NoveltyError(f"{self._path}:{self._lines[written]}: {problem}")

    def _plain(self, node: yaml.Node, place: Place) -> object:
        if next(self._values) > MAX_VALUES:
            raise NoveltyError(f"{self._path} has over {MAX_VALUES} values, the limit")
        if isinstance(node, yaml.ScalarNode):
            return node.value
        if isinstance(node, yaml.SequenceNode):
            entries = [(index, item, item) for index, item in enumerate(node.value)]
        else:
            entries = [(key.value, key, value) for key, value in node.value]
        content: dict[str | int, object] = {}
        for key, start, value in entries:
            if not isinstance(key, str | int):
                raise self.mistake(place, "a key must be plain text")
            self._lines[(*place, key)] = start.start_mark.line + 1
            if key in content:
                raise self.mistake((*place, key), f"`{key}` is given twice")
            content[key] = self._plain(value, (*place, key))
        return list(content.values()) if isinstance(node, yaml.SequenceNode) else content


def _explained(error: ErrorDetails, shape: type[DocumentModel]) -> str:
    key = next((step for step in reversed(error["loc"]) if isinstance(step, str)), "the file")
    match error["type"]:
        case "extra_forbidden" if ":" in key:
            return f"`{key}` needs a space after its colon"
        case "extra_forbidden":
            schema = shape.model_json_schema()
            parts = schema, *schema.get("$defs", {}).values()
            keys = {k for part in parts for k in part.get("properties", ())}
            guesses = [] if key in keys else get_close_matches(key.lower(), sorted(keys), n=1)
            return f"`{key}` does not belong here" + "".join(f"; try `{k}`" for k in guesses)
        case "missing" if isinstance(error["loc"][-1], int):
            return f"`{key}` has too few values"
        case "missing":
            return f"`{key}` is missing"
        case "literal_error" if isinstance(error["input"], str):
            words = re.findall("'(.*?)'", error["ctx"]["expected"])
            guesses = get_close_matches(error["input"].lower(), words, n=1)
            hint = f"try `{guesses[0]}`" if guesses else f"use {error['ctx']['expected']}"
            return f"{key} cannot be {error['input'][:40]!r}; {hint}"
        case "model_type" | "dict_type":
            return f"{key}: expected `key: value` pairs here"
        case "value_error":
            return str(error["ctx"]["error"])
    typed = f" (it is {error['input'][:40]!r})" if isinstance(error["input"], str) else ""
    return f"{key}: {error['msg']}{typed}"
