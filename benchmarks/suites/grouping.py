"""Grouping of unknowns as they stream in: ETH-80's views in a random order, and two clips."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from sklearn.metrics import adjusted_rand_score

from benchmarks.arrays import Array, generators, with_labels
from benchmarks.datasets import clips
from benchmarks.embedding import Embedder, as_view
from benchmarks.lessons import temporary_store
from benchmarks.replaying import new_stream
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.config.settings import LearnerSettings, PerceptionSettings
from novelty_ros.io.datasets import pictures_in
from novelty_ros.io.inputs import open_recording
from novelty_ros.learning.clustering import UnknownClusters
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.types.embeddings import EmbeddingSpace, Sighting
from novelty_ros.types.time import SECOND

SHUFFLED = Table(
    "shuffled",
    Column("adjusted Rand index: mean", "{mean_index:.3f}"),
    Column("lowest", "{min_index:.3f}"),
    Column("groups for 8 objects: mean", "{mean_groups:.1f}"),
    Column("most", "{max_groups:.0f}"),
)
ANNOUNCEMENTS = Table(
    "announcements",
    Column("announcements", "{clip}"),
    Column("first pass", "{first_pass:d}"),
    Column("second pass", "{second_pass:d}"),
)


def measure(run: Run) -> Measurements:
    """Group one object of each kind in 20 orders, and play each clip twice."""
    embedder = Embedder(run)
    folders = sorted((run.data / "eth80").glob(f"*[a-z]{3 if run.tuning_data else 2}"))
    objects = embedder.embed_classes(list(map(pictures_in, folders)))
    trials = [_group(objects, embedder.space, random) for random in generators(run.size(20, 2))]
    index, groups = np.transpose(trials)
    engine = InferenceEngine.load(PerceptionSettings(backbone=run.backbone))
    played = () if run.tuning_data else (clips.FLASK, clips.BOX)
    return {
        SHUFFLED: [(index.mean(), index.min(), groups.mean(), groups.max())],
        ANNOUNCEMENTS: [_announcements(run, clip, engine) for clip in played],
    }


def _group(objects: Sequence[Array], space: EmbeddingSpace, random: Generator) -> tuple[float, int]:
    """Stream each view as a new track, ten a second. Return the Rand index and the group count."""
    (views, truth), clusters = with_labels(objects), UnknownClusters(LearnerSettings().max_unknowns)
    for step, track in enumerate(random.permutation(len(views)).tolist()):
        seen = {track: as_view(views[track])}
        clusters.add(Sighting(0, "", "", space, seen, unknown=frozenset(seen)), step * SECOND // 10)
    # A view that is in no announced group counts as a group of its own.
    groups = [clusters.group_of("", track) or -1 - track for track in range(len(views))]
    return adjusted_rand_score(truth, groups), len(clusters.waiting())


def _announcements(run: Run, clip: str, engine: InferenceEngine) -> Row:
    """Play a clip twice on one store, as if the nodes were restarted in between."""
    counts = []
    with temporary_store() as store:
        for _ in range(2):
            stream = new_stream(engine, PerceptionSettings(), store, persist_groups=True)
            frames = open_recording(clips.path_of(run, clip)).frames
            counts.append(sum(len(stream.process(frame).unknowns) for frame in frames))
            stream.teaching.groups.save()
    return clip, *counts


SUITE = Suite(
    measure,
    (SHUFFLED, ANNOUNCEMENTS),
    datasets=("eth80",),
    tuned="The limits for grouping were chosen on the [tuning data](methods.md#grouping), with "
    "this page's results known. The rule that leaves out smudges and cut-off boxes was made with "
    "box.mp4 known.",
    has_tuning_split=True,
)
