"""A bag as one stream of records, however it was split, compressed or cut off."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import yaml
import zstandard

from novelty_ros.errors import NoveltyError
from novelty_ros.io.bags import Channel, Record, mcap, ros1, sqlite
from novelty_ros.io.bags.typestore import PICTURES, read_message

FORMATS: dict[str, ModuleType] = {"mcap": mcap, "db3": sqlite, "bag": ros1}
FILE_NAME = re.compile(r"[^.].*?(?:_(\d+))?\.(mcap|db3|bag)(\.zstd|\.active)?")
METADATA = "metadata.yaml"


def is_bag(path: Path) -> bool:
    names = [file.name for file in path.iterdir()] if path.is_dir() else [path.name]
    return METADATA in names or any(map(FILE_NAME.fullmatch, names))


class Bag:
    def __init__(self, path: Path) -> None:
        self.path = path.parent if path.name == METADATA else path
        self.counts: Counter[Channel] = Counter()
        """Of the channels that have messages."""
        self.samples: dict[str, Any] = {}
        """The first readable picture of each topic that has one."""
        self.faults: dict[Path, str] = {}
        """What is wrong with its files, as far as they have been read."""
        self._files = self._find_files() if self.path.is_dir() else [path]
        for file in self._files:
            with self._opened(file) as (storage, plain):
                self._survey(storage, plain)
        if not self.counts:
            cause = next(reversed(self.faults.values()), "it has no messages")
            raise NoveltyError(f"cannot read the bag {self.path}: {cause}")

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        for file in self._files:
            with self._opened(file) as (storage, plain):
                yield from storage.records(plain, topics)

    def _survey(self, storage: ModuleType, file: Path) -> None:
        counts: Counter[Channel] = Counter()
        try:
            try:
                counts = +storage.contents(file)
            except Exception:
                for record in storage.records(file, None):
                    counts[record.channel] += 1
        finally:
            self.counts += counts
            for topic in {c.topic for c in counts if c.type in PICTURES} - self.samples.keys():
                with suppress(StopIteration):
                    pictures = map(read_message, storage.records(file, [topic]))
                    self.samples[topic] = next(filter(None, pictures))

    @contextmanager
    def _opened(self, file: Path) -> Iterator[tuple[ModuleType, Path]]:
        """An error inside is the file's fault, and ends that file alone."""
        name = FILE_NAME.fullmatch(file.name)
        assert name is not None
        with TemporaryDirectory(prefix="novelty-bag-") as scratch:
            plain = _unpacked(file, Path(scratch)) if name[3] == ".zstd" else file
            try:
                yield FORMATS[name[2]], plain
            except PermissionError:
                raise
            except Exception as error:  # Each format and decompressor has errors of its own.
                cause = f" ({error})" if str(error) else ""
                self.faults[file] = f"{file.name} is cut off or damaged{cause}"

    def _find_files(self) -> list[Path]:
        if listed := self._listed():
            for file in listed:
                if not file.is_file():
                    self.faults[file] = f"{file.name} is missing"
            return [file for file in listed if file not in self.faults]
        found = {f: name for f in self.path.iterdir() if (name := FILE_NAME.fullmatch(f.name))}
        # A crash while a file is being compressed leaves it in both forms.
        files = [f for f in found if not (f.suffix == ".zstd" and f.with_suffix("") in found)]
        numbers = {int(found[file][1] or -1): file for file in files}
        if len(files) > 1 and (len(numbers) < len(files) or -1 in numbers):
            names = ", ".join(sorted(file.name for file in files))
            raise NoveltyError(f"{self.path} holds several bags; name one of {names}")
        if not any(found[file][2] == "bag" for file in files):
            self.faults[self.path] = f"it has no readable {METADATA}, as after a crash"
        return [numbers[number] for number in sorted(numbers)]

    def _listed(self) -> list[Path]:
        try:
            about = yaml.safe_load((self.path / METADATA).read_bytes())
            names = [
                Path(n).name for n in about["rosbag2_bagfile_information"]["relative_file_paths"]
            ]
        except (OSError, yaml.YAMLError, LookupError, TypeError):
            return []
        return [self.path / name for name in names if FILE_NAME.fullmatch(name)]


def _unpacked(file: Path, folder: Path) -> Path:
    """As much of it as can be. What is missing shows when it is read."""
    with (
        file.open("rb") as packed,
        (folder / file.stem).open("wb") as plain,
        suppress(zstandard.ZstdError),
    ):
        zstandard.ZstdDecompressor().copy_stream(packed, plain)
    return folder / file.stem
