"""The `novelty evaluate` command."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.cells import cell_len, set_cell_size

from novelty_ros.cli.options import (
    BackboneOption,
    DetectorOption,
    DeviceOption,
    KernelOption,
    RateOption,
    RequiredStoreOption,
    RulesOption,
    ScorerOption,
    SegmenterOption,
    network_settings,
)
from novelty_ros.cli.terminal import TERMINAL
from novelty_ros.config.settings import (
    DEFAULT_BACKBONE,
    DEFAULT_DETECTOR,
    DEFAULT_FALSE_ALARM_RATE,
    DEFAULT_SEGMENTER,
    Kernel,
    LearnerSettings,
    Scoring,
)
from novelty_ros.errors import printable
from novelty_ros.evaluation.run import run_evaluation
from novelty_ros.evaluation.tables import Table, summary_tables
from novelty_ros.rules.rule import load_rules


def evaluate(
    dataset: Annotated[
        Path,
        typer.Argument(help="A COCO JSON file, a YOLO data.yaml or folder, or a VOC folder."),
    ],
    store: RequiredStoreOption,
    rules: RulesOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the HTML report goes.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    split: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The split. By default val, else test, else train."),
    ] = None,
    false_alarm_rate: RateOption = DEFAULT_FALSE_ALARM_RATE,
    scorer: ScorerOption = Scoring.RELATIVE,
    kernel: KernelOption = Kernel.GAUSSIAN,
    backbone: BackboneOption = DEFAULT_BACKBONE,
    detector: DetectorOption = DEFAULT_DETECTOR,
    segmenter: SegmenterOption = DEFAULT_SEGMENTER,
    device: DeviceOption = "auto",
) -> None:
    """Print how well the store's labels are found in a data set, and how often each rule errs."""
    metrics = run_evaluation(
        dataset,
        store,
        load_rules(rules) if rules else [],
        network_settings(backbone, detector, segmenter, device),
        LearnerSettings.checked(
            {"false_alarm_rate": false_alarm_rate, "scorer": scorer, "kernel": kernel}
        ),
        TERMINAL,
        split=split,
        out=out,
    )
    if as_json:
        print(json.dumps(asdict(metrics)))
    else:
        print("\n\n".join(map(_format_table, summary_tables(metrics))))


def _format_table(table: Table) -> str:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows)
