"""Caltech-UCSD Birds 200."""

from pathlib import Path

from benchmarks.datasets.images import pictures_by_class

Classes = list[list[Path]]


def load(data: Path) -> tuple[Classes, Classes]:
    """Return each class's training pictures, and each class's test pictures."""
    train, test = (pictures_by_class(data / "cub200" / part) for part in ("train", "test"))
    return list(train.values()), list(test.values())
