"""How long work says how far it has come, without knowing who is watching."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    def __call__(self, items: Iterable[Item], doing: str, total: int | None) -> Iterable[Item]: ...


def no_progress(items: Iterable[Item], doing: str, total: int | None) -> Iterable[Item]:
    return items
