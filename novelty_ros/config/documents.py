"""Read, validate and format a user's YAML file. Errors give the line that is wrong."""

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
    StringConstraints,
    ValidationError,
)
from pydantic_core import ErrorDetails

from novelty_ros.errors import NoveltyError

MAX_BYTES = 256 * 1024
"""The largest file that is accepted."""
MAX_VALUES = 100_000
"""The most values in a file after aliases are expanded, which could otherwise make it huge."""

Place = tuple[str | int, ...]
"""The keys and indices that lead to a value."""
Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    AfterValidator(lambda text: " ".join(text.split())),
]
"""A string that is not empty, with its white space normalised."""


class DocumentModel(BaseModel):
    """The base class for a mapping in a user's file. It refuses unknown keys, NaN and infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def as_list(given: object) -> object:
    """Let a key that takes a list of names take one name too. Use this as a `BeforeValidator`."""
    if given == []:
        raise ValueError("this list is empty, so it matches nothing")
    return () if given is None else given if isinstance(given, list | tuple) else [given]


Model = TypeVar("Model", bound=DocumentModel)


def expand_path(text: str | os.PathLike[str]) -> Path:
    """Expand ~ to the home folder. Unlike pathlib, this accepts ~notes.yaml as a file's name."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def inline_yaml(mapping: object) -> str:
    """Return a mapping on one line, in YAML's flow style: `{label: mug, max: 1}`."""
    text: str = yaml.safe_dump(
        mapping, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6
    )
    return text.strip()


def load_document(path: Path, model: type[Model], file_kind: str, context: object = None) -> Model:
    """Read a YAML file as an instance of `model`. Raises NoveltyError if it is invalid.

    `file_kind` names the file in messages, such as "rule file". `context` is passed to the model's
    validators.
    """
    document = Document(path, file_kind)
    try:
        return model.model_validate(document.content, context=context)
    except ValidationError as invalid:
        # A misspelt key also makes the correct key missing. Report the misspelling, as the cause.
        first = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise document.error_at(first["loc"], _describe_error(first, model)) from invalid


class Document:
    """A parsed YAML file that knows the line of each value.

    Every scalar is read as text, so that labels such as `no` and `007` stay as they were typed.
    """

    def __init__(self, path: Path, file_kind: str) -> None:
        self._path = path
        self._lines: dict[Place, int] = {(): 1}
        self._value_count = count()
        try:
            with path.open("rb") as file:
                source = file.read(MAX_BYTES + 1)
            if len(source) > MAX_BYTES:
                raise NoveltyError(f"{path} is over {MAX_BYTES // 1024} KiB, the limit")
            root = yaml.compose(source, yaml.BaseLoader)
            self.content = self._convert(root, ()) if root else {}
        except OSError as error:
            raise NoveltyError(f"cannot read the {file_kind} {path}: {error.strerror}") from error
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            # Text pasted from a web page often has no-break spaces, which look like normal ones.
            hint = "; the file has no-break spaces" if "\u00a0".encode() in source else ""
            raise NoveltyError(f"{path}:{line}: not valid YAML: {error.problem}{hint}") from error
        except yaml.YAMLError as error:
            raise NoveltyError(f"{path} is not UTF-8 text, or has a control character") from error
        except (ValueError, OverflowError) as error:
            raise NoveltyError(f"cannot read the {file_kind} {path}: {error}") from error
        except RecursionError as error:
            raise NoveltyError(f"{path} is nested too deeply to be a {file_kind}") from error

    def error_at(self, place: Place, problem: str) -> NoveltyError:
        """Return an error that starts with the file's name and the line of `place`."""
        in_file: Place = ()
        for step in place:  # Skip the steps that pydantic adds, which are not in the file.
            in_file += (step,) * ((*in_file, step) in self._lines)
        return NoveltyError(f"{self._path}:{self._lines[in_file]}: {problem}")

    def _convert(self, node: yaml.Node, place: Place) -> object:
        """Convert a YAML node to strings, lists and dicts, and record the line of each entry."""
        if next(self._value_count) > MAX_VALUES:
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
                raise self.error_at(place, "a key must be plain text")
            self._lines[(*place, key)] = start.start_mark.line + 1
            if key in content:
                raise self.error_at((*place, key), f"`{key}` is given twice")
            content[key] = self._convert(value, (*place, key))
        return list(content.values()) if isinstance(node, yaml.SequenceNode) else content


def _describe_error(error: ErrorDetails, model: type[DocumentModel]) -> str:
    """Return a pydantic error as a sentence for the user, with a suggestion if possible."""
    key = next((step for step in reversed(error["loc"]) if isinstance(step, str)), "the file")
    match error["type"]:
        case "extra_forbidden" if ":" in key:
            return f"`{key}` needs a space after its colon"
        case "extra_forbidden":
            json_schema = model.model_json_schema()
            parts = json_schema, *json_schema.get("$defs", {}).values()
            keys = {k for part in parts for k in part.get("properties", ())}
            suggestions = [] if key in keys else get_close_matches(key.lower(), sorted(keys), n=1)
            return f"`{key}` does not belong here" + "".join(f"; try `{k}`" for k in suggestions)
        case "missing" if isinstance(error["loc"][-1], int):
            return f"`{key}` has too few values"
        case "missing":
            return f"`{key}` is missing"
        case "literal_error" if isinstance(error["input"], str):
            words = re.findall("'(.*?)'", error["ctx"]["expected"])
            suggestions = get_close_matches(error["input"].lower(), words, n=1)
            hint = f"try `{suggestions[0]}`" if suggestions else f"use {error['ctx']['expected']}"
            return f"{key} cannot be {error['input'][:40]!r}; {hint}"
        case "model_type" | "dict_type":
            return f"{key}: expected `key: value` pairs here"
        case "value_error":
            return str(error["ctx"]["error"])
    typed = f" (it is {error['input'][:40]!r})" if isinstance(error["input"], str) else ""
    return f"{key}: {error['msg']}{typed}"
