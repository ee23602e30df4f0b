"""How much two nodes' rows overlap, for many pairs at once."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.ops.pairs import pair_products
from goodie.ops.products import matmul

WHOLE_ROWS = 8  # a dense product is about so many times as fast, for each pair


def as_ends(pairs: np.ndarray | Tensor) -> np.ndarray:
    return torch.as_tensor(pairs).cpu().numpy()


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
