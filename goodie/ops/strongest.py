"""For each node, the few others that score highest, without an N × N array."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.ops.products import matmul

BLOCK = 2**22  # entries that are held at once
FAN_OUT = 1000  # the neighbours that a hub passes a path on to
LEAF = 2048  # rows that are compared with each other
TREES = 3


def blocks(work: np.ndarray) -> Iterator[np.ndarray]:
    """Runs of places whose `work` adds up to about `BLOCK`."""
    runs = np.cumsum(work, dtype=np.int64) // BLOCK
    yield from np.split(np.arange(len(work)), np.flatnonzero(np.diff(runs)) + 1)


def pattern(matrix: sp.csr_array) -> sp.csr_array:
    """1 for each stored entry."""
    ones = np.ones(matrix.nnz, np.float32)
    return sp.csr_array((ones, matrix.indices, matrix.indptr), matrix.shape)


def largest(matrix: sp.csr_array, count: int) -> sp.csr_array:
    """The `count` entries of each row that are furthest from 0."""
    lengths = np.diff(matrix.indptr)
    kept = np.repeat(lengths <= count, lengths)
    # Rows of about one length are padded to a rectangle.
    sizes = np.where(lengths > count, np.log2(lengths.clip(1)).astype(int) + 1, 0)
    for size in np.unique(sizes[sizes > 0]):
        rows = np.flatnonzero(sizes == size)
        starts, steps = matrix.indptr[rows, None], np.arange(lengths[rows].max())
        padded = np.abs(matrix.data.take(starts + steps, mode="clip"))
        padded[steps >= lengths[rows, None]] = -1
        kept[starts + np.argpartition(padded, -count)[:, -count:]] = True
    ends = np.r_[0, np.cumsum(lengths.clip(max=count))].astype(matrix.indptr.dtype)
    return sp.csr_array((matrix.data[kept], matrix.indices[kept], ends), matrix.shape)


def strongest(
    left: sp.csr_array, right: sp.csr_array, count: int, without: sp.csr_array | None = None
) -> sp.csr_array:
    """`largest` of `left` @ `right`, less the places at which `without` is 1.

    A row of `right` keeps `FAN_OUT` entries, so the work is linear in those of `left`.
    """
    right, parts = largest(right, FAN_OUT), []
    for rows in blocks((pattern(left) @ np.diff(right.indptr)).clip(max=right.shape[1])):
        product = left[rows] @ right
        if without is not None:
            product -= product * without[rows]
        parts.append(largest(product, count))
    return sp.vstack(parts, format="csr").sorted_indices()


def nearest(z: Tensor, count: int, seed: int) -> sp.csr_array:
    """1 for about `count` other rows that are nearest to each. A row of zeros has none.

    Past `LEAF` rows it searches the leaves of random projection trees (Dasgupta and Freund, 2008).
    """
    random, found = np.random.default_rng(seed), sp.csr_array((len(z),) * 2)
    live = np.flatnonzero(z.any(dim=1))
    for _ in range(TREES if len(live) > LEAF else int(len(live) > 1)):
        ends, values = [], []
        for leaf in _leaves(z, live, random):
            rows, halves = z[leaf], z[leaf].square().sum(dim=1) / 2
            closeness = matmul(rows, rows.T).sub_(halves).sub_(halves[:, None])
            best = closeness.fill_diagonal_(-torch.inf).topk(min(count, len(leaf) - 1))
            ends.append([leaf.repeat(best.indices.shape[1]), leaf[best.indices.ravel()]])
            values.append(1 / (1 + best.values.abs().ravel().numpy()))
        found = found.maximum(sp.csr_array((np.hstack(values), np.hstack(ends)), found.shape))
    return pattern(largest(found, count))


def _leaves(z: Tensor, rows: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    if len(rows) <= LEAF:
        return [rows]
    direction = z[random.choice(rows)] - z[random.choice(rows)]
    halves = np.array_split(rows[(z[rows] @ direction).argsort(stable=True)], 2)
    return [leaf for half in halves for leaf in _leaves(z, half, random)]
