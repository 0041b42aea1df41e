"""The API of the Rules screen. Every change is an edit of the rule file's text."""

import asyncio
from collections import Counter
from collections.abc import Callable
from itertools import count
from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import Field

from novelty_ros.config.shapes import parse_shape
from novelty_ros.errors import NoveltyError
from novelty_ros.panel import rule_text
from novelty_ros.panel.api.live import latest_scene
from novelty_ros.panel.api.models import Change, Json, ThePanel, Undo
from novelty_ros.panel.panel import Panel
from novelty_ros.panel.rule_file import RuleMistakeError
from novelty_ros.rules.rule import Rule
from novelty_ros.types.scene import State

KIT_RULE_NAME = "the kit is complete"

router = APIRouter(tags=["rules"])
Pixel = Annotated[int, Field(ge=0, le=10**6)]
Zone = Annotated[list[Pixel], Field(min_length=4, max_length=4)] | list[list[Pixel]]


@router.get("/rules")
def read(panel: ThePanel) -> Json:
    """The rule file's text and version, and its rules or else its first mistake."""
    file = panel.rule_file
    text, version = file.read()
    reply: Json = {"file": file.path.name, "text": text, "version": version}
    try:
        rules = file.rules()
    except RuleMistakeError as mistake:
        return reply | {"rules": [], "mistake": {"detail": str(mistake), "line": mistake.line}}
    listed = [
        {"name": rule.name, "line": line, "counts": bool(rule.crossings)}
        for rule, line in zip(rules, rule_text.first_lines(text), strict=False)
    ]
    return reply | {"rules": listed, "mistake": None}


@router.post("/rules/check")
def check(panel: ThePanel, text: Annotated[str, Body(embed=True)]) -> Json:
    """Check a text without saving it. A refusal has the `line` of the mistake."""
    return {"rules": len(panel.rule_file.check(text))}


@router.post("/rules/save")
async def save(
    panel: ThePanel, text: Annotated[str, Body()], version: Annotated[str, Body()]
) -> Change:
    """Replace the file's text. The status is 409 if the file is no longer at this version."""
    await asyncio.to_thread(panel.rule_file.write, text, version)
    panel.reload_rules()
    return Change(message="saved the rules")


@router.post("/rules/add")
async def add(panel: ThePanel, rule: Annotated[Json, Body()]) -> Change:
    """Add a rule, which has the keys of a rule file. A name that is taken gets a number."""
    return await _add(panel, rule, "added the rule")


@router.post("/rules/kit")
async def add_kit(
    panel: ThePanel,
    camera: Annotated[str | None, Body()] = None,
    zone: Annotated[Zone | None, Body()] = None,
) -> Change:
    """Add a rule that the latest scene, or a zone of it, always holds the objects it does now."""
    scene = latest_scene(panel, camera)
    try:
        shape = parse_shape(zone) if zone else None
    except ValueError as error:
        raise NoveltyError(str(error)) from error
    objects = [o for o in scene.objects if not shape or shape.contains_centre_of(o.box)]
    if scene.blind or any(found.recognition.state is State.PENDING for found in objects):
        raise NoveltyError(scene.blind or "an object is still being examined; try again")
    counts = Counter(found.recognition.label for found in objects if found.recognition.label)
    if not counts:
        raise NoveltyError("no known object is there; name the kit's parts first")
    contents: Json = dict(sorted(counts.items()))
    message = f"a complete kit has {', '.join(f'{n} {label}' for label, n in contents.items())}"
    if counts.total() < len(objects):  # Otherwise this very scene would break the rule.
        contents["ignore"] = "unknown"
        message += "; since unknown objects are there now, the rule allows any unknown object"
    rule: Json = {"name": KIT_RULE_NAME, "contains": contents}
    rule |= {"zone": zone} if zone else {}
    rule |= {"camera": scene.camera} if len(panel.feed.camera_names()) > 1 else {}
    return await _add(panel, rule, message)


@router.post("/rules/zone")
async def set_zone(
    panel: ThePanel, name: Annotated[str, Body()], zone: Annotated[Zone, Body()]
) -> Change:
    """Give a rule a zone, in pixels: left, top, width and height, or a polygon's corners."""
    return await _edit(
        panel,
        lambda text, rules: rule_text.with_zone(text, _index(rules, name), zone),
        f"set the zone of {name!r}",
    )


@router.post("/rules/reset")
async def reset(panel: ThePanel, name: Annotated[str, Body(embed=True)] = "") -> Change:
    """Start the count of a `crossing` rule again from zero. With no name, all of them."""
    return Change(message=await panel.reset_counts(name))


@router.post("/rules/remove")
async def remove(panel: ThePanel, name: Annotated[str, Body(embed=True)]) -> Change:
    """Remove a rule."""
    return await _edit(
        panel,
        lambda text, rules: rule_text.without_rule(text, _index(rules, name)),
        f"removed the rule {name!r}",
    )


async def _add(panel: Panel, rule: Json, message: str) -> Change:
    def add(text: str, rules: list[Rule]) -> str:
        wanted, taken = rule.get("name", ""), [earlier.name for earlier in rules]
        names = (f"{wanted} {number}" if number > 1 else wanted for number in count(1))
        return rule_text.with_rule(text, rule | {"name": next(n for n in names if n not in taken)})

    return await _edit(panel, add, message)


async def _edit(panel: Panel, change: Callable[[str, list[Rule]], str], message: str) -> Change:
    before, after = await asyncio.to_thread(panel.rule_file.edit, change)
    panel.reload_rules()
    back = Undo(path="/api/rules/save", body={"text": before.text, "version": after.version})
    return Change(message=message, undo=back)


def _index(rules: list[Rule], name: str) -> int:
    if name not in (names := [rule.name for rule in rules]):
        raise NoveltyError(f"no rule is called {name!r}")
    return names.index(name)
