"""Notice when a rule file, or one that it draws on, has been saved again."""

from pathlib import Path

from novelty_ros.errors import NoveltyError
from novelty_ros.rules.kind import Loading
from novelty_ros.rules.rule import Rule, load_rules


class RuleFileWatcher:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._loaded: dict[Path, object] = {}
        self._last_seen: dict[Path, object] = {}

    def load(self) -> list[Rule]:
        loading, before = Loading(), _version(self.path)
        try:
            return load_rules(self.path, loading)
        except NoveltyError:
            raise
        except Exception as error:  # From another package's kind. The monitor has to go on.
            raise NoveltyError(f"cannot load {self.path}: {error!r}") from error
        finally:  # A bad file is not tried again until it changes.
            self._loaded = {file: _version(file) for file in loading.files} | {self.path: before}

    def has_changed(self) -> bool:
        """Only once it is as it was at the last asking, so that half a file is not read."""
        seen, self._last_seen = self._last_seen, {file: _version(file) for file in self._loaded}
        return seen == self._last_seen != self._loaded


def _version(path: Path) -> object:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
