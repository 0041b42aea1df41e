"""On vtest.avi with its labelled boxes: do count rules fire when due, and are speeds right?"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pets
import yaml
from commands import FOOTAGE, replay

LIMITS = (3, 5, 7)
REACH = 2
"""The labels' speed is over this many frames before and after."""


def counts(frames, rows):
    people = np.bincount(rows[:, 0].astype(int) - 1, minlength=len(frames))
    for index, limit in enumerate(LIMITS):
        fired = np.array([frame["verdicts"][index]["state"] == "violated" for frame in frames])
        print(
            f"at most {limit} people: due on {sum(people > limit)} frames, fired on {sum(fired)}, "
            f"wrong on {sum(fired != (people > limit))} of {len(frames)}"
        )


def speeds(frames, rows):
    ground = {(int(row[0]), row[1]): row[7:9] for row in rows}
    misplaced, errors = [], []
    for number, person, *box in rows[:, :6]:
        (found,) = (o for o in frames[int(number) - 1]["objects"] if o["box"] == box)
        if found["position"]:
            misplaced.append(np.linalg.norm(found["position"][:2] - ground[number, person]))
        before, after = (ground.get((number + step, person)) for step in (-REACH, REACH))
        if before is not None and after is not None:
            speed = np.linalg.norm(after - before) * pets.FPS / (2 * REACH)
            errors.append(
                abs(np.linalg.norm(found["velocity"]) - speed) if found["velocity"] else np.nan
            )
    print(
        f"median error: position {np.median(misplaced):.2f} m, "
        f"speed {np.nanmedian(errors):.3f} m/s "
        f"(90th percentile {np.nanpercentile(errors, 90):.2f}); "
        f"{np.mean(np.isfinite(errors)):.1%} of {len(errors)} boxes have a speed"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has pets09/")
    folder = parser.parse_args().data / "pets09"

    rules = [{"name": f"at most {n}", "count": {"detected": "person", "max": n}} for n in LIMITS]
    with TemporaryDirectory() as scratch:
        (rule_file := Path(scratch, "rules.yaml")).write_text(yaml.safe_dump({"rules": rules}))
        (camera := Path(scratch, "camera.yaml")).write_text(
            yaml.safe_dump(pets.camera_file(folder))
        )
        options = ["--rules", rule_file, "--detections", folder / "gt.txt", "--fps", pets.FPS]
        options += ["--camera", camera, "--on-ground", "person"]
        frames = replay(FOOTAGE / "vtest.avi", Path(scratch), *options)
    counts(frames, pets.labels(folder))
    speeds(frames, pets.labels(folder))


if __name__ == "__main__":
    main()
