"""Draws the plots of docs/benchmarks.md. Only `--plot` needs matplotlib."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def add_plot_option(parser: ArgumentParser) -> None:
    """Add the option `--plot`."""
    parser.add_argument("--plot", type=Path, metavar="FILE", help="also draw a plot, as a PNG")


@contextmanager
def plot_grid(
    path: Path, rows: int, columns: int, inches: tuple[int, int], *, sharey: bool = False
) -> Iterator[Any]:
    """Yield an array of axes, (rows, columns), and save their figure afterwards."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=inches, layout="constrained")
    yield figure.subplots(rows, columns, squeeze=False, sharey=sharey)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=80)
