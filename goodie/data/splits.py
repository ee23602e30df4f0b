"""Which nodes, or which edges, are for training, validation and test."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from goodie.data.graph import TEST, TRAIN, UNLABELLED, VAL, Graph
from goodie.errors import UserError
from goodie.spec.dataset import SplitRule

DEVELOPMENT_SEED = 1684992425


@dataclass(frozen=True)
class Split:
    train: np.ndarray
    val: np.ndarray
    test: np.ndarray


def split_nodes(graph: Graph, rule: SplitRule | None, seed: int) -> Split:
    """The graph's own split, or the paper's: a fixed test set and some training nodes a class.

    A graph or a class that is too small for those numbers gives half of its nodes instead.
    """
    if rule is None:
        return Split(*(np.flatnonzero(graph.parts == part) for part in (TRAIN, VAL, TEST)))
    labelled = np.flatnonzero(graph.labels != UNLABELLED)
    size = rule.development if 3 * len(labelled) >= 4 * rule.development else len(labelled) // 2
    pool = np.random.RandomState(DEVELOPMENT_SEED).choice(labelled, size, replace=False)
    random, drawn = np.random.RandomState(seed), []
    for label in range(graph.classes):
        members = pool[graph.labels[pool] == label]
        count = rule.per_class if len(members) > rule.per_class else (len(members) + 1) // 2
        drawn.append(random.choice(members, count, replace=False))
    train = np.concatenate(drawn)
    return Split(train, np.setdiff1d(pool, train), np.setdiff1d(labelled, pool))


class NonEdges:
    """Draws pairs of distinct nodes that none of `edges` joins, without an N × N mask."""

    def __init__(self, edges: np.ndarray, nodes: int) -> None:
        if 4 * edges.shape[1] > nodes * (nodes - 1):
            raise UserError("Link prediction needs a graph in which most pairs are not edges.")
        links = sp.csr_array((np.ones(edges.shape[1], bool), tuple(edges)), (nodes, nodes))
        self.taken = links + links.T + sp.eye_array(nodes, dtype=bool, format="csr")

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        pairs = random.integers(self.taken.shape[0], size=(2, count))
        if len(clashes := np.flatnonzero(self.taken[pairs[0], pairs[1]])):
            pairs[:, clashes] = self.draw(len(clashes), random)
        return pairs


def split_edges(graph: Graph, seed: int) -> tuple[Split, Split]:
    """The edges 85 / 5 / 10, and as many non-edges for validation and for test."""
    random, count = np.random.default_rng(seed), graph.edges.shape[1]
    if count < 20:
        raise UserError(f"Link prediction needs at least 20 edges, and the graph has {count}.")
    bounds = [count // 20, count // 20 + count // 10]
    val, test, train = np.split(graph.edges[:, random.permutation(count)], bounds, axis=1)
    absent = NonEdges(graph.edges, graph.nodes).draw(bounds[1], random)
    absent_val, absent_test, none = np.split(absent, bounds, axis=1)
    return Split(train, val, test), Split(none, absent_val, absent_test)
