"""A whole replay of bottles.mp4, taught by three points: its pace, and how right its counts are."""

import numpy as np
import yaml

from benchmarks.commands import whole_replay
from benchmarks.datasets import bottles
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table

TAUGHT_AT_S = 1

PACE = Table(
    "pace",
    Column("video", "{video_s:.1f} s"),
    Column("replay", "{replay_s:.1f} s"),
    Column("processor time", "{processor_s:.1f} s"),
    Column("times the video's pace", "{pace:.2f}"),
    Column("labelled frames with the right count", "{right:.1%} of {labelled:d}"),
)


def measure(run: Run) -> Measurements:
    """Replay with an empty store and a scenario. Count from the frame after its lessons."""
    lessons = [{"at": TAUGHT_AT_S, "label": "bottle", "point": list(p)} for p in bottles.POINTS]
    scenario = run.scratch / "scenario.yaml"
    was_learned = {"from": 2, "to": 5, "label": "bottle"}
    scenario.write_text(yaml.safe_dump({"teach": lessons, "expect": [was_learned]}))
    cost, frames = whole_replay(run, run.data / bottles.CLIP, "--expect", scenario)
    taught = next(number for number, frame in enumerate(frames) if frame["time"] >= TAUGHT_AT_S)
    is_right = [
        sum(found["label"] == "bottle" for found in frames[number]["objects"]) == count
        for number, count in bottles.counts(run.data).items()
        if number > taught
    ]
    video_s = frames[-1]["time"]
    pace = video_s, cost.seconds, cost.processor_s, video_s / cost.seconds
    return {PACE: [(*pace, np.mean(is_right), len(is_right))]}


SUITE = Suite(
    measure,
    (PACE,),
    datasets=(bottles.FOLDER,),
    tuned="This clip was used to make the search and the work of each frame faster.",
)
