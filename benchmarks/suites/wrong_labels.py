"""Lessons with wrong labels: how many the audit finds, and how many `teach` refuses."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.arrays import Array, pick, with_labels
from benchmarks.datasets import cub200, eth80
from benchmarks.embedding import Embedder
from benchmarks.lessons import fit, predict, teach, temporary_store
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.audit import find_mislabelled
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.validation import validate_views
from novelty_ros.store import exclusions
from novelty_ros.types.embeddings import EmbeddingSpace, View

CALIBRATE_EVERY = 50
SHARP_CROP = cv2.imencode(".jpg", 255 * np.eye(64, dtype=np.uint8))[1].tobytes()
"""A crop that passes the checks of image quality, so that only a label can be refused."""

AUDIT = Table(
    "audit",
    Column("labels drawn at random", "{random_share:.0%}"),
    Column("wrong", "{wrong:,d}"),
    Column("suspects", "{suspects:,d}"),
    Column("wrong among them", "{wrong_suspects:,d}"),
    Column("accuracy", "{accuracy:.3f}"),
    Column("with the suspects aside", "{audited_accuracy:.3f}"),
    Column("with exactly the wrong ones aside", "{ideal_accuracy:.3f}"),
)
REFUSALS = Table(
    "refusals",
    Column("lessons", "{lessons}"),
    Column("right ones refused", "{right_refused:.1%}"),
    Column("wrong ones refused", "{wrong_refused:.1%}"),
)


def measure(run: Run) -> Measurements:
    """Audit stores with three levels of label noise, and then give lessons one by one."""
    embedder, random = Embedder(run), np.random.default_rng(0)
    train_files, test_files = cub200.load(run.data)
    train, space = embedder.embed_classes(train_files), embedder.space
    if run.tuning_data:
        kept = 2 * len(train[0]) // 3
        train, test = [views[:kept] for views in train], [views[kept:] for views in train]
    else:
        test = embedder.embed_classes(test_files)
    audits = [_audit(train, test, share, space, random) for share in (0, 0.2, 0.4)]

    files = eth80.objects_of(eth80.load(run.data, tuning=run.tuning_data))
    objects = [random.permutation(views)[:5] for views in embedder.embed_classes(files)]
    refusals = [
        (name, *_refusals(classes, space, random, shuffle=shuffle))
        for name, classes, shuffle in [
            ("Birds, shuffled", train, True),
            ("Birds, a kind at a time", train, False),
            ("ETH-80's look-alikes, one at a time", objects, False),
        ]
    ]
    return {AUDIT: audits, REFUSALS: refusals}


def _audit(
    train: Sequence[Array],
    test: Sequence[Array],
    random_share: float,
    space: EmbeddingSpace,
    random: Generator,
) -> Row:
    (examples, truth), (views, test_truth) = with_labels(train), with_labels(test)
    drawn = random.integers(len(train), size=len(truth))
    labels = np.where(random.permutation(len(truth)) < random_share * len(truth), drawn, truth)
    with temporary_store() as store:
        teach(store, labels, examples, space)
        learner = Learner(store)
        models = [learner.model]
        stored, _, origins = exclusions.read_examples_with_origins(store)
        suspects = [suspect.example for suspect in find_mislabelled(stored, space.radius)]
        exclusions.set_aside(store, [origins[s.label, s.picture][0] for s in suspects], 0)
        learner.sync()
    models += [learner.model, fit(labels[labels == truth], examples[labels == truth], space)]
    true_label = {e.tobytes(): str(label) for e, label in zip(examples, truth, strict=True)}
    wrong_suspects = sum(true_label[s.embedding.tobytes()] != s.label for s in suspects)
    accuracies = [predict(model, views).accuracy(test_truth) for model in models]
    return random_share, np.sum(labels != truth), len(suspects), wrong_suspects, *accuracies


def _refusals(
    classes: Sequence[Array], space: EmbeddingSpace, random: Generator, *, shuffle: bool
) -> Array:
    """Return the share of right lessons that are refused, and that under another taught label."""
    examples, truth = with_labels(classes)
    order, refused = random.permutation(len(truth)) if shuffle else np.arange(len(truth)), []
    with temporary_store() as store:
        learner = Learner(store)
        for step, index in enumerate(order):
            label, view = str(truth[index]), View(examples[index], SHARP_CROP)
            others = [o for o in (learner.model.labels if learner.model else ()) if o != label]
            tried = label, pick(others or [label], random)
            refused.append([_is_refused(one, view, space, learner) for one in tried])
            if not refused[-1][0]:
                teach(store, [label], [view.embedding], space)
                learner.sync()
            if step % CALIBRATE_EVERY == 0:
                learner.calibrate()
    return np.asarray(np.mean(refused, axis=0))


def _is_refused(label: str, view: View, space: EmbeddingSpace, learner: Learner) -> bool:
    try:
        validate_views(label, [view], space, learner, force=False)
    except NoveltyError:
        return True
    return False


SUITE = Suite(
    measure,
    (AUDIT, REFUSALS),
    datasets=("cub200", "eth80"),
    tuned="The audit was tuned on the training birds, with a result of this benchmark known.",
    has_tuning_split=True,
)
