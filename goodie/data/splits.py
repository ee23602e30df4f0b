"""Which nodes, or which edges, are for training, validation and test."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from goodie.data.graph import TEST, TRAIN, UNLABELLED, VAL, Graph
from goodie.errors import UserError
from goodie.spec.budget import Budget
from goodie.spec.dataset import SplitRule

DEVELOPMENT_SEED = 1684992425


@dataclass(frozen=True)
class Split:
    train: np.ndarray
    val: np.ndarray
    test: np.ndarray


def split_nodes(
    graph: Graph, rule: SplitRule | None, seed: int, budget: Budget | None = None
) -> Split:
    """The graph's own splits in turn, or the paper's, and of either what the budget allows."""
    budget, random = budget or Budget(), np.random.RandomState(seed)
    if rule is None:
        splits = np.atleast_2d(graph.parts)
        parts = splits[seed % len(splits)]
        train, val, test = (np.flatnonzero(parts == part) for part in (TRAIN, VAL, TEST))
        if budget.per_class:
            classes = (train[graph.labels[train] == label] for label in range(graph.classes))
            train = np.concatenate([random.permutation(one)[: budget.per_class] for one in classes])
    else:
        train, val, test = _drawn(graph, rule, budget, random)
    if budget.validation:
        size = budget.validation if isinstance(budget.validation, int) else len(train)
        val = random.permutation(val)
        # An AUC needs two classes, so the first node of a second one moves up.
        if (
            len(val)
            and (other := int(np.argmax(graph.labels[val] != graph.labels[val[0]]))) >= size > 1
        ):
            val[size - 1] = val[other]
        val = np.sort(val[:size])
    return Split(train, val, test)


def _drawn(
    graph: Graph, rule: SplitRule, budget: Budget, random: np.random.RandomState
) -> tuple[np.ndarray, ...]:
    """A fixed test set, and some training nodes a class.

    A graph or a class that is too small for the rule's numbers gives half of its nodes instead.
    One that is too small for a budget gives all but one, so a larger budget never has fewer.
    """
    labelled = np.flatnonzero(graph.labels != UNLABELLED)
    size = rule.development if 3 * len(labelled) >= 4 * rule.development else len(labelled) // 2
    pool = np.random.RandomState(DEVELOPMENT_SEED).choice(labelled, size, replace=False)
    drawn = []
    for label in range(graph.classes):
        members = pool[graph.labels[pool] == label]
        count = rule.per_class if len(members) > rule.per_class else (len(members) + 1) // 2
        if budget.per_class and len(members) > 1:
            count = min(budget.per_class, len(members) - 1)
        drawn.append(random.choice(members, count, replace=False))
    train = np.concatenate(drawn)
    return train, np.setdiff1d(pool, train), np.setdiff1d(labelled, pool)


def stratified(labels: np.ndarray, count: int) -> np.ndarray:
    """`count` rows of `Graph.parts`, each 70 / 10 / 20 within every class."""
    parts = np.empty((count, len(labels)), np.int8)
    for seed, row in enumerate(parts):
        random = np.random.RandomState(seed)
        for label in np.unique(labels):
            members = random.permutation(np.flatnonzero(labels == label))
            cuts = [round(share * len(members)) for share in (0.7, 0.8)]
            for part, some in zip((TRAIN, VAL, TEST), np.split(members, cuts), strict=True):
                row[some] = part
    return parts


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
