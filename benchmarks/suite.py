"""The interface between the runner and the suites."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

from benchmarks.tables import Measurements, Table
from novelty_ros.config.settings import DEFAULT_BACKBONE

ROOT = Path(__file__).parents[1]
"""The repository's root folder."""
SMALL_BACKBONE = "resnet18.a1_in1k"
BACKBONES = {"DINOv2-S": DEFAULT_BACKBONE, "ResNet-18": SMALL_BACKBONE}
"""The backbones that are compared, by their names in the tables."""

Size = TypeVar("Size")


@dataclass
class Run:
    """What one run of a suite works with."""

    data: Path
    """The folder with the data sets, in the layout of docs/credits.md."""
    footage: Path
    """The folder with cup.mp4, box.mp4 and vtest.avi."""
    scratch: Path
    """A folder that is deleted after the run."""
    cache: Path
    """A folder for embeddings, which is kept between runs."""
    options: Namespace
    """The command-line options, including those that the suite has added."""
    smoke: bool = False
    """Whether the data is drawn, and the run only has to show that the code works."""
    tuning_data: bool = False
    """Whether to measure on the tuning split instead of the reported one."""
    processor: str | None = None
    """A suite sets this if it does not measure on this machine's CPU."""
    precision: str | None = None
    """A suite sets this if it does not use the product's precision for that CPU."""

    def size(self, full: Size, smoke: Size) -> Size:
        """Return the protocol's value, or the much smaller one for a smoke run."""
        return smoke if self.smoke else full

    @property
    def backbone(self) -> str:
        """The product's default backbone, or a faster one for a smoke run."""
        return self.size(DEFAULT_BACKBONE, SMALL_BACKBONE)

    @property
    def backbones(self) -> dict[str, str]:
        """The backbones to compare. A smoke run uses only the faster one."""
        return self.size(BACKBONES, {"ResNet-18": SMALL_BACKBONE})

    def new_folder(self) -> Path:
        """Make an empty folder that is deleted after the run."""
        return Path(mkdtemp(dir=self.scratch))


@dataclass(frozen=True)
class Suite:
    """One benchmark. Each module in `suites/` has one, named `SUITE`."""

    measure: Callable[[Run], Measurements]
    tables: tuple[Table, ...]
    """The tables that `measure` returns, in the order in which they are shown."""
    datasets: tuple[str, ...] = ()
    """The files and folders that must exist under `--data`."""
    tuned: str | None = None
    """Sentences that say what was tuned on this suite's data, or None if nothing was."""
    has_tuning_split: bool = False
    """Whether `measure` honours `Run.tuning_data`."""
    add_options: Callable[[ArgumentParser], object] | None = None
    """Adds the suite's own command-line options."""
