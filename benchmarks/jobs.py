"""Slow parts of a suite, whose results are cached until the code changes.

So a run that was stopped resumes, and several processes that run one suite share its work.
"""

import fcntl
import hashlib
import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.embedding import cache_file
from benchmarks.suite import ROOT
from benchmarks.tables import Row


class Job(NamedTuple):
    """A measurement that gives a list for JSON. Only the code and `key` may affect its result."""

    key: object
    measure: Callable[[], Row]


def cached_file(
    folder: Path, key: object, write: Callable[[Path], object], *, wait: bool = True
) -> Path:
    """Return the file for a key, and have it written first if it does not exist.

    If another process is writing it, this waits, or else raises BlockingIOError.
    """
    path = cache_file(folder / "jobs" / _code_digest(), "", key)
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        if not path.exists():
            write(unfinished := path.with_suffix(".part"))
            unfinished.rename(path)
    return path


def run_jobs(folder: Path, jobs: Sequence[Job]) -> list[Row]:
    """Return each job's row. Those that another process is working on are left until the end."""

    def file_of(job: Job, *, wait: bool) -> Path:
        return cached_file(
            folder, job.key, lambda path: path.write_text(json.dumps(job.measure())), wait=wait
        )

    for job in jobs:
        try:
            file_of(job, wait=False)
        except BlockingIOError:
            continue
    return [json.loads(file_of(job, wait=True).read_bytes()) for job in jobs]


@cache
def _code_digest() -> str:
    files = sorted([*ROOT.glob("novelty_ros/**/*.py"), *ROOT.glob("benchmarks/**/*.py")])
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]
