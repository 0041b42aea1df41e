"""Class-incremental learners and novelty detectors that work on cached embeddings."""

import os
import warnings
from typing import Any, Protocol

import numpy as np
import torch
from scipy.special import softmax
from sklearn.linear_model import LogisticRegressionCV

from benchmarks.arrays import Array

SHRINKAGE = 1e-4
"""The covariance's shrinkage, as in Hayes and Kanan's code for streaming LDA."""

Prediction = tuple[Array | None, dict[str, Array]]
"""Each view's class, or None from a pure detector, and each view's novelty by score name."""


class IncrementalLearner(Protocol):
    """A method that learns classes in steps. They are numbered from 0, in the order they come."""

    def learn(self, examples: Array, labels: Array) -> None:
        """Learn one step's examples, (examples, dimensions)."""

    def predict(self, views: Array) -> Prediction:
        """Classify and score some views, (views, dimensions)."""


class ExampleMemory:
    """A base for methods that are refitted to every example so far, or to the last step's."""

    def __init__(self, *, rehearses: bool = True) -> None:
        self._rehearses = rehearses
        self.examples: Array = np.zeros(0)
        self.labels: Array = np.zeros(0)

    def learn(self, examples: Array, labels: Array) -> None:
        """Store the examples, and refit."""
        if self._rehearses and len(self.examples):
            examples, labels = np.r_[self.examples, examples], np.r_[self.labels, labels]
        self.examples, self.labels = examples, labels
        self._fit()

    def _fit(self) -> None:
        pass


class PlainSLDA(ExampleMemory):
    """Streaming LDA's exact means and covariance, with no prior but the shrinkage.

    The subclasses replace its classifier, and keep its Mahalanobis score.
    """

    def predict(self, views: Array) -> Prediction:
        """Return the classes, and the softmax and Mahalanobis scores."""
        logits, distances = self._logits(views), self._squared_distances(views)
        scores = {"softmax": _softmax_score(logits), "Mahalanobis": distances.min(axis=1)}
        return logits.argmax(axis=1), scores

    def _logits(self, views: Array) -> Array:
        return -self._squared_distances(views) / 2

    def _squared_distances(self, views: Array) -> Array:
        classes, rows = np.unique(self.labels, return_inverse=True)
        means = np.stack([self.examples[self.labels == c].mean(axis=0) for c in classes])
        covariance = np.cov((self.examples - means[rows]).T)
        inverse = np.linalg.inv((1 - SHRINKAGE) * covariance + SHRINKAGE * np.eye(len(covariance)))
        root = np.linalg.cholesky((inverse + inverse.T) / 2)
        distances = torch.cdist(torch.tensor(views @ root), torch.tensor(means @ root))
        return np.asarray(distances.numpy() ** 2)


class Offline(PlainSLDA):
    """Logistic regression that is trained from scratch on all examples at each step."""

    def _fit(self) -> None:
        self._head = LogisticRegressionCV(Cs=np.logspace(0, 3, 4), cv=3, max_iter=300)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            self._head.fit(self.examples, self.labels)

    def _logits(self, views: Array) -> Array:
        logits = np.asarray(self._head.decision_function(views))
        # With two classes, scikit-learn gives only the logit of the second.
        return logits if logits.ndim == 2 else np.stack([np.zeros_like(logits), logits], axis=1)


class LinearLayer(PlainSLDA):
    """One linear layer, which is trained for 30 more epochs at each step."""

    def __init__(self, classes: int, *, rehearses: bool) -> None:
        super().__init__(rehearses=rehearses)
        torch.manual_seed(0)
        self._head = torch.nn.LazyLinear(classes)

    def _fit(self) -> None:
        examples, labels = torch.tensor(self.examples), torch.tensor(self.labels)
        self._logits(self.examples[:1])  # The first call creates the lazy layer's weights.
        optimiser = torch.optim.Adam(self._head.parameters(), lr=0.03)
        for _ in range(30):
            for batch in torch.randperm(len(labels)).split(64):
                optimiser.zero_grad()
                logits = self._head(examples[batch])[:, : labels.max() + 1]
                torch.nn.functional.cross_entropy(logits, labels[batch]).backward()
                optimiser.step()

    def _logits(self, views: Array) -> Array:
        return np.asarray(
            self._head(torch.tensor(views)).detach().numpy()[:, : self.labels.max() + 1]
        )


class AvalancheSLDA:
    """Avalanche's StreamingLDA. As in its example, the first step initialises the covariance."""

    def __init__(self, classes: int) -> None:
        self._classes, self._seen = classes, 0
        self._slda: Any = None

    def learn(self, examples: Array, labels: Array) -> None:
        """Learn the first step as a batch, and later steps one example at a time."""
        features, targets = torch.tensor(examples), torch.tensor(labels)
        self._seen = labels.max() + 1
        if self._slda:
            for feature, target in zip(features, targets, strict=True):
                self._slda.fit(feature[None], target[None])
            return
        os.environ["WANDB_MODE"] = "disabled"  # Avalanche imports this reporting service.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            from avalanche.training.supervised import StreamingLDA
        self._slda = StreamingLDA(
            slda_model=torch.nn.Identity(),
            criterion=torch.nn.CrossEntropyLoss(),
            input_size=features.shape[1],
            num_classes=self._classes,
        )
        self._slda.fit_base(features, targets)

    def predict(self, views: Array) -> Prediction:
        """Return the classes and the softmax score."""
        logits = self._slda.predict(torch.tensor(views)).numpy()[:, : self._seen]
        return logits.argmax(axis=1), {"softmax": _softmax_score(logits)}


class PytorchOOD(ExampleMemory):
    """Three of pytorch-ood's detectors. They do not classify."""

    def _fit(self) -> None:
        from pytorch_ood.detector import KNN, RMD, Mahalanobis

        features = torch.tensor(self.examples), torch.tensor(self.labels)
        self._detectors = {
            "Mahalanobis": Mahalanobis(None).fit_features(*features),
            "relative Mahalanobis": RMD(None).fit_features(*features),
            "nearest neighbour": KNN(None, k=1).fit_features(*features),
        }

    def predict(self, views: Array) -> Prediction:
        """Return each detector's score."""
        features = torch.tensor(views)
        return None, {n: d.predict_features(features).numpy() for n, d in self._detectors.items()}


def _softmax_score(logits: Array) -> Array:
    """Return the probability of all but the likeliest class. 1 - max would round to zero."""
    probabilities = np.sort(softmax(logits.astype(np.float64), axis=1), axis=1)
    return np.asarray(probabilities[:, :-1].sum(axis=1))
