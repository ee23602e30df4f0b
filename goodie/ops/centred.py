"""Features that are centred where observed and 0 in the gaps, without a dense copy."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.ops.features import Features
from goodie.ops.products import Sparse, beside, matmul, transposed_matmul

SPARSE_MASK_BELOW = 1 / 32  # the density at which a mask's CSR forms take as much room as it does
BLOCK_ENTRIES = {"cpu": 2**19}  # stays in the cache


class Flags:
    """A boolean matrix, converted a block at a time. One column stands for any number alike."""

    def __init__(self, flags: Tensor) -> None:
        self.flags = flags
        self.step = max(1, BLOCK_ENTRIES.get(flags.device.type, 2**26) // max(1, flags.shape[1]))

    def times(self, x: Tensor) -> Tensor:
        x = x.sum(dim=0, keepdim=True) if self.flags.shape[1] == 1 else x
        return torch.cat([matmul(_like(rows, x), x) for rows in self.flags.split(self.step)])

    def transposed_times(self, x: Tensor) -> Tensor:
        blocks = zip(self.flags.split(self.step), x.split(self.step), strict=True)
        total = x.new_zeros(self.flags.shape[1], x.shape[1])
        for rows, part in blocks:
            total += transposed_matmul(_like(rows, x), part)
        return total

    def rows(self, index: np.ndarray) -> Flags:
        return Flags(self.flags[beside(index, self.flags)])


def _like(flags: Tensor, x: Tensor) -> Tensor:
    return flags.view(torch.uint8).to(x.dtype)  # bytes convert faster than booleans


@dataclass(frozen=True)
class Centred:
    """U = diag(scales) (values − mask diag(means)), as an operator."""

    values: Sparse
    mask: Sparse | Flags
    means: Tensor  # F × 1
    scales: Tensor  # N × 1

    @staticmethod
    def of(features: Features) -> Centred:
        """Each column's ranks, centred and over √(its variance + the mean variance).

        Rows are then softly scaled to unit length, so one with few values stays short.
        """
        mask, x = _mask(features), features.values
        ones = torch.ones(x.shape[0], 1, device=features.device)
        counts = mask.transposed_times(ones).cpu().numpy()[:, 0].clip(1)
        counts = np.broadcast_to(counts, features.width).astype(float)
        x = ranks(x, counts)
        means = x.sum(axis=0) / counts
        variances = x.power(2).sum(axis=0) / counts - means**2
        varies = variances > 1e-10
        usual = variances[varies].mean() if varies.any() else 1
        weights = varies / np.sqrt(variances + usual)
        x.data = (x.data * weights[x.indices]).astype(features.values.dtype)
        u = Centred(Sparse(x), mask, torch.as_tensor(means * weights).to(ones)[:, None], ones)
        return replace(u, scales=(u.lengths + u.lengths.mean()).clamp(min=1e-12).rsqrt())

    @staticmethod
    def of_terms(x: sp.csr_array, device: torch.device) -> Centred:
        """TF-IDF, whose empty rows are gaps."""
        has_terms = torch.as_tensor(np.diff(x.indptr) > 0, device=device)[:, None]
        ones = torch.ones(has_terms.shape, device=device)
        means = torch.as_tensor(x.sum(axis=0) / max(1, int(has_terms.sum()))).to(ones)
        return Centred(Sparse(x), Flags(has_terms), means[:, None], ones)

    def times(self, x: Tensor) -> Tensor:
        return self.values.times(x).sub_(self.mask.times(self.means * x)).mul_(self.scales)

    def transposed_times(self, x: Tensor) -> Tensor:
        x = self.scales * x
        return self.values.transposed_times(x) - self.means * self.mask.transposed_times(x)

    def rows(self, index: np.ndarray) -> Centred:
        scales = self.scales[beside(index, self.scales)]
        return Centred(self.values.rows(index), self.mask.rows(index), self.means, scales)

    @cached_property
    def lengths(self) -> Tensor:
        """Σ_j U_ij², for each row."""
        return self._squared.times(torch.ones_like(self.means))

    @cached_property
    def rarity(self) -> Tensor:
        """c: a damped inverse of Σ_i U_ij², for each column."""
        energies = self._squared.transposed_times(torch.ones_like(self.scales))
        usual = energies.sum() / (energies > 0).sum().clamp(min=1)
        return 1 / (energies + usual).clamp(min=1e-12)

    @cached_property
    def rare_lengths(self) -> Tensor:
        """Σ_j c_j U_ij², for each row."""
        return self._squared.times(self.rarity)

    @property
    def _squared(self) -> Centred:
        """Entry by entry, since (x − m)² = x (x − 2m) + m²."""
        x = self.values.csr
        data = x.data * (x.data - 2 * self.means.cpu().numpy()[x.indices, 0])
        values = Sparse(sp.csr_array((data, x.indices, x.indptr), x.shape))
        return Centred(values, self.mask, -self.means.square(), self.scales.square())


def _mask(features: Features) -> Sparse | Flags:
    mask = features.mask
    if features.whole_rows or features.complete:
        return Flags(mask.all(dim=1, keepdim=True).to(features.device))
    if features.observed_entries < SPARSE_MASK_BELOW * mask.numel():
        places = np.divmod(np.flatnonzero(mask.numpy()), features.width)
        return Sparse(sp.coo_array((np.ones(len(places[0]), bool), places), tuple(mask.shape)))
    return Flags(mask.to(features.device))


def ranks(x: sp.csr_array, counts: np.ndarray) -> sp.csr_array:
    """Mid-ranks among the `counts` observed values of each column, less the rank of 0.

    Zeros so stay zeros, and the scale is the one that leaves a 0/1 column as it is.
    """
    columns, width = x.indices, x.shape[1]
    zeros = counts - np.bincount(columns, minlength=width)
    negatives = np.bincount(columns[x.data < 0], minlength=width)
    among_stored = pd.Series(x.data).groupby(columns).rank().to_numpy()
    above_zero = (
        among_stored + zeros[columns] * (x.data > 0) - (negatives + (zeros + 1) / 2)[columns]
    )
    return sp.csr_array((2 * above_zero / counts[columns], columns, x.indptr), x.shape)
