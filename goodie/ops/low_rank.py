"""PseudoCon's matrix E = exp((z_i·z_a − 1) / τ) in linear time, where a few columns span it.

With few features observed the embeddings bunch together, and E's rank falls to a few hundred. E is
positive semi-definite, so a partial Cholesky factor with the diagonal r left over misses no entry
by more than √(r_i r_a). The factor grows until all that a row misses is under ε / τ of its sum,
which is what one rounding of a cosine does to it. The rows that lag are computed in full.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from goodie.ops.products import matmul

PIVOTS = 64  # a step
MOST_RANK = 1024
MOST_FULL_ROWS = 2048
ROWS_A_PIVOT = 2  # a pivot costs about as much as this many full rows
LOOSEST = 1e-3  # tolerance; at a smaller τ the exponents are mostly rounding
LEAST_SUM = 1e-20  # a smaller one has lost terms to underflow


@dataclass(frozen=True)
class LowRank:
    """E without its diagonal."""

    factor: Tensor  # rank × N, with zeros for the nodes of `rows`
    rows: Tensor
    full: Tensor  # those rows. A pair of them is halved, since it counts as a column too.

    def __matmul__(self, x: Tensor) -> Tensor:
        diagonal = torch.linalg.vector_norm(self.factor, dim=0).square_()
        mirrored = matmul(matmul(self.factor, x).T, self.factor) + matmul(x[self.rows].T, self.full)
        return (mirrored.T - diagonal[:, None] * x).index_add_(0, self.rows, matmul(self.full, x))


def _lagging(left_over: Tensor, sums: Tensor, tolerance: float) -> Tensor:
    """The fewest rows without which the bound holds for all the others."""
    spread = (left_over.abs() + torch.finfo(sums.dtype).eps).sqrt_()
    share, order = (spread / sums.clamp(min=LEAST_SUM)).sort(stable=True)
    return order[share * spread[order].cumsum(dim=0) > tolerance]


def low_rank(z: Tensor, tau: float) -> LowRank | None:
    """E for unit rows `z`, or None if they are too far apart."""
    nodes, eps, to_base_two = len(z), torch.finfo(z.dtype).eps, math.log2(math.e) / tau
    if eps / tau > LOOSEST or not z.isfinite().all():
        return None
    # Around the mean the exponents are small numbers, and round less.
    centre = z.mean(dim=0)
    offsets, ones = z - centre, z.new_ones(nodes, 1)
    own = (offsets @ centre + (centre @ centre - 1) / 2)[:, None]
    left = torch.cat([offsets, own, ones], dim=1).mul_(to_base_two)
    right = torch.cat([offsets, ones, own], dim=1).T.contiguous()

    diagonal = (left * right.T).sum(dim=1).exp2_()
    left_over, sums = diagonal.clone(), -diagonal
    factor, rank = z.new_empty(MOST_RANK, nodes), 0
    rows = torch.arange(nodes)
    while len(rows) > ROWS_A_PIVOT * PIVOTS and rank + PIVOTS <= MOST_RANK:
        # Evenly through what is left over: the largest entries alone would all be outliers.
        running = left_over[rows].abs().double().cumsum(dim=0)
        marks = (torch.arange(PIVOTS) + 0.5) / PIVOTS * running[-1]
        pivots = rows[torch.searchsorted(running, marks).unique()]
        missed = matmul(left[pivots], right).exp2_()
        missed -= matmul(factor[:rank, pivots].T, factor[:rank])
        values, vectors = torch.linalg.eigh(missed[:, pivots].double())
        useful = values > eps / tau  # smaller ones would only magnify rounding
        added = matmul((vectors[:, useful] * values[useful].rsqrt()).T.to(z.dtype), missed)
        factor[rank : rank + len(added)], rank = added, rank + len(added)
        left_over -= added.square().sum(dim=0)
        sums += added.sum(dim=1) @ added
        before, rows = len(rows), _lagging(left_over, sums, eps / tau)
        is_slow = before - len(rows) <= ROWS_A_PIVOT * len(added)
        if not len(added) or (is_slow and len(rows) <= MOST_FULL_ROWS):
            break
    if len(rows) > MOST_FULL_ROWS:
        return None
    full = matmul(left[rows], right).exp2_()
    full[torch.arange(len(rows)), rows] = 0
    if not (full.sum(dim=1) > LEAST_SUM).all():
        return None
    full[:, rows] /= 2
    return LowRank(factor[:rank].index_fill_(1, rows, 0), rows, full)
