"""Messages and progress bars on standard error. Standard output is only for results."""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from novelty_ros.errors import printable
from novelty_ros.progress import Reporter

Item = TypeVar("Item")

console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(text: str) -> None:
    """Print a message on standard error, with unprintable characters escaped."""
    console.print(printable(text))


def lesson_suffix(lessons: list[int]) -> str:
    """Return a suffix such as " (lessons 3-8 10)", in the form that `novelty store undo` takes."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(lessons), lambda p: p[1] - p[0])]
    listed = " ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f" (lesson{'s' * (len(lessons) > 1)} {listed})" if lessons else ""


def with_progress(items: Iterable[Item], doing: str, total: int | None) -> Iterator[Item]:
    """Yield the items, and show a progress bar meanwhile if standard error is a terminal."""
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        # Results that share the terminal print above the bar. Piped ones must stay in the pipe.
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        yield from progress.track(items, total, description=doing)


TERMINAL = Reporter(say, with_progress)
