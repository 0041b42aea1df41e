"""Generates the reference of the Python API from the docstrings of the public names."""

import ast
import re
from collections.abc import Iterator
from inspect import getsource
from itertools import pairwise
from textwrap import fill

import novelty_ros
from docgen.markdown import page, table

INTRODUCTION = """\
Import these names from `novelty_ros`. [Use it from Python](../how-to/python.md) has examples.

The names on this page are kept from release to release. So are the module paths that this manual
shows, `novelty_ros.errors.NoveltyError`, and the names for
[your own kind of rule](../how-to/own-rule-kind.md). All other names may change.

In the signatures, `File` is a file's name or path. `Pixels` is an RGB array of `uint8` with the
shape (height, width, 3). `PictureLike` is either of them, and `TimedPicture` is a pair of a time in
seconds and a picture. A member of an enumeration equals its text, such as `"unknown"`."""
LINE_LENGTH = 88
FIRST = "Recogniser", "assert_replay"
PUBLIC_MEMBERS = {
    "Box": "left top width height centre right bottom area iou",
    "FrameResult": "scene verdicts events image path overlay",
    "Inspection": "damage flaws why_not damaged",
    "Line": "start end",
    "Mask": "box area to_array to_coco",
    "Polygon": "box",
    "Recognition": "state label novelty candidates attributes",
    "Scene": "stamp camera objects blind background_objects",
    "SceneObject": "id box recognition detected pixel_velocity examined zone location mask "
    "inspection damage name",
}
"""The public members of those classes that also have members for the package's own use."""


def python_api_page() -> str:
    """Return the text of the page."""
    blocks = [INTRODUCTION]
    for name in [*FIRST, *sorted(set(novelty_ros.__all__) - set(FIRST))]:
        (definition,) = ast.parse(getsource(getattr(novelty_ros, name))).body
        blocks.append(f"## {name}")
        if isinstance(definition, ast.FunctionDef):
            blocks += _function(definition, name)
        elif isinstance(definition, ast.ClassDef):
            blocks += _class(definition)
    return page("Python API", blocks)


def _class(definition: ast.ClassDef) -> Iterator[str]:
    def is_public(member: str) -> bool:
        listed = PUBLIC_MEMBERS.get(definition.name)
        return member in listed.split() if listed else not member.startswith("_")

    yield _docstring(definition)
    rows = [(f"`{n}`", f"`{kind}`", text) for n, kind, text in _fields(definition) if is_public(n)]
    yield table(("member", "type or value", "meaning"), rows)
    for method in definition.body:
        if not isinstance(method, ast.FunctionDef) or method.decorator_list:
            continue
        if method.name == "__init__":
            yield from _function(method, definition.name)
        elif is_public(method.name):
            yield f"### {definition.name}.{method.name}"
            yield from _function(method, method.name)


def _fields(definition: ast.ClassDef) -> Iterator[tuple[str, str, str]]:
    """Yield the name, the type or value, and the docstring of each field and property."""
    for item, following in pairwise([*definition.body, ast.Pass()]):
        text = str(ast.literal_eval(following.value)) if isinstance(following, ast.Expr) else ""
        match item:
            case ast.AnnAssign(target=ast.Name(name), annotation=annotation):
                yield name, ast.unparse(annotation).replace("'", ""), text
            case ast.Assign(targets=[ast.Name(name)], value=value):
                yield name, ast.unparse(value), text
            case ast.FunctionDef(
                decorator_list=[ast.Name("property" | "cached_property")],
                returns=ast.expr() as returns,
            ):
                yield item.name, ast.unparse(returns), _docstring(item)


def _function(definition: ast.FunctionDef, name: str) -> list[str]:
    """Return a function's signature as a block of code, and its docstring."""
    arguments = ast.unparse(definition.args).removeprefix("self").removeprefix(", ")
    result = ast.unparse(definition.returns) if definition.returns else "None"
    line = f"{name}({arguments}) -> {result}".removesuffix(" -> None").replace("=", " = ")
    # Break the line only between arguments, by treating all other spaces as part of a word.
    words = re.sub(r"(?<!,) ", "\0", line)
    signature = fill(words, LINE_LENGTH, subsequent_indent="    ").replace("\0", " ")
    return [f"```python\n{signature}\n```", _docstring(definition)]


def _docstring(definition: ast.ClassDef | ast.FunctionDef) -> str:
    return ast.get_docstring(definition) or ""
