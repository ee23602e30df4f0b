"""Masks whose gaps depend on the values, the labels, the graph or the split.

The kinds follow Ferrini et al. (ICML 2026). The definitions are ours.
"""

import math
import warnings

import numpy as np
import scipy.sparse as sp
import torch
from scipy.optimize import brentq
from scipy.special import expit
from torch import Generator, Tensor

from goodie.data.graph import UNLABELLED, Graph
from goodie.data.splits import Split
from goodie.spec.method import Mask

HIGH_ODDS = 9  # of a value above its column's median, against the others
CLASS_ODDS = 3  # the classes' odds run from its inverse up to it
PATCHES = 20  # of full size would cover the graph


@Mask("by-value", "high values are missing more often", plain_ends=True)
def by_value(graph: Graph, split: Split, missing_rate: float, generator: Generator) -> Tensor:
    columns, high = graph.features.tocsc(), np.empty(graph.features.shape, bool)
    for start in range(0, high.shape[1], 256):
        x = columns[:, start : start + 256].toarray()
        with warnings.catch_warnings(action="ignore"):  # of a column with no value
            high[:, start : start + 256] = x > np.nanmedian(x, axis=0)
    count = int(np.count_nonzero(high))
    chances = _chances([1, HIGH_ODDS], [high.size - count, count], missing_rate)
    draws = torch.rand(high.shape, generator=generator, dtype=torch.float32)
    return torch.where(torch.as_tensor(high), draws >= chances[1], draws >= chances[0])


@Mask(
    "by-class",
    "some classes lack more values than others",
    plain_ends=True,
    needs_labels=True,
    reveals_class=True,
)
def by_class(graph: Graph, split: Split, missing_rate: float, generator: Generator) -> Tensor:
    order = torch.randperm(graph.classes, generator=generator).numpy()
    odds = np.append(np.geomspace(1 / CLASS_ODDS, CLASS_ODDS, graph.classes)[order], 1)
    groups = np.where(graph.labels == UNLABELLED, graph.classes, graph.labels)
    chances = _chances(odds, np.bincount(groups, minlength=len(odds)), missing_rate)
    return _flips(graph, chances[groups], generator)


@Mask("informative", "the most telling columns are missing", plain_ends=True, needs_labels=True)
def informative(graph: Graph, split: Split, missing_rate: float, generator: Generator) -> Tensor:
    width = graph.features.shape[1]
    shuffled = torch.randperm(width, generator=generator).numpy()  # the seed breaks ties
    order = shuffled[np.argsort(-_explained(graph)[shuffled].round(9), stable=True)]
    observed = torch.ones(graph.features.shape, dtype=torch.bool)
    observed[:, order[: _count(missing_rate * width, generator)]] = False
    return observed


@Mask("regional", "whole regions lack their features", plain_ends=True)
def regional(graph: Graph, split: Split, missing_rate: float, generator: Generator) -> Tensor:
    links = sp.csr_array((np.ones(graph.edges.shape[1]), tuple(graph.edges)), (graph.nodes,) * 2)
    links, observed = links + links.T, np.ones(graph.nodes, bool)
    left = _count(missing_rate * graph.nodes, generator)
    for start in torch.randperm(graph.nodes, generator=generator).tolist():
        room, ring = min(left, math.ceil(graph.nodes / PATCHES)), np.array([start])
        while room and len(ring := ring[observed[ring]]):
            ring = ring[torch.randperm(len(ring), generator=generator).numpy()[:room]]
            observed[ring] = False
            room, left = room - len(ring), left - len(ring)
            ring = np.unique(links[ring].indices)
    return torch.as_tensor(observed)[:, None]


@Mask("shifted", "only test nodes lack values", needs_labels=True)
def shifted(graph: Graph, split: Split, missing_rate: float, generator: Generator) -> Tensor:
    return _flips(graph, missing_rate * np.isin(np.arange(graph.nodes), split.test), generator)


def _explained(graph: Graph) -> np.ndarray:
    """η²: the share of each column's variance that lies between the classes."""
    known = graph.labels != UNLABELLED
    x = graph.features[known].astype(np.float64)
    gaps = sp.csr_array((np.isnan(x.data), x.indices, x.indptr), x.shape, dtype=np.float64)
    x.data = np.nan_to_num(x.data)
    members = sp.csr_array(graph.labels[known] == np.arange(graph.classes)[:, None], dtype=float)
    counts = members.sum(axis=1)[:, None] - (members @ gaps).toarray()
    sums, squares = (members @ x).toarray(), x.power(2).sum(axis=0)
    overall = sums.sum(axis=0) ** 2 / counts.sum(axis=0).clip(1)
    between, total = (sums**2 / counts.clip(1)).sum(axis=0) - overall, squares - overall
    return np.divide(between, total, np.zeros_like(total), where=total > 1e-12 * squares)


def _chances(
    odds: np.ndarray | list[int], sizes: np.ndarray | list[int], rate: float
) -> np.ndarray:
    """For groups of these sizes: chances with odds in that proportion, and `rate` as their mean."""
    if rate in (0, 1) or not np.sum(sizes):
        return np.full(len(odds), float(rate))
    shift = brentq(lambda s: np.average(expit(np.log(odds) + s), weights=sizes) - rate, -50, 50)
    return expit(np.log(odds) + shift)


def _flips(graph: Graph, chances: np.ndarray, generator: Generator) -> Tensor:
    """Each value is hidden with its node's chance."""
    draws = torch.rand(graph.features.shape, generator=generator, dtype=torch.float32)
    return draws >= torch.as_tensor(chances, dtype=torch.float32)[:, None]


def _count(expected: float, generator: Generator) -> int:
    """Rounded up or down at random, so that its mean is `expected`."""
    return int(expected + float(torch.rand((), generator=generator, dtype=torch.float32)))
