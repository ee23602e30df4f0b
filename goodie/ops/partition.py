"""Σ_i c_i · logsumexp_{a ≠ i}(z_i·z_a / τ): the quadratic part of PseudoCon.

Value and gradient are computed together in blocks, so memory beyond a gigabyte grows only with N.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from goodie.ops.low_rank import LowRank, low_rank
from goodie.ops.products import matmul, transposed_matmul

CPU_TILE = 512  # a tile of 1 MB stays in a core's cache
GPU_TILE = 8192
KEPT_ENTRIES = 2**28  # tiles kept between the two passes, 1 GB; the rest are computed again
WIDEST_RANGE = 120  # exp(±60), and sums of many, are normal float32 numbers
LOW_RANK_FROM = 10_000  # nodes; with fewer the tiles cost little more
LONGEST_WAIT = 32  # calls between two tries of the low rank


def _tile_size(z: Tensor) -> int:
    """The largest size under the limit that leaves no thin last tile, in whole vector registers."""
    tiles = math.ceil(len(z) / (CPU_TILE if z.is_cpu else GPU_TILE))
    return math.ceil(len(z) / tiles / 16) * 16


def _with_fixed_shift(
    z: Tensor, weights: Tensor, tau: float, lowest: float
) -> tuple[Tensor, Tensor]:
    """One shift for all rows keeps E = exp(s − shift) symmetric: half of its tiles are enough."""
    size, shift, to_base_two = _tile_size(z), (1 + lowest) / 2 / tau, math.log2(math.e)
    blocks = z.split(size)
    scaled = (z * (to_base_two / tau)).split(size)
    transposed = [block.T.contiguous() for block in blocks]
    bias = z.new_full((size,), -shift * to_base_two)
    pairs = [(i, j) for i in range(len(blocks)) for j in range(i, len(blocks))]

    def tile(i: int, j: int) -> Tensor:
        values = matmul(scaled[i], transposed[j], bias[: len(blocks[j])]).exp2_()
        return values.fill_diagonal_(0) if i == j else values

    totals = z.new_zeros(len(z))
    total, kept = totals.split(size), {}
    for count, (i, j) in enumerate(pairs):
        values = tile(i, j)
        total[i].add_(values.sum(dim=1))
        if i != j:
            total[j].add_(values.sum(dim=0))
        if count * size * size < KEPT_ENTRIES:
            kept[i, j] = values

    # The gradient is Σ_a (u_i + u_a) E_ia z_a / τ, with u = c / Σ_a E.
    share = (weights / totals).split(size)
    by_row = [torch.zeros_like(block) for block in blocks]
    by_column = [torch.zeros_like(block) for block in transposed]
    for i, j in pairs:
        values = kept.pop((i, j)) if (i, j) in kept else tile(i, j)
        values.mul_(share[i][:, None] + share[j])
        by_row[i].add_(matmul(values, blocks[j]))
        if i != j:
            by_column[j].add_(matmul(transposed[i], values))
    gradient = torch.cat(by_row).add_(torch.cat(by_column, dim=1).T)
    return weights @ (totals.log() + shift), gradient.div_(tau)


def _with_row_maxima(z: Tensor, weights: Tensor, tau: float) -> tuple[Tensor, Tensor]:
    """Whole rows at a time, each shifted by its own maximum: right for any range."""
    height = max(16, _tile_size(z) ** 2 // len(z))
    value, gradient = z.new_zeros(()), torch.zeros_like(z)
    for start in range(0, len(z), height):
        rows = slice(start, start + height)
        similarity = matmul(z[rows] / tau, z.T)
        similarity.diagonal(start).fill_(-math.inf)
        value += weights[rows] @ similarity.logsumexp(dim=1)
        share = similarity.softmax(dim=1).mul_(weights[rows, None])
        gradient[rows] += matmul(share, z)
        gradient += transposed_matmul(share, z[rows])
    return value, gradient.div_(tau)


def _with_low_rank(z: Tensor, weights: Tensor, tau: float, e: LowRank) -> tuple[Tensor, Tensor]:
    totals = e @ z.new_ones(len(z), 1)
    share = weights[:, None] / totals
    # Sums of nearly equal rows would round away their differences, which are all that counts.
    centre, width = z.mean(dim=0), z.shape[1]
    offsets = z - centre
    sums = e @ torch.cat([offsets, share * offsets, share], dim=1)
    by_row, by_column, pull = sums.split(width, dim=1)
    gradient = share * by_row + by_column + (weights[:, None] + pull) * centre
    return weights @ (totals[:, 0].log() + 1 / tau), gradient.div_(tau)


class _WithGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, z: Tensor, compute: Callable[[Tensor], tuple[Tensor, Tensor]]) -> Tensor:
        # A unit that is dead on every node adds nothing to a cosine and gets no gradient.
        live = z.abs().amax(dim=0).nonzero().flatten() if z.is_cpu else slice(None)
        gradient = torch.zeros_like(z)
        value, gradient[:, live] = compute(z.detach()[:, live].contiguous())
        ctx.save_for_backward(gradient)
        return value

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return grad * ctx.saved_tensors[0], None


class LogPartition:
    """The sum above for two or more unit rows `z`, which have no negative entry unless `signed`."""

    def __init__(self, weights: Tensor, tau: float, signed: bool) -> None:
        self.weights, self.tau, self.lowest = weights, tau, -1.0 if signed else 0.0
        self.wait = self.last_wait = 1  # an untrained network's embeddings are far apart

    def __call__(self, z: Tensor) -> Tensor:
        return _WithGradient.apply(z, self._compute)

    def _compute(self, z: Tensor) -> tuple[Tensor, Tensor]:
        if matrix := self._try_low_rank(z):
            return _with_low_rank(z, self.weights, self.tau, matrix)
        if (1 - self.lowest) / self.tau <= WIDEST_RANGE:
            return _with_fixed_shift(z, self.weights, self.tau, self.lowest)
        return _with_row_maxima(z, self.weights, self.tau)

    def _try_low_rank(self, z: Tensor) -> LowRank | None:
        """A try that fails is wasted, so each one doubles the wait for the next."""
        self.wait -= 1
        if self.wait >= 0 or len(z) < LOW_RANK_FROM or not z.is_cpu:  # its steps would stall a GPU
            return None
        matrix = low_rank(z, self.tau)
        self.wait = self.last_wait = 0 if matrix else min(2 * self.last_wait + 1, LONGEST_WAIT)
        return matrix
