"""Group unknowns as they stream in: ETH-80's views in a random order, and the two clips."""

import argparse
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from commands import FOOTAGE
from embedded import as_view, embeddings
from sklearn.metrics import adjusted_rand_score

from novelty_ros.config.settings import LearnerSettings, PerceptionSettings
from novelty_ros.io.datasets import pictures_in
from novelty_ros.io.inputs import open_recording
from novelty_ros.learning.clustering import UnknownClusters
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.stream import Player
from novelty_ros.store import unknown_groups
from novelty_ros.store.lessons import Store
from novelty_ros.types.embeddings import Sighting
from novelty_ros.types.time import SECOND
from novelty_ros.viz.contact_sheet import draw_contact_sheet, save_contact_sheet

SEEDS = 20
MOST = LearnerSettings().max_unknowns


def shuffled(things, space, random):
    """Each view is a new track, ten a second. One that is in no announced group stands alone."""
    views, truth = np.concatenate(things), np.repeat(range(len(things)), list(map(len, things)))
    unknowns = UnknownClusters(MOST)
    for step, number in enumerate(random.permutation(len(views)).tolist()):
        seen = {number: as_view(views[number])}
        unknowns.add(Sighting(0, "", "", space, seen, unknown=frozenset(seen)), step * SECOND // 10)
    groups = [unknowns.group_of("", number) or -1 - number for number in range(len(views))]
    return adjusted_rand_score(truth, groups), len(unknowns.waiting())


def one_pass(clip, engine, store):
    """As a fresh start of all the nodes would, on that store. Returns the groups announced."""
    pipeline = CameraPipeline("camera", PerceptionSettings(), engine.backbone.space, count(1))
    player = Player(pipeline, engine, rules=[])
    player.unknowns = UnknownClusters(MOST, *unknown_groups.load(store))
    announced = sum(len(player.play(recorded).unknowns) for recorded in open_recording(clip).frames)
    unknown_groups.save(store, player.unknowns.announced(), engine.backbone.space)
    return announced


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has eth80/")
    parser.add_argument("--number", default="2", help="of the objects; 3 and 5 are for tuning")
    parser.add_argument("--clips", nargs="*", default=["cup.mp4", "box.mp4"])
    parser.add_argument("--sheets", type=Path, default=Path("out"))
    arguments = parser.parse_args()

    engine = InferenceEngine.load(PerceptionSettings())
    folders = sorted((arguments.data / "eth80").glob(f"*[a-z]{arguments.number}"))
    things = [embeddings(engine.backbone, pictures_in(folder)) for folder in folders]
    randoms = map(np.random.default_rng, range(SEEDS))
    index, groups = np.transpose([shuffled(things, engine.backbone.space, r) for r in randoms])
    print(f"adjusted Rand index: mean {index.mean():.3f}, least {index.min():.3f}")
    print(f"groups for {len(things)} objects: mean {groups.mean():.1f}, most {groups.max():.0f}")

    arguments.sheets.mkdir(parents=True, exist_ok=True)
    for clip in arguments.clips:
        with TemporaryDirectory() as folder, closing(Store(Path(folder, "store.db"))) as store:
            first, second = (one_pass(FOOTAGE / clip, engine, store) for _ in range(2))
            sheet = draw_contact_sheet(unknown_groups.load(store)[0])
        save_contact_sheet(sheet, arguments.sheets / f"{clip}.jpg")
        print(f"{clip}: {first} announcements, and {second} on a second pass", flush=True)


if __name__ == "__main__":
    main()
