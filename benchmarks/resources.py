"""Measures the time and the memory that something takes."""

import os
import platform
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

Returned = TypeVar("Returned")


def seconds_for(work: Callable[..., object], *arguments: Any) -> float:
    """Call a function, and return how long that took."""
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def in_new_process(work: Callable[..., Returned], *arguments: Any) -> Returned:
    """Call a function in a new process, so that its memory does not count towards another's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def memory_mib(pid: int, *, peak: bool = False) -> float:
    """Return a running process's resident memory, now or at its peak."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)[0]) / 1024


def processor_seconds(pid: int) -> float:
    """Return the user and system time that a running process has used."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main_thread_seconds(pid: int) -> float:
    """Return the time for which a running process's first thread has had a processor."""
    return int(Path(f"/proc/{pid}/task/{pid}/schedstat").read_text().split()[0]) / 1e9


def processor() -> str:
    """Return the name of this computer's CPU, and the number of cores that may be used."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    return f"{model[1] if model else platform.machine()}, {cores} core{'s' * (cores > 1)}"
