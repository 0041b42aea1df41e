"""Our defaults against the plain node, on the clips. Each runs in a process of its own."""

import argparse
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pets
from commands import FOOTAGE
from embedded import model_of
from plain import Plain

from novelty_ros.cli.bench import stages_of
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.io.inputs import open_recording
from novelty_ros.io.mot import with_detections
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.stream import Player
from novelty_ros.replay.timing import peak_memory
from novelty_ros.types.box import Box

PEOPLE, FIRST_VIEWS = "vtest.avi", 5


def shots_of(clip, data):
    if clip != PEOPLE:
        return open_recording(FOOTAGE / clip).frames
    recording = open_recording(FOOTAGE / clip, fps=pets.FPS)
    return with_detections(recording, data / "pets09/gt.txt", "person").frames


def people(data):
    """By frame from 0 and box: who it is, and how many earlier views of them there are."""
    seen, who = defaultdict(count), defaultdict(dict)
    for number, person, *box in sorted(pets.labels(data / "pets09")[:, :6].tolist()):
        who[int(number) - 1][Box(*box)] = f"person {person:g}", next(seen[person])
    return who


def taught(clip, data):
    """The people from their first views, or the flask from the first second of its clip."""
    engine = InferenceEngine.load(
        PerceptionSettings(regions="frame" if clip == PEOPLE else "objects")
    )
    if clip != PEOPLE:
        photos = islice(shots_of("cup.mp4", data), 0, 27, 6)
        lessons = [("flask", v.embedding) for s in photos for v in engine.examples(s.decode())]
    else:
        who = people(data)
        lessons = [
            (name, engine.backbone.embed(recorded.decode(), [box])[0])
            for number, recorded in enumerate(shots_of(clip, data))
            for box, (name, earlier) in who[number].items()
            if earlier < FIRST_VIEWS
        ]
    return model_of(*zip(*lessons, strict=True), engine.backbone.space)


def ours(clip, data, model, _):
    settings = PerceptionSettings(regions="detections" if clip == PEOPLE else "objects")
    engine = InferenceEngine.load(settings)
    pipeline = CameraPipeline(clip, settings, engine.backbone.space, count(1))
    pipeline.model, player = model, Player(pipeline, engine, [])
    stages, scenes = (
        stages_of(player),
        (player.play(recorded).scene for recorded in shots_of(clip, data)),
    )
    labels = {n: {o.box: o.recognition.label for o in s.objects} for n, s in enumerate(scenes)}
    return labels, stages, peak_memory()


def plain(clip, data, model, every):
    node, frames = Plain(model, searches=clip != PEOPLE), enumerate(shots_of(clip, data))
    labels = {number: node.labels(recorded) for number, recorded in islice(frames, 0, None, every)}
    return labels, node.stages, peak_memory()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has pets09/")
    parser.add_argument("--clips", nargs="+", default=[PEOPLE, "cup.mp4", "box.mp4"])
    parser.add_argument(
        "--every", type=int, default=1, help="frames, for the plain node, which treats each alone"
    )
    options = parser.parse_args()

    def apart(work, *arguments):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            return process.submit(work, *arguments).result()

    for clip in options.clips:
        model, rates, answers = apart(taught, clip, options.data), [], []
        for node in (ours, plain):
            labels, stages, memory = apart(node, clip, options.data, model, options.every)
            rates.append(len(labels) / sum(stages.seconds["all, with decoding"]))
            answers.append(labels)
            print(f"\n{clip}, {node.__name__}: {rates[-1]:.2f} frames a second, peak {memory}")
            print(*stages.table(len(labels)), sep="\n", flush=True)
        print(f"{clip}: {rates[0] / rates[1]:.1f} times the plain node")
        if clip == PEOPLE:
            who = people(options.data)
            asked = [
                (n, b, w[0]) for n in answers[1] for b, w in who[n].items() if w[1] >= FIRST_VIEWS
            ]
            right = [np.mean([got[n].get(b) == name for n, b, name in asked]) for got in answers]
            print(f"right, of {len(asked)} boxes: ours {right[0]:.1%}, plain {right[1]:.1%}")


if __name__ == "__main__":
    main()
