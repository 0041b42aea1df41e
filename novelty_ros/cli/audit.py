"""The commands `novelty store audit`, `set-aside` and `restore`."""

import json
import re
import time
from typing import Annotated

import typer

from novelty_ros.cli.options import StoreOption
from novelty_ros.cli.terminal import say
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.pipeline.store_audit import (
    MAX_TILES,
    AuditFinding,
    audit_store,
    update_contact_sheet,
)
from novelty_ros.store import exclusions
from novelty_ros.store.exclusions import ExampleId
from novelty_ros.store.opening import open_existing


def audit(
    store: StoreOption,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one line of JSON for each suspect.")
    ] = False,
    all_aside: Annotated[
        bool, typer.Option("--set-aside", help="And stop learning from all of them.")
    ] = False,
) -> None:
    """Rank the examples that are probably mislabelled, and draw them on a contact sheet."""
    with open_existing(store, read_only=not all_aside) as opened:
        report = audit_store(opened)
        for finding in report.findings:
            print(_format_json(finding) if as_json else _format_text(finding))
        say(f"suspects among {report.example_count} examples: {len(report.findings)}")
        if all_aside:
            ids = [finding.example for finding in report.findings]
            _say_aside(exclusions.set_aside(opened, ids, time.time()))
    if sheet := update_contact_sheet(report, store):
        say(f"up to {MAX_TILES} are drawn on {sheet}, each beside what it looks like")


def set_aside(
    examples: Annotated[list[str], typer.Argument(help="As the audit gives them: 12/40.")],
    store: StoreOption,
) -> None:
    """Stop learning from some examples. Their pictures stay."""
    with open_existing(store) as opened:
        _say_aside(exclusions.set_aside(opened, list(map(_parse_id, examples)), time.time()))


def restore(
    store: StoreOption,
    examples: Annotated[list[str] | None, typer.Argument(help="By default all.")] = None,
) -> None:
    """Learn again from examples that were set aside."""
    with open_existing(store) as opened:
        ids = list(map(_parse_id, examples)) if examples else exclusions.list_set_aside(opened)
        say(f"examples restored: {exclusions.set_aside(opened, ids, time.time(), aside=False)}")


def _format_json(finding: AuditFinding) -> str:
    line = {"path": finding.path, "label": finding.label, "suggested": finding.suggested}
    return json.dumps(line | {"example": str(finding.example), "probability": finding.probability})


def _format_text(finding: AuditFinding) -> str:
    text = f"{finding.example}: taught as {finding.label!r}, but looks like {finding.suggested!r}"
    return printable(f"{text}  {finding.path}" if finding.path else text)


def _say_aside(count: int) -> None:
    say(f"examples set aside: {count}; `novelty store restore` brings them back")


def _parse_id(text: str) -> ExampleId:
    if not (found := re.fullmatch(r"([0-9]{1,18})/([0-9]{1,18})", text)):
        raise NoveltyError(f"{text!r} is not an example's number, such as 12/40")
    return ExampleId(int(found[1]), int(found[2]))
