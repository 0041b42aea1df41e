"""Do count rules fire on exactly the frames of vtest.avi where its labels say they should?"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from commands import replay

LIMITS = (3, 5, 7)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has pets09/gt.txt")
    labels = parser.parse_args().data / "pets09/gt.txt"

    rules = [{"name": f"at most {n}", "count": {"detected": "person", "max": n}} for n in LIMITS]
    with TemporaryDirectory() as scratch:
        (rule_file := Path(scratch, "rules.yaml")).write_text(yaml.safe_dump({"rules": rules}))
        options = ["--rules", rule_file, "--detections", labels, "--fps", 7]
        frames = replay("vtest.avi", Path(scratch), *options)

    rows = np.loadtxt(labels, delimiter=",")
    rows = rows[rows[:, 6] != 0]
    people = np.bincount(rows[:, 0].astype(int) - 1, minlength=len(frames))
    for index, limit in enumerate(LIMITS):
        fired = np.array([frame["verdicts"][index]["state"] == "violated" for frame in frames])
        print(
            f"at most {limit} people: due on {sum(people > limit)} frames, fired on {sum(fired)}, "
            f"wrong on {sum(fired != (people > limit))} of {len(frames)}"
        )
    ids = {found["id"] for frame in frames for found in frame["objects"]}
    print(f"{len(ids)} ids for {len(set(rows[:, 1]))} people")


if __name__ == "__main__":
    main()
