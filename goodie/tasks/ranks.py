"""Ranks held-out edges among all of their nodes' non-neighbours, for a sample of nodes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from goodie.data.graph import Graph
from goodie.ops.adjacency import Adjacency

SOURCES = 250
MOST_PAIRS = 2**25  # a large graph gets fewer sources
AT_ONCE = 2**17  # pairs that a scorer is given


class Questions(NamedTuple):
    """What a scorer is asked: the `pairs`, and then each of the `sources` with every node."""

    pairs: np.ndarray
    sources: np.ndarray

    def rows(self, graph: Adjacency) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The second part in blocks: the pairs that `graph` leaves open, and a mask of them."""
        count, known = len(self.sources) * graph.nodes, graph.binary.csr[self.sources].astype(bool)
        is_open = ~known.toarray()
        is_open[np.arange(len(self.sources)), self.sources] = False
        for start in range(0, count, AT_ONCE):
            some = is_open.ravel()[start : start + AT_ONCE]
            places, targets = np.divmod(start + np.flatnonzero(some), graph.nodes)
            yield np.stack([self.sources[places], targets]), some


def mean_ranks(scores: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """Of each score among all the `rivals`, from 1. Tied ones share the mean of their ranks."""
    rivals = np.sort(rivals)
    below, not_above = (rivals.searchsorted(scores, side) for side in ("left", "right"))
    return 1 + len(rivals) - (below + not_above) / 2


class Sample:
    """Some of the nodes that have a `held` edge, with all such edges of theirs."""

    def __init__(self, graph: Graph, held: np.ndarray, seed: int) -> None:
        held, count = np.hstack([held, held[::-1]]), min(SOURCES, MOST_PAIRS // graph.nodes + 1)
        self.sources = np.sort(np.random.default_rng(seed).permutation(np.unique(held))[:count])
        held = held[:, held[0].argsort(stable=True)]
        self.edges, self._graph = held[:, np.isin(held[0], self.sources)], graph

    def ranks(self, rows: Iterable[np.ndarray]) -> np.ndarray:
        """Of `edges`, from each source's scores with every node. No edge of any part is a rival."""
        edges, nodes, ranks = self._graph.edges, self._graph.nodes, []
        links = sp.csr_array((edges[0] >= 0, tuple(edges)), (nodes, nodes))
        around = (links + links.T).tocsr()[self.sources].tolil().rows
        for source, neighbours, row in zip(self.sources, around, rows, strict=True):
            targets = self.edges[1, self.edges[0] == source]
            ranks.append(mean_ranks(row[targets], np.delete(row, [source, *neighbours])))
        return np.concatenate(ranks)
