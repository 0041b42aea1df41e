"""`novelty store audit`, and setting its suspects aside."""

import json
import os
import re
import time
from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.cli.options import StoreOption
from novelty_ros.cli.terminal import say
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.learning.audit import find_mislabelled
from novelty_ros.store import exclusions
from novelty_ros.store.erasure import audit_path
from novelty_ros.store.exclusions import Place
from novelty_ros.store.opening import open_existing
from novelty_ros.viz.contact_sheet import draw_suspects, save_contact_sheet

ON_THE_SHEET = 100
Tile = tuple[str, str, list[bytes]]


def audit(
    store: StoreOption,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line a suspect.")] = False,
    all_aside: Annotated[
        bool, typer.Option("--set-aside", help="And stop learning from all of them.")
    ] = False,
) -> None:
    """Rank the examples that are probably mislabelled, and draw them on a contact sheet."""
    with open_existing(store, read_only=not all_aside) as opened:
        with opened.transaction():
            examples = [example for batch in opened.examples() for example in batch]
            space, origins = opened.space(), exclusions.origins(opened)
        suspects = find_mislabelled(examples, space.radius) if space else []
        doubted = {suspect.example.picture for suspect in suspects}
        models = {e.label: e.picture for e in examples if e.picture not in doubted}
        places: list[Place] = []
        tiles: list[Tile] = []
        for example, suggested, probability in suspects:
            place, source = origins[example.label, example.picture]
            path = os.fsdecode(source) if source else None
            places.append(place)
            if as_json:
                line = {"path": path, "label": example.label, "suggested": suggested}
                print(json.dumps(line | {"example": str(place), "probability": probability}))
            else:
                words = f"{place}: taught as {example.label!r}, but looks like {suggested!r}"
                print(printable(f"{words}  {path}" if path else words))
            if len(tiles) < ON_THE_SHEET:
                crops = map(opened.crop, filter(None, [example.picture, models.get(suggested)]))
                tiles.append((f"{place} {example.label}", f"{suggested}?", list(crops)))
        say(f"suspects among {len(examples)} examples: {len(suspects)}")
        if all_aside:
            _say_aside(exclusions.set_aside(opened, places, time.time()))
    _save(tiles, audit_path(store))


def set_aside(
    examples: Annotated[list[str], typer.Argument(help="As the audit gives them: 12/40.")],
    store: StoreOption,
) -> None:
    """Stop learning from some examples. Their pictures stay."""
    with open_existing(store) as opened:
        _say_aside(exclusions.set_aside(opened, list(map(_place, examples)), time.time()))


def restore(
    store: StoreOption,
    examples: Annotated[list[str] | None, typer.Argument(help="By default all.")] = None,
) -> None:
    """Learn again from examples that were set aside."""
    with open_existing(store) as opened:
        places = list(map(_place, examples)) if examples else exclusions.lying_aside(opened)
        say(f"examples restored: {exclusions.set_aside(opened, places, time.time(), aside=False)}")


def _save(tiles: list[Tile], sheet: Path) -> None:
    if tiles:
        save_contact_sheet(draw_suspects(tiles), sheet)
        say(f"up to {ON_THE_SHEET} are drawn on {sheet}, each beside what it looks like")
    else:
        sheet.unlink(missing_ok=True)


def _say_aside(count: int) -> None:
    say(f"examples set aside: {count}; `novelty store restore` brings them back")


def _place(text: str) -> Place:
    if not (found := re.fullmatch(r"([0-9]{1,18})/([0-9]{1,18})", text)):
        raise NoveltyError(f"{text!r} is not an example's number, such as 12/40")
    return Place(int(found[1]), int(found[2]))
