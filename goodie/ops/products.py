"""Matrix products, each on the fastest kernel that torch ships for it."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor

_ONEDNN = torch.backends.mkldnn.is_available()
GPU_ROW = 32  # entries; a card gives a row to one thread, so all would wait for a hub


def beside(array: np.ndarray, like: Tensor) -> Tensor:
    """On the device of `like`. A blocking copy would wait for all the work queued there."""
    return torch.as_tensor(array).to(like.device, non_blocking=True)


def matmul(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """`left @ right + bias`, outside autograd.

    `torch.mm` calls MKL, which leaves half of an AMD core's vector width unused. oneDNN doesn't.
    """
    if _ONEDNN and left.is_cpu and left.dtype == torch.float32 and left.numel() and right.numel():
        packed = right if right.T.is_contiguous() else right.contiguous()
        return torch.ops.mkldnn._linear_pointwise(left, packed.T, bias, "none", [], "")
    return left @ right if bias is None else torch.addmm(bias, left, right)


def transposed_matmul(left: Tensor, right: Tensor) -> Tensor:
    """`left.T @ right`, copying only the narrower of the two."""
    if left.shape[1] <= right.shape[1]:
        return matmul(left.T, right)
    return matmul(right.T, left).T.contiguous()


def csr_product(starts: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> Tensor:
    """A weighted embedding bag is a CSR product.

    It is several times as fast as `torch.sparse.mm` on a CPU, and sums in a fixed order on a GPU.
    """
    weighted: dict[str, Any] = {"mode": "sum", "per_sample_weights": values}
    return F.embedding_bag(columns, x.contiguous(), starts, include_last_offset=True, **weighted)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return matmul(x.detach(), weight.detach())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor]:
        x, weight = (saved.detach() for saved in ctx.saved_tensors)
        to_x = matmul(grad, weight.T) if ctx.needs_input_grad[0] else None
        return to_x, transposed_matmul(x, grad)


def linear(x: Tensor, weight: Tensor) -> Tensor:
    """`x @ weight`, with gradients for both."""
    return _Linear.apply(x, weight)


class _FixedProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Sparse | Dense, x: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix.times(x.detach())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, ctx.matrix.transposed_times(grad)


class Dense:
    """A dense matrix that is not trained. `matrix @ x` passes gradients on to `x`."""

    def __init__(self, values: Tensor) -> None:
        self.values = values.contiguous()

    def times(self, x: Tensor) -> Tensor:
        return matmul(self.values, x)

    def transposed_times(self, x: Tensor) -> Tensor:
        return transposed_matmul(self.values, x)

    def __matmul__(self, x: Tensor) -> Tensor:
        return _FixedProduct.apply(self, x)


class Sparse:
    """A CSR matrix that is not trained. It follows its operand's device and precision."""

    def __init__(self, matrix: Any) -> None:
        self.csr = sp.csr_array(matrix)
        self._tensors: dict[tuple[torch.device, torch.dtype], tuple[Tensor, Tensor, Tensor]] = {}

    @cached_property
    def transposed(self) -> Sparse:
        return Sparse(self.csr.T)

    def tensors(self, like: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Row starts, column indices and values, beside `like`."""
        place = (like.device, like.dtype)
        if place not in self._tensors:
            self._tensors[place] = (
                torch.as_tensor(self.csr.indptr, dtype=torch.int32, device=like.device),
                torch.as_tensor(self.csr.indices, dtype=torch.int32, device=like.device),
                torch.as_tensor(self.csr.data, dtype=like.dtype, device=like.device),
            )
        return self._tensors[place]

    def times(self, x: Tensor, values: Tensor | None = None) -> Tensor:
        """The product outside autograd, with `values` in place of the stored ones if given."""
        if not (self.csr.nnz and x.numel()):
            return x.new_zeros(self.csr.shape[0], x.shape[1])
        if not x.is_cpu and self._in_pieces:
            joins, pieces = self._in_pieces
            return joins.times(pieces.times(x, values))
        starts, columns, stored = self.tensors(x)
        return csr_product(starts, columns, stored if values is None else values, x)

    @cached_property
    def _in_pieces(self) -> tuple[Sparse, Sparse] | None:
        """If it has long rows, two factors with short ones: one adds up the other's."""
        matrix = self.csr
        if np.diff(matrix.indptr).max() <= 2 * GPU_ROW:
            return None
        cuts = np.union1d(matrix.indptr, np.arange(0, matrix.nnz, GPU_ROW))
        count = len(cuts) - 1
        joins = sp.csr_array((np.ones(count), np.arange(count), cuts.searchsorted(matrix.indptr)))
        pieces = sp.csr_array((matrix.data, matrix.indices, cuts), (count, matrix.shape[1]))
        return Sparse(joins), Sparse(pieces)

    def transposed_times(self, x: Tensor) -> Tensor:
        return self.transposed.times(x)

    def __matmul__(self, x: Tensor) -> Tensor:
        return _FixedProduct.apply(self, x)

    def rows(self, index: np.ndarray) -> Sparse:
        return Sparse(self.csr[index])

    def columns(self, index: np.ndarray) -> Sparse:
        return Sparse(self.csr[:, index])

    def used_columns(self) -> np.ndarray:
        return np.flatnonzero(np.bincount(self.csr.indices, minlength=self.csr.shape[1]))
