"""Slow work in steps of one network pass each, so that other work can run in between."""

from collections.abc import Generator
from typing import TypeVar

Result = TypeVar("Result")
Steps = Generator[None, None, Result]
"""A generator that pauses after each step, and returns a result that is not None."""


def finish(steps: Steps[Result]) -> Result:
    """Run all the steps in the caller's thread, and return their result."""
    while (result := advance(steps)) is None:
        pass
    return result


def advance(steps: Steps[Result], count: int = 1) -> Result | None:
    """Run some of the steps. Return the result if the last was among them."""
    try:
        for _ in range(count):
            next(steps)
    except StopIteration as end:
        result: Result = end.value
        return result
    return None
