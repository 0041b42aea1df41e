"""Opens the store's SQLite file, runs transactions, and explains errors to the user."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from novelty_ros.config.tuning.store import StoreTuning
from novelty_ros.errors import BusyStoreError, NoveltyError
from novelty_ros.store.schema import (
    APPLICATION_ID,
    FORMAT_4_TABLES,
    FORMAT_VERSION,
    OLDEST_FORMAT_VERSION,
    SCHEMA,
)

BUSY_ADVICE = "another program is busy with it. Try again"
DAMAGE_ADVICE = (
    "it was left as it is. Restore a copy, or save what can still be read with "
    "`novelty store export`"
)
ADVICE = {
    "malformed": DAMAGE_ADVICE,
    "is damaged": DAMAGE_ADVICE,
    "decode": DAMAGE_ADVICE,
    "is full": "nothing was changed. Make room, and try again",
    "I/O error": "nothing was changed. Is the disk full, or failing?",
    "readonly": "it may not be written to, or was moved or replaced while open",
}
"""Advice for the user, by a phrase that occurs in the error's message."""


class Database:
    """A connection to a store's file, which reports every failure as a NoveltyError."""

    def __init__(
        self,
        path: Path,
        *,
        read_only: bool = False,
        lenient: bool = False,
        tuning: StoreTuning = StoreTuning(),
    ) -> None:
        """Open the file. A missing file is an empty store, and is created unless `read_only`.

        `lenient` allows reading what is left of a truncated file.
        """
        self.path, self._advice = path, {} if lenient else ADVICE
        self.tuning = tuning
        with self._explaining_errors():
            if not read_only and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)  # It will hold pictures of whatever the robot saw.
            location = ":memory:" if read_only and _is_blank(path) else path.absolute()
            self._db = sqlite3.connect(location, tuning.busy_timeout_s, isolation_level=None)
            self._db.execute(f"PRAGMA writable_schema = {lenient}")
            for setting in ("synchronous = EXTRA", "foreign_keys = ON", "secure_delete = ON"):
                self._db.execute(f"PRAGMA {setting}")
            # The first read rolls back a killed writer's transaction, which may empty the file.
            self._db.execute("PRAGMA page_count").fetchone()
            if _is_blank(path):
                self._db.executescript(SCHEMA)
            self.read_only = read_only or not os.access(path, os.W_OK)
            """Whether it was opened for reading, or is a file that may not be written to."""
            self._is_old = self._checked_format() < FORMAT_VERSION
            if self._is_old and self.read_only:  # Empty tables stand in for those that it lacks.
                self._db.executescript(FORMAT_4_TABLES.replace("CREATE", "CREATE TEMP"))
            self._db.execute(f"PRAGMA query_only = {self.read_only}")

    def _migrate(self) -> None:
        """Bring a store of an earlier format up to the current one, in one transaction."""
        with self._explaining_errors():
            self._db.executescript(SCHEMA)
        self._is_old = False

    def close(self) -> None:
        """Close the connection."""
        self._db.close()

    def copy_to(self, path: Path) -> None:
        """Write a consistent copy of the store to `path`."""
        with self._explaining_errors(), closing(sqlite3.connect(path)) as copy:
            self._db.backup(copy)

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
        """Run a block as one atomic transaction, which is on disk when the block ends.

        A nested transaction is part of the outer one. `writes` takes the write lock at the start.
        """
        with self._explaining_errors():
            if self._db.in_transaction:
                yield self._db
                return
            with self._db:
                self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield self._db

    def _checked_format(self) -> int:
        if self._db.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise NoveltyError(f"{self.path} is some other program's file, not a store")
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if not OLDEST_FORMAT_VERSION <= version <= FORMAT_VERSION:
            raise NoveltyError(
                f"the store {self.path} has format {version}, and this release reads "
                f"{OLDEST_FORMAT_VERSION} to {FORMAT_VERSION}; "
                "open it with the release that wrote it"
            )
        return int(version)

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            fault = f"cannot use the store {self.path}: {error}"
            if "is locked" in str(error):
                raise BusyStoreError(f"{fault}; {BUSY_ADVICE}") from error
            advice = [text for cause, text in self._advice.items() if cause in str(error)]
            raise NoveltyError("; ".join([fault, *advice[:1]])) from error


def _is_blank(path: Path) -> bool:
    return not path.exists() or path.stat().st_size == 0
