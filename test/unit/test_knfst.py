from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from samples import view
from scipy.linalg import null_space
from scipy.spatial.distance import cdist

from novelty_ros.config.settings import Kernel
from novelty_ros.config.tuning.fitting import KNFSTTuning
from novelty_ros.learning.scorers.kernels import KernelFunction
from novelty_ros.learning.scorers.knfst import StreamingKNFST
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.store.lessons import Example

WIDTH = KNFSTTuning().gaussian_width
NEW = np.stack([view(seed % 5, 0.8, 100 + seed).embedding for seed in range(20)])


def bins(rows):
    both = np.hstack([np.maximum(rows, 0), np.maximum(-rows, 0)]).astype(float)
    return both / both.sum(axis=1, keepdims=True)


KERNELS = {
    "gaussian": lambda a, b: np.exp(-cdist(a, b, "sqeuclidean") / WIDTH),
    "intersection": lambda a, b: np.minimum(bins(a)[:, None], bins(b)).sum(axis=2),
    "exponential": lambda a, b: np.exp(2 * KERNELS["intersection"](a, b) - 2),
}


def examples(labels, count=24):
    views = [(seed % labels, view(seed % labels, 0.7, seed)) for seed in range(count)]
    return [Example(str(label), seen.jpeg, b"", seen.embedding) for label, seen in views]


def by_label(taught):
    return {one.label: [e for e in taught if e.label == one.label] for one in taught}


def streamed(taught, kernel="gaussian", tuning=KNFSTTuning()):
    fitter = StreamingKNFST(KernelFunction(Kernel(kernel), 1.0, WIDTH), tuning)
    for end in range(1, len(taught) + 1):
        fitter = fitter.with_sample(by_label(taught[:end]))
    return fitter


def scores(fitter, views):
    lda = StreamingLDA.from_examples(
        [e.label for e in fitter.examples], np.stack([e.embedding for e in fitter.examples])
    )
    return fitter.fit(lda, 1.0).ood_score(views, np.zeros((len(views), len(lda.labels))))


def reference_scores(taught, kernel, views):
    """An orthonormal basis of the centred examples, and the null space of their scatter in it."""
    rows, labels = np.stack([e.embedding for e in taught]), np.array([e.label for e in taught])
    gram, similarities = kernel(rows, rows), kernel(views, rows)
    if len(set(labels)) == 1:  # The origin stands in for a second class.
        gram, labels = np.pad(gram, (0, 1)), np.append(labels, "origin")
        similarities = np.pad(similarities, [(0, 0), (0, 1)])
    centring = np.eye(len(gram)) - 1 / len(gram)
    values, vectors = np.linalg.eigh(centring @ gram @ centring)
    basis = centring @ vectors[:, values > 1e-9] / np.sqrt(values[values > 1e-9])
    same = labels[:, None] == labels
    within = basis.T @ gram @ (np.eye(len(gram)) - same / same.sum(axis=0))
    projection = basis @ null_space(within @ within.T, rcond=1e-10)
    assert projection.shape[1] == len(set(labels)) - 1
    points = [(gram @ projection)[labels == c].mean(axis=0) for c in sorted(by_label(taught))]
    return cdist(similarities @ projection, points, "sqeuclidean")


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("labels", [1, 2, 4])
def test_streaming_gives_the_papers_distances_up_to_their_unit(kernel, labels):
    taught = examples(labels)
    actual = scores(streamed(taught, kernel), NEW)
    expected = reference_scores(taught, KERNELS[kernel], NEW)
    np.testing.assert_allclose(actual / actual.max(), expected / expected.max(), atol=1e-3)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_labels_examples_land_on_one_point_even_if_repeated(kernel):
    taught = examples(4)
    taught += [taught[0]._replace(picture=b"again %d" % n) for n in range(5)]
    found = scores(streamed(taught, kernel), np.stack([e.embedding for e in taught]))
    own = np.eye(4, dtype=bool)[[int(e.label) for e in taught]]
    assert found[own].max() < 1e-5 < 0.5 < found[~own].min()


def test_a_new_example_takes_one_row_of_the_kernel_and_of_the_factor(monkeypatch):
    taught = examples(3)
    fitter = streamed(taught[:-1])
    fitter = replace(fitter, kernel=(kernel := Mock(wraps=fitter.kernel)))
    monkeypatch.setattr(np.linalg, "cholesky", factor := Mock(wraps=np.linalg.cholesky))
    fitter.with_sample(by_label(taught))
    assert [len(call.args[0]) for call in kernel.call_args_list] == [1]
    assert [len(call.args[0]) for call in factor.call_args_list] == [1]


@pytest.mark.parametrize("gone", [0, 11, 23])
def test_taking_an_example_out_is_as_if_it_had_never_come(gone):
    taught = examples(3)
    rest = taught[:gone] + taught[gone + 1 :]
    undone = streamed(taught).with_sample(by_label(rest))
    np.testing.assert_allclose(scores(undone, NEW), scores(streamed(rest), NEW), atol=1e-5)


def test_the_labels_share_a_bounded_number_of_examples():
    taught = examples(1, 30) + examples(4)[1::4] + examples(4)[2::4]
    kept = streamed(taught, tuning=KNFSTTuning(max_examples=12)).examples
    assert sorted(e.label for e in kept) == list("000011112222")
