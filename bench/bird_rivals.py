"""The papers' baselines, and other libraries' methods, on cached embeddings.

Each learns a step's examples, numbered from 0 in the order in which the classes come. It then gives
views a class, or None if it only detects, and a novelty under each of its scores.
"""

import os
import warnings

import numpy as np
import torch
from pytorch_ood.detector import KNN, RMD, Mahalanobis
from scipy.special import softmax
from sklearn.linear_model import LogisticRegressionCV

os.environ["WANDB_MODE"] = "disabled"  # Avalanche imports it.
with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from avalanche.training.supervised import StreamingLDA

CLASSES = 200
SHRINKAGE = 1e-4
"""That of Hayes and Kanan's code."""


def squared_distances(views, means, covariance):
    precision = np.linalg.inv((1 - SHRINKAGE) * covariance + SHRINKAGE * np.eye(len(covariance)))
    root = np.linalg.cholesky((precision + precision.T) / 2)
    return torch.cdist(torch.tensor(views @ root), torch.tensor(means @ root)).numpy() ** 2


class Keeper:
    """Keeps every example, or only the last step's."""

    rehearses = True
    examples = labels = None

    def learn(self, examples, labels):
        if self.rehearses and self.examples is not None:
            examples, labels = np.r_[self.examples, examples], np.r_[self.labels, labels]
        self.examples, self.labels = examples, labels
        self.fit()

    def fit(self):
        pass

    def distances(self, views):
        classes, rows = np.unique(self.labels, return_inverse=True)
        means = np.stack([self.examples[self.labels == c].mean(axis=0) for c in classes])
        return squared_distances(views, means, np.cov((self.examples - means[rows]).T))

    def judge(self, views):
        logits = self.logits(views)
        scores = {"softmax": _doubt(logits), "Mahalanobis": self.distances(views).min(axis=1)}
        return logits.argmax(axis=1), scores


class Offline(Keeper):
    def fit(self):
        self.head = LogisticRegressionCV(Cs=np.logspace(0, 3, 4), cv=3, max_iter=300)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            self.head.fit(self.examples, self.labels)

    def logits(self, views):
        return self.head.decision_function(views)


class FullRehearsal(Keeper):
    """One linear layer, trained on for 30 epochs at each step."""

    def __init__(self):
        torch.manual_seed(0)
        self.head = torch.nn.LazyLinear(CLASSES)

    def fit(self):
        examples, labels = torch.tensor(self.examples), torch.tensor(self.labels)
        self.logits(self.examples[:1])
        optimiser = torch.optim.Adam(self.head.parameters(), lr=0.03)
        for _ in range(30):
            for batch in torch.randperm(len(labels)).split(64):
                optimiser.zero_grad()
                logits = self.head(examples[batch])[:, : labels.max() + 1]
                torch.nn.functional.cross_entropy(logits, labels[batch]).backward()
                optimiser.step()

    def logits(self, views):
        return self.head(torch.tensor(views)).detach().numpy()[:, : self.labels.max() + 1]


class NoRehearsal(FullRehearsal):
    rehearses = False


class PlainSlda(Keeper):
    """The exact means and covariance that streaming gives, with no prior but the shrinkage."""

    def logits(self, views):
        return -self.distances(views) / 2


class Avalanche:
    """As its example has it: the first step's classes start the covariance."""

    slda = None

    def learn(self, examples, labels):
        examples, labels, self.seen = torch.tensor(examples), torch.tensor(labels), labels.max() + 1
        if self.slda:
            for example, label in zip(examples, labels, strict=True):
                self.slda.fit(example[None], label[None])
            return
        self.slda = StreamingLDA(
            slda_model=torch.nn.Identity(),
            criterion=torch.nn.CrossEntropyLoss(),
            input_size=examples.shape[1],
            num_classes=CLASSES,
        )
        self.slda.fit_base(examples, labels)

    def judge(self, views):
        logits = self.slda.predict(torch.tensor(views)).numpy()[:, : self.seen]
        return logits.argmax(axis=1), {"softmax": _doubt(logits)}


class PytorchOod(Keeper):
    def fit(self):
        features = torch.tensor(self.examples), torch.tensor(self.labels)
        self.detectors = {
            "Mahalanobis": Mahalanobis(None).fit_features(*features),
            "relative Mahalanobis": RMD(None).fit_features(*features),
            "nearest neighbour": KNN(None, k=1).fit_features(*features),
        }

    def judge(self, views):
        views = torch.tensor(views)
        return None, {n: d.predict_features(views).numpy() for n, d in self.detectors.items()}


def _doubt(logits):
    """The odds against the likeliest class, which still rank views when its probability is 1.0."""
    return np.sort(softmax(logits.astype(np.float64), axis=1), axis=1)[:, :-1].sum(axis=1)


RIVALS = {
    "offline": Offline,
    "full rehearsal": FullRehearsal,
    "no rehearsal": NoRehearsal,
    "SLDA": PlainSlda,
    "Avalanche's SLDA": Avalanche,
    "pytorch-ood": PytorchOod,
}
