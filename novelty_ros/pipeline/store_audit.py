"""Audits a store: finds the examples that are probably mislabelled, and draws them."""

import os
from pathlib import Path
from typing import NamedTuple

from novelty_ros.learning.audit import find_mislabelled
from novelty_ros.store import exclusions
from novelty_ros.store.erasure import audit_path
from novelty_ros.store.exclusions import ExampleId
from novelty_ros.store.lessons import Store
from novelty_ros.viz.contact_sheet import draw_suspects, save_contact_sheet

MAX_TILES = 100
"""The largest number of suspects that the contact sheet shows."""

Tile = tuple[str, str, list[bytes]]
"""Two captions, and the JPEGs of a suspect and of an example of its suggested label."""


class AuditFinding(NamedTuple):
    """An example that is probably mislabelled."""

    example: ExampleId
    label: str
    suggested: str
    """The label that the example looks like."""
    probability: float
    """The probability that the example's label is wrong."""
    path: str | None
    """The file that the example was learned from, if there was one."""


class AuditReport(NamedTuple):
    """The result of an audit."""

    example_count: int
    """The number of examples that were checked."""
    findings: list[AuditFinding]
    """The suspects, with the most suspicious first."""
    tiles: list[Tile]
    """The contact sheet's tiles, for the first `MAX_TILES` findings."""


def audit_store(store: Store) -> AuditReport:
    """Find the examples that are probably mislabelled. The store is not changed."""
    examples, space, origins = exclusions.read_examples_with_origins(store)
    suspects = find_mislabelled(examples, space.radius) if space else []
    suspect_pictures = {example.picture for example, _, _ in suspects}
    exemplars = {e.label: e.picture for e in examples if e.picture not in suspect_pictures}
    findings: list[AuditFinding] = []
    tiles: list[Tile] = []
    for example, suggested, probability in suspects:
        example_id, source = origins[example.label, example.picture]
        path = os.fsdecode(source) if source else None
        findings.append(AuditFinding(example_id, example.label, suggested, probability, path))
        if len(tiles) < MAX_TILES:
            crops = map(store.crop, filter(None, [example.picture, exemplars.get(suggested)]))
            tiles.append((f"{example_id} {example.label}", f"{suggested}?", list(crops)))
    return AuditReport(len(examples), findings, tiles)


def update_contact_sheet(report: AuditReport, store_path: Path) -> Path | None:
    """Draw the suspects on a contact sheet beside the store, and return the sheet's path.

    If there are no suspects, delete the sheet of any earlier audit and return None.
    """
    sheet = audit_path(store_path)
    if not report.tiles:
        sheet.unlink(missing_ok=True)
        return None
    save_contact_sheet(draw_suspects(report.tiles), sheet)
    return sheet
