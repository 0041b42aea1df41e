"""The time from one more example to a first answer, with 200 classes, against Avalanche."""

import time

import numpy as np

from benchmarks.arrays import Array, with_labels
from benchmarks.baselines.incremental import AvalancheSLDA
from benchmarks.datasets import cub200
from benchmarks.embedding import Embedder, as_view
from benchmarks.lessons import LEARNER_TUNING, teach, temporary_store
from benchmarks.resources import seconds_for
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table
from novelty_ros.learning.cross_validation import cross_validate
from novelty_ros.learning.fit import fit_model
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.model import recognise
from novelty_ros.store.lessons import Example

LESSONS = 50

TIMES = Table(
    "times",
    Column("ours, in memory", "{in_memory_ms:.1f} ms"),
    Column("ours, written to disk", "{on_disk_ms:.1f} ms"),
    Column("Avalanche, in memory", "{avalanche_ms:.1f} ms"),
    Column("times as fast, in memory", "{speed_up:.0f}"),
)


def measure(run: Run) -> Measurements:
    """Return the median time of a lesson for each method."""
    embedder, (train, test) = Embedder(run), cub200.load(run.data)
    examples, labels = with_labels(embedder.embed_classes(train))
    lessons = [views[0] for views in embedder.embed_classes(test[:LESSONS])]
    peer = AvalancheSLDA(len(train))
    peer.learn(examples, labels)
    with temporary_store() as store:
        teach(store, labels, examples, embedder.space)
        learner = Learner(store)
        assert learner.statistics
        assert learner.model
        statistics, previous = learner.statistics, learner.model
        held_out = cross_validate(statistics)

        def in_memory(label: int, view: Array) -> None:
            key = as_view(view).jpeg
            updated = statistics.learn([Example(str(label), key, key, view)])
            recognise(fit_model(updated, learner.settings, held_out, previous), view)

        def on_disk(label: int, view: Array) -> None:
            learner.teach(str(label), [as_view(view)], embedder.space, 0)

        def avalanche(label: int, view: Array) -> None:
            peer.learn(view[None], np.array([label]))
            peer.predict(view[None])

        times_ms = []
        for method in (in_memory, on_disk, avalanche):
            time.sleep(0.5)  # Lets the previous method's threads stop spinning.
            seconds = [seconds_for(method, *lesson) for lesson in enumerate(lessons)]
            times_ms.append(1000 * np.median(seconds))
    return {TIMES: [(*times_ms, times_ms[2] / times_ms[0])]}


SUITE = Suite(measure, (TIMES,), datasets=("cub200",), tuned=LEARNER_TUNING)
