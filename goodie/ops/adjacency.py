"""A graph's adjacency with self-loops, and its two normalisations."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from goodie.errors import UserError
from goodie.ops.products import Sparse


class Adjacency:
    """A: undirected, 0/1, one self-loop on every node, whatever `edges` (2 × E) repeats."""

    def __init__(self, edges: np.ndarray, nodes: int, self_loops: bool = True) -> None:
        loops = np.arange(nodes if self_loops else 0)
        rows = np.concatenate([edges[0], edges[1], loops])
        columns = np.concatenate([edges[1], edges[0], loops])
        matrix = sp.csr_array((np.ones(len(rows)), (rows, columns)), shape=(nodes, nodes))
        matrix.data[:] = 1
        self.nodes = nodes
        self.binary = Sparse(matrix)
        self.degrees = np.diff(matrix.indptr)

    @staticmethod
    def of(edge_index: Tensor, nodes: int) -> Adjacency:
        """From a caller's tensor, which is checked."""
        if edge_index.ndim != 2 or len(edge_index) != 2:
            raise UserError(f"edge_index must be 2 × E, not {tuple(edge_index.shape)}.")
        edges = edge_index.cpu().numpy()
        if edges.size and (edges.dtype.kind == "f" or edges.min() < 0 or edges.max() >= nodes):
            raise UserError(f"edge_index must hold whole node numbers from 0 to {nodes - 1}.")
        return Adjacency(edges.astype(np.int64), nodes)

    @cached_property
    def entries(self) -> np.ndarray:
        """The row and the column of each stored entry, in CSR order."""
        return np.stack([np.repeat(np.arange(self.nodes), self.degrees), self.binary.csr.indices])

    @cached_property
    def symmetric(self) -> Sparse:
        """S = D^-½ A D^-½."""
        return self._weighted(self.degrees[self.entries].prod(axis=0, dtype=float) ** -0.5)

    @cached_property
    def mean(self) -> Sparse:
        """R = D^-1 A."""
        return self._weighted(1 / self.degrees[self.entries[0]])

    def _weighted(self, values: np.ndarray) -> Sparse:
        pattern = self.binary.csr
        return Sparse(sp.csr_array((values, pattern.indices, pattern.indptr), pattern.shape))
