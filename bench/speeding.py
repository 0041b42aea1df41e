"""A limit of 2.5 m/s on vtest.avi, with a real detector's boxes: as filmed, and partly sped up."""

import argparse
from collections import defaultdict
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pets
import yaml
from commands import FOOTAGE
from embedded import Remembering

from novelty_ros.config.settings import DEFAULT_BACKBONE, PerceptionSettings
from novelty_ros.io.camera_file import with_camera_file
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.io.inputs import open_recording
from novelty_ros.io.mot import load_detections
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.stream import Player
from novelty_ros.rules.rule import parse_rules
from novelty_ros.types.box import Box
from novelty_ros.types.time import SECOND
from novelty_ros.types.verdict import RuleState

LIMIT = 2.5
RULE = {"name": "pace", "velocity": {"detected": "person", "max": LIMIT, "unit": "m/s"}}
STRETCHES = [range(start, start + 63) for start in range(60, 720, 120)]
"""Of the clip's frames. Every third is kept, which makes 3 s of each."""
OVER_FOR = 7
"""Frames of a stretch in which a person must be over the limit, by the labels: a second's worth."""


def play(folder, backbone, numbers):
    """Those frames of the clip, counted from 1, at its true rate."""
    with TemporaryDirectory() as scratch:
        (camera := Path(scratch, "camera.yaml")).write_text(
            yaml.safe_dump(pets.camera_file(folder))
        )
        frames = with_camera_file(open_recording(FOOTAGE / "vtest.avi"), camera).frames
    settings = PerceptionSettings(regions="detections", on_ground="person")
    pipeline = CameraPipeline("camera", settings, backbone.space, count(1))
    player = Player(pipeline, InferenceEngine(backbone), parse_rules([RULE]))
    boxes, played = load_detections(folder / "det.txt", "person"), {}
    for number, recorded in enumerate(frames, start=1):
        if number in numbers:
            stamp = len(played) * SECOND // pets.FPS
            given = tuple(boxes.get(number, ()))
            played[number] = player.play(
                RecordedFrame(stamp, stamp, recorded.decode, recorded.viewpoint, given)
            )
    return played


def truths(rows, numbers):
    """By frame and person: the labelled box, and the speed over the two frames either side."""
    labelled = {(int(row[0]), int(row[1])): row for row in rows}
    found = defaultdict(dict)
    for before, number, after in zip(numbers, numbers[2:], numbers[4:], strict=False):
        for person in {person for frame, person in labelled if frame == number}:
            ends = [labelled.get((frame, person)) for frame in (before, after)]
            speed = np.nan
            if all(end is not None for end in ends):
                speed = np.linalg.norm(ends[1][7:9] - ends[0][7:9]) * pets.FPS / 4
            found[number][person] = Box(*labelled[number, person][2:6]), speed
    return found


def reported(played, truth):
    """The people whose labelled box best fits an object of a violated verdict."""
    (verdict,) = played.verdicts
    boxes = [o.box for o in played.scene.objects if o.id in verdict.objects]
    people = set()
    for box in boxes if verdict.state is RuleState.VIOLATED and truth else ():
        person = max(truth, key=lambda person: truth[person][0].iou(box))
        people |= {person} if truth[person][0].iou(box) > 0.3 else set()
    return people


def as_filmed(played, truth):
    starts = [n for n in played if any(e.state is RuleState.VIOLATED for e in played[n].events)]
    false = 0
    for start in starts:
        people, around = reported(played[start], truth[start]), range(start - 7, start + 2)
        speeds = [truth[n][p][1] for p in people for n in around if p in truth[n]]
        false += not (fastest := np.nanmax([0, *speeds])) > LIMIT
        print(f"frame {start}: {played[start].verdicts[0].why}; labelled at {fastest:.1f} m/s")
    print(f"as filmed: {len(starts)} episodes, {false} of them false")


def sped_up(played, truth):
    due = caught = 0
    for stretch in STRETCHES:
        frames = [number for number in stretch if number in played]
        over = [p for n in frames for p, (_, speed) in truth[n].items() if speed > LIMIT]
        speeders = {person for person in over if over.count(person) >= OVER_FOR}
        told = set().union(*(reported(played[n], truth[n]) for n in frames))
        due, caught = due + len(speeders), caught + len(speeders & told)
    print(f"sped up: {caught} of {due} people over the limit are reported")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has pets09/")
    folder = parser.parse_args().data / "pets09"

    every = list(range(1, pets.FRAMES + 1))
    fewer = [n for n in every if not any(n in stretch and n % 3 for stretch in STRETCHES)]
    with Remembering(Backbone(DEFAULT_BACKBONE), "vtest") as backbone:
        for numbers, report in ((every, as_filmed), (fewer, sped_up)):
            report(play(folder, backbone, numbers), truths(pets.labels(folder), numbers))


if __name__ == "__main__":
    main()
