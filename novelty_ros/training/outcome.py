"""The result of a training. This module imports no torch, so the command line can import it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int_]
"""Indices into the sequence of samples."""


class Split(NamedTuple):
    """The division of the samples for the trial run."""

    taught: Rows
    """The samples to train on."""
    known: Rows
    """Held-out samples of the taught labels."""
    unknown: Rows
    """All samples of the held-out labels."""


class Metrics(NamedTuple):
    """How well a backbone does on the held-out samples."""

    accuracy: float
    auroc: float | None
    """The AUROC of known against unknown samples, or None if no label could be held out."""
    false_alarms: float
    """The fraction of known samples that were called unknown."""


class Outcome(NamedTuple):
    """The metrics before and after the trial run's training."""

    split: Split
    before: Metrics
    after: Metrics
    min_change: float
    """The smallest change in a metric that counts as better or worse."""

    @property
    def comparisons(self) -> dict[str, tuple[float, float]]:
        """Return (before, after) for each reported metric, by the name that users see."""
        pairs = {"accuracy": (self.before.accuracy, self.after.accuracy)}
        if self.before.auroc is not None and self.after.auroc is not None:
            pairs["novelty AUROC"] = self.before.auroc, self.after.auroc
        return pairs

    @property
    def worse_metrics(self) -> list[str]:
        """Return the names of the metrics that training made worse."""
        pairs = self.comparisons
        return [name for name, (old, new) in pairs.items() if new < old - self.min_change]

    @property
    def is_better(self) -> bool:
        """Return whether training improved some metric, and made none worse."""
        improved = any(new >= old + self.min_change for old, new in self.comparisons.values())
        return improved and not self.worse_metrics
