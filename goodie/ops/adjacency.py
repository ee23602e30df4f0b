"""A graph's adjacency with self-loops, and its two normalisations."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from goodie.errors import UserError
from goodie.ops.neighbours import Neighbours
from goodie.ops.products import Sparse


class Adjacency:
    """A: undirected, one self-loop on every node, and 0/1 whatever `edges` (2 × E) repeats.

    With `weights`, repeats add up, an edge gets the larger of its two directions, and the mean
    weight becomes 1, which is also a self-loop's. A weight of 0 is no edge.
    If it is `directed`, `arrows` keeps the way in which each edge was listed.
    """

    def __init__(
        self,
        edges: np.ndarray,
        nodes: int,
        self_loops: bool = True,
        weights: np.ndarray | None = None,
        directed: bool = False,
    ) -> None:
        self.arrows = _arrows(edges, weights, nodes) if directed else None
        if weights is not None:
            links = _weighted_links(edges, weights, nodes)
            edges = np.stack(links.nonzero())
        loops = np.arange(nodes if self_loops else 0)
        rows = np.concatenate([edges[0], edges[1], loops])
        columns = np.concatenate([edges[1], edges[0], loops])
        matrix = sp.csr_array((np.ones(len(rows)), (rows, columns)), shape=(nodes, nodes))
        matrix.data[:] = 1
        self.nodes = nodes
        self.binary = self.weighted = Sparse(matrix)
        self.degrees = np.diff(matrix.indptr)
        if weights is not None:
            self.weighted = Sparse((links + self_loops * sp.eye_array(nodes)).sorted_indices())
            self.degrees = self.weighted.csr.sum(axis=1)

    @staticmethod
    def of(edge_index: Tensor, nodes: int, weights: np.ndarray | None = None) -> Adjacency:
        """From a caller's tensor, which is checked."""
        if edge_index.ndim != 2 or len(edge_index) != 2:
            raise UserError(f"edge_index must be 2 × E, not {tuple(edge_index.shape)}.")
        edges = edge_index.cpu().numpy()
        if edges.size and (edges.dtype.kind == "f" or edges.min() < 0 or edges.max() >= nodes):
            raise UserError(f"edge_index must hold whole node numbers from 0 to {nodes - 1}.")
        return Adjacency(edges.astype(np.int64), nodes, weights=weights)

    @cached_property
    def entries(self) -> np.ndarray:
        """The row and the column of each stored entry, in CSR order."""
        matrix = self.binary.csr
        return np.stack([np.repeat(np.arange(self.nodes), np.diff(matrix.indptr)), matrix.indices])

    @cached_property
    def edges(self) -> np.ndarray:
        """Each edge once, lower end first, sorted."""
        return self.entries[:, self.entries[0] < self.entries[1]]

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.entries, self.nodes)

    def keeping(self, kept: np.ndarray) -> Adjacency:
        """With the `edges` for which that is True."""
        weights = self.weighted.csr.data[self.entries[0] < self.entries[1]][kept]
        is_plain = self.weighted is self.binary
        return self.like(self.edges[:, kept], None if is_plain else weights)

    def like(self, edges: np.ndarray, weights: np.ndarray | None) -> Adjacency:
        """With some of the `edges`, which keep their directions."""
        other = Adjacency(edges, self.nodes, weights=weights)
        if self.arrows is not None:
            other.arrows = (self.arrows * other.binary.csr).astype(np.float32)
        return other

    @cached_property
    def symmetric(self) -> Sparse:
        """S = D^-½ A D^-½."""
        return self._scaled(self.degrees[self.entries].prod(axis=0, dtype=float) ** -0.5)

    @cached_property
    def mean(self) -> Sparse:
        """R = D^-1 A."""
        return self._scaled(1 / self.degrees[self.entries[0]])

    @cached_property
    def around(self) -> Sparse:
        """The mean over a node's neighbours, without the node."""
        links = sp.csr_array(sp.triu(self.weighted.csr, 1))
        links += links.T
        sums = links.sum(axis=1)
        return Sparse(links / np.where(sums > 0, sums, 1)[:, None])

    def reached(self, sources: np.ndarray) -> np.ndarray:
        """True for the nodes that a path joins to one of `sources`."""
        return np.isin(self.components, self.components[sources])

    @cached_property
    def components(self) -> np.ndarray:
        return connected_components(self.binary.csr, directed=False)[1]

    def _scaled(self, factors: np.ndarray) -> Sparse:
        a = self.weighted.csr
        return Sparse(sp.csr_array((a.data * factors, a.indices, a.indptr), a.shape))


def _arrows(edges: np.ndarray, weights: np.ndarray | None, nodes: int) -> sp.csr_array:
    """1 where an edge runs from the row to the column."""
    weights = np.ones(edges.shape[1]) if weights is None else weights
    listed = sp.csr_array((weights * (edges[0] != edges[1]), tuple(edges)), (nodes, nodes))
    return (listed > 0).astype(np.float32)


def _weighted_links(edges: np.ndarray, weights: np.ndarray, nodes: int) -> sp.csr_array:
    kept = (edges[0] != edges[1]) & (weights > 0)
    shares = weights[kept] / weights[kept].max(initial=0)  # so that no sum overflows
    links = sp.csr_array((shares.clip(1e-12), tuple(edges[:, kept])), shape=(nodes, nodes))
    links = links.maximum(links.T)
    return links / links.data.mean() if links.nnz else links
