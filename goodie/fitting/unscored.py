"""Answers for the nodes that resemble no labelled one, and that no held-out label can check."""

import numpy as np

from goodie.fitting.classes import Learner
from goodie.methods.quilt.experts import spread_evenly
from goodie.methods.quilt.known import Known
from goodie.methods.quilt.views import Views
from goodie.ops.adjacency import Adjacency

TRUST = 0.75  # in their probabilities; the rest is spread evenly


def homophily(graph: Adjacency, labels: np.ndarray) -> float:
    """How much more often than by chance linked labels agree, from 0 to 1 (Newman, 2003)."""
    ends = labels[graph.entries[:, graph.entries[0] != graph.entries[1]]]
    one, other = ends[:, (ends >= 0).all(axis=0)]
    if len(np.unique(one)) < 2:
        return 0.0
    chance = np.square(np.bincount(one) / len(one)).sum()
    return max(0.0, float((np.mean(one == other) - chance) / (1 - chance)))


def evened(
    learner: Learner, p: np.ndarray, factors: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities and answers of `rows`, with less regard for the labels' class sizes.

    As far as classes cluster in the graph, their sizes in one part of it say little of the rest.
    So far, then, the sizes count by half, and propagation with equal class mass gets a say.
    """
    h, y = homophily(learner.graph, learner.labels), learner.labels
    views = Views(learner.graph, learner.features, learner.seed)
    known = Known.of(y, views.degrees)
    near = spread_evenly(views, known, 0.8, 15).softmax(dim=1).cpu().numpy()
    odds = p[rows] * (near[rows] / learner.shares(learner.train) ** 0.5) ** h
    said = (odds * factors ** (1 - h / 2)).argmax(axis=1)
    mean = odds ** (1 / (1 + h))  # a geometric mean, as the two share their evidence
    return mean / mean.sum(axis=1, keepdims=True), said


def doubted(p: np.ndarray) -> np.ndarray:
    return TRUST * p + (1 - TRUST) / p.shape[1]
