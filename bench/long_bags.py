"""Time and memory of `novelty replay` on a bag, and on one ten times as long."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import FOOTAGE, teach_the_flask

from demo.story_bag import write_story_bag


def measured(bag, folder, regions):
    """Seconds from the first frame on, so that loading does not flatter the ratio, and MiB."""
    command = [Path(sys.executable).with_name("novelty"), "replay", bag, "--regions", regions]
    out, began = folder / f"{bag.name} report", time.monotonic()
    process = subprocess.Popen([*command, "--store", folder / "store.db", "--out", out])
    while not out.exists() and process.poll() is None:
        time.sleep(0.01)
    loaded = time.monotonic()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.monotonic() - began, time.monotonic() - loaded, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--regions", default="objects")
    parser.add_argument("--fps", type=int, default=10)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        teach_the_flask(folder, options.regions)
        print("| length | seconds | without loading | peak MiB |")
        for times in (1, 10):
            write_story_bag(bag := folder / f"{times} times", FOOTAGE, options.fps, times)
            whole, playing, memory = measured(bag, folder, options.regions)
            print(f"| {10 * times} s | {whole:.1f} | {playing:.1f} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
