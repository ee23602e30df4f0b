"""What the two nodes of a pair have in common, for many pairs at once."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.ops.adjacency import Adjacency
from goodie.ops.pairs import pair_products
from goodie.ops.products import matmul
from goodie.ops.strongest import blocks, pattern

WHOLE_ROWS = 8  # a dense product is about so many times as fast, for each pair


def as_ends(pairs: np.ndarray | Tensor) -> np.ndarray:
    return torch.as_tensor(pairs).cpu().numpy()


class Neighbours:
    """A graph's edges, without weights and self-loops."""

    def __init__(self, graph: Adjacency) -> None:
        ends = graph.entries[:, graph.entries[0] != graph.entries[1]]
        self.nodes, self._keys = graph.nodes, np.r_[ends[0] * graph.nodes + ends[1], graph.nodes**2]
        self.matrix = pattern(sp.csr_array((ends[0] >= 0, tuple(ends)), (graph.nodes,) * 2))
        self.degrees = np.diff(self.matrix.indptr)

    @cached_property
    def taken(self) -> sp.csr_array:
        """1 for the pairs that can't be a new edge."""
        return self.matrix + sp.eye_array(self.nodes, dtype=np.float32, format="csr")

    def joins(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        keys = i.astype(np.int64) * self.nodes + j
        return self._keys[self._keys.searchsorted(keys)] == keys

    def common(self, ends: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The sum of `weights` over each pair's common neighbours.

        It looks at those of the end that has fewer, so a hub costs nothing.
        """
        few, many = np.where(self.degrees[ends[0]] <= self.degrees[ends[1]], ends, ends[::-1])
        sums = []
        for some in blocks(self.degrees[few]):
            around = self.matrix[few[some]]
            around.data *= self.joins(many[some].repeat(self.degrees[few[some]]), around.indices)
            sums.append(around @ weights)
        return np.concatenate(sums)


class Pairs:
    """K pairs (i, j), for the products left[i] · right[j]."""

    def __init__(self, ends: np.ndarray, nodes: int) -> None:
        self.ends, (self.i, self.j) = ends, ends
        self._sources, self._places = np.unique(self.i, return_inverse=True)
        self._fills_rows = len(self._sources) * nodes <= WHOLE_ROWS * len(self.i)

    def dense(self, left: Tensor, right: Tensor) -> np.ndarray:
        if self._fills_rows:
            return matmul(left[self._sources], right.T).numpy()[self._places, self.j]
        return pair_products(left, right, torch.as_tensor(self.ends)).numpy()

    def sparse(self, left: sp.csr_array, right: sp.csr_array) -> np.ndarray:
        """For matrices whose rows are short."""
        if self._fills_rows:
            return (right @ left[self._sources].T.toarray())[self.j, self._places]
        return (left[self.i] * right[self.j]).sum(axis=1)
