"""Anomaly scores that are fitted to normal embeddings alone. Higher means more anomalous."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.spatial.distance import pdist
from sklearn.covariance import LedoitWolf
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import OneClassSVM

from benchmarks.arrays import Array


def one_class_svms(classes: Sequence[Array], views: Array) -> Array:
    """Score with one SVM for each class, as in Bodesheim et al. They share the kernel's width."""
    width = np.median(pdist(np.concatenate(classes), "sqeuclidean"))
    machines = [OneClassSVM(gamma=1 / width, nu=0.1).fit(examples) for examples in classes]
    return np.asarray(-np.max([machine.decision_function(views) for machine in machines], axis=0))


def nearest_neighbour(normal: Array, views: Array) -> Array:
    """Score by the distance to the nearest normal example."""
    return np.asarray(NearestNeighbors(n_neighbors=1).fit(normal).kneighbors(views)[0][:, 0])


def mahalanobis(normal: Array, views: Array) -> Array:
    """Score by the Mahalanobis distance, with Ledoit and Wolf's covariance."""
    return np.asarray(LedoitWolf().fit(normal).mahalanobis(views))


def deep_svdd(normal: Array, views: Array) -> Array:
    """Score with a small network that maps normal examples to one point (Ruff et al. 2018)."""
    torch.manual_seed(0)
    examples = torch.tensor(normal)
    network = torch.nn.Sequential(
        torch.nn.Linear(normal.shape[1], 256, bias=False),
        torch.nn.LeakyReLU(),
        torch.nn.Linear(256, 32, bias=False),
    )
    centre, optimiser = network(examples).mean(0).detach(), torch.optim.Adam(network.parameters())
    for _ in range(20):
        for batch in examples[torch.randperm(len(examples))].split(128):
            optimiser.zero_grad()
            (network(batch) - centre).square().sum(1).mean().backward()
            optimiser.step()
    return np.asarray((network(torch.tensor(views)) - centre).square().sum(1).detach().numpy())
