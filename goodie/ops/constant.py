"""A first layer's input, which never changes, kept in its cheapest form."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.ops.products import Dense, Sparse, beside

SPARSE_BELOW = 0.15  # the density at which a CSR product costs as much as a dense one


def cheapest(matrix: Tensor) -> Sparse | Dense:
    if int(matrix.count_nonzero()) < SPARSE_BELOW * matrix.numel():
        return Sparse(matrix.cpu().numpy())
    return Dense(matrix)


@dataclass(frozen=True)
class Constant:
    """An N × `width` matrix as a product of factors, without its all-zero columns.

    Such a column adds nothing to a layer and its weights get no gradient, so `constant @ weight`
    takes only the rows `columns` of a full weight matrix.
    """

    factors: tuple[Sparse | Dense, ...]
    columns: np.ndarray
    width: int

    @staticmethod
    def of(matrix: Tensor, columns: np.ndarray | None = None, width: int | None = None) -> Constant:
        """`matrix`, which holds either all the columns or only `columns` out of `width`."""
        if columns is None or width is None:
            columns, width = np.arange(matrix.shape[1]), matrix.shape[1]
        return Constant((cheapest(matrix),), columns, width)

    @staticmethod
    def of_sparse(matrix: Any, device: torch.device) -> Constant:
        columns = Sparse(matrix).used_columns()
        live = sp.csr_array(matrix)[:, columns]
        if live.nnz < SPARSE_BELOW * live.shape[0] * live.shape[1]:
            return Constant((Sparse(live),), columns, matrix.shape[1])
        dense = torch.as_tensor(live.toarray(), device=device)
        return Constant((Dense(dense),), columns, matrix.shape[1])

    @property
    def nodes(self) -> int:
        first = self.factors[0]
        return int((first.values if isinstance(first, Dense) else first.csr).shape[0])

    def __matmul__(self, weight: Tensor) -> Tensor:
        for factor in reversed(self.factors):
            weight = factor @ weight
        return weight

    def live_rows(self, weight: Tensor) -> Tensor:
        """The rows of a full weight matrix that `@` takes."""
        if len(self.columns) == self.width:
            return weight
        return weight.index_select(0, beside(self.columns, weight))

    def times_full(self, weight: Tensor) -> Tensor:
        return self @ self.live_rows(weight)

    def aggregated(self, operator: Sparse) -> Constant:
        """`operator @ self`: multiplied out now, or left as a factor if that is cheaper."""
        first, *rest = self.factors
        if isinstance(first, Dense):
            return replace(self, factors=(Dense(operator.times(first.values)), *rest))
        needed = operator.used_columns()
        operator, first = operator.columns(needed), first.rows(needed)
        entries_multiplied_out = np.diff(first.csr.indptr)[operator.csr.indices].sum()
        if entries_multiplied_out <= operator.csr.nnz + first.csr.nnz:
            return replace(self, factors=(Sparse(operator.csr @ first.csr), *rest))
        return replace(self, factors=(operator, first, *rest))


@dataclass(frozen=True)
class Joined:
    """Two constants side by side, each in its own form."""

    left: Constant
    right: Constant

    @property
    def nodes(self) -> int:
        return self.left.nodes

    @property
    def width(self) -> int:
        return self.left.width + self.right.width

    @property
    def columns(self) -> np.ndarray:
        return np.concatenate([self.left.columns, self.left.width + self.right.columns])

    def __matmul__(self, weight: Tensor) -> Tensor:
        upper, lower = weight.split([len(self.left.columns), len(self.right.columns)])
        return self.left @ upper + self.right @ lower

    def aggregated(self, operator: Sparse) -> Joined:
        return Joined(self.left.aggregated(operator), self.right.aggregated(operator))
