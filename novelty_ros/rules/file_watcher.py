"""Detect when a rule file, or a file that it refers to, has been saved again."""

from pathlib import Path

from novelty_ros.errors import NoveltyError
from novelty_ros.rules.kind import LoadContext
from novelty_ros.rules.rule import Rule, load_rules


class RuleFileWatcher:
    """A loader for one rule file that can be polled for changes to it and its memory files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._loaded_versions: dict[Path, object] = {}
        self._polled_versions: dict[Path, object] = {}

    def load(self) -> list[Rule]:
        """Read the file and return its rules, or raise NoveltyError."""
        loading, version = LoadContext(), _version(self.path)
        try:
            return load_rules(self.path, loading)
        except NoveltyError:
            raise
        except Exception as error:  # A plug-in may raise anything, and the monitor must go on.
            raise NoveltyError(f"cannot load {self.path}: {error!r}") from error
        finally:  # Also after an error, so that a bad file is not tried again until it changes.
            referenced = {file: _version(file) for file in loading.files}
            self._loaded_versions = referenced | {self.path: version}

    def has_changed(self) -> bool:
        """Return whether a file has changed since the last `load`.

        A change is reported only when two calls in a row see the same files, so that a file is
        not read while it is half written.
        """
        previous = self._polled_versions
        self._polled_versions = {file: _version(file) for file in self._loaded_versions}
        return previous == self._polled_versions != self._loaded_versions


def _version(path: Path) -> object:
    """Return a value that changes whenever the file is saved, or None if there is no file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
