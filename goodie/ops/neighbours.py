"""Which pairs are edges, and which neighbours they share, for many pairs at once."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp

from goodie.ops.strongest import blocks, pattern


class Neighbours:
    """A graph's edges, without weights and self-loops."""

    def __init__(self, entries: np.ndarray, nodes: int) -> None:
        ends = entries[:, entries[0] != entries[1]]
        self.nodes, self._keys = nodes, np.r_[ends[0] * nodes + ends[1], nodes**2]
        self.matrix = pattern(sp.csr_array((ends[0] >= 0, tuple(ends)), (nodes, nodes)))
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
