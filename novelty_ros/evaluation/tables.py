"""Arrange the figures of an evaluation as tables of text, for the terminal and the report."""

from dataclasses import astuple, fields
from typing import NamedTuple

from novelty_ros.evaluation.metrics import Accuracy, Metrics, RuleCounts

MAX_CONFUSIONS = 20
"""How many of the most frequent confusions are listed. The JSON has all of them."""


class Table(NamedTuple):
    """A table whose cells may hold users' text, which is not escaped yet."""

    header: list[str]
    rows: list[list[str]]


def summary_tables(metrics: Metrics) -> list[Table]:
    """Return the tables that have any rows."""
    labels = [("(overall)", metrics.overall), *metrics.labels.items()]
    tables = [
        Table(["measure", "value"], _totals(metrics)),
        Table(
            ["label", "boxes", "known", "correct", "precision", "recall", "F1", "AP50"],
            [[label, *_accuracy_cells(accuracy)] for label, accuracy in labels],
        ),
        Table(["label that is not taught"], [[label] for label in metrics.strangers.labels]),
        Table(
            ["labelled", "seen as", "times"],
            [
                [labelled or "(nothing)", seen or "(nothing)", str(count)]
                for labelled, seen, count in map(astuple, metrics.confusions[:MAX_CONFUSIONS])
            ],
        ),
        Table(
            ["rule", *(field.name.replace("_", " ") for field in fields(RuleCounts))],
            [[rule, *map(str, astuple(counts))] for rule, counts in metrics.rules.items()],
        ),
    ]
    return [table for table in tables if table.rows]


def _totals(metrics: Metrics) -> list[list[str]]:
    rows = [
        ["pictures", str(metrics.pictures)],
        ["exact pictures", str(metrics.exact_pictures)],
        ["share of boxes found", _decimal(metrics.found)],
        ["stray unknowns a picture", _decimal(metrics.strangers.strays_per_picture)],
    ]
    if (strangers := metrics.strangers).boxes:
        rows += [
            ["strangers", str(strangers.boxes)],
            ["share of strangers caught", _decimal(strangers.caught)],
            ["share of strangers given a taught label", _decimal(strangers.given_taught_label)],
        ]
    unusable = {"blind pictures": metrics.blind, "pictures skipped as broken": metrics.skipped}
    return rows + [[name, str(count)] for name, count in unusable.items() if count]


def _accuracy_cells(accuracy: Accuracy) -> list[str]:
    counts = accuracy.boxes, accuracy.known, accuracy.correct
    shares = accuracy.precision, accuracy.recall, accuracy.f1, accuracy.ap50
    return [*map(str, counts), *map(_decimal, shares)]


def _decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
