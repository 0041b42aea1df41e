"""The errors whose messages are written for users."""

from collections.abc import Iterator
from contextlib import contextmanager


class NoveltyError(Exception):
    """Bad input. The message names the cause, and is shown without a traceback."""


class BrokenFrameError(NoveltyError):
    """One frame is unusable. It is skipped and counted, and the next one is tried."""


class TooManyBoxesError(BrokenFrameError):
    """A frame has more boxes than the limit. Perception gives it a scene that is marked blind."""


class BusyStoreError(NoveltyError):
    """Another program has locked the store. That does not mean that the store is damaged."""


class DamagedStoreError(NoveltyError):
    """The store's file is damaged, or is not a store at all."""


class CannotLocateError(NoveltyError):
    """An object has no position or speed in metres. The message is published in its place."""


@contextmanager
def as_broken_frame() -> Iterator[None]:
    """Turn any error, such as one from a GPU driver, into a BrokenFrameError."""
    try:
        yield
    except BrokenFrameError:
        raise
    except Exception as error:
        raise BrokenFrameError(repr(error)[:200]) from error


def printable(text: str) -> str:
    """Escape the characters that a terminal would obey instead of showing, such as line breaks."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
