"""Partly observed features. A hidden value is dropped on the way in, so nothing can read it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.ops.constant import SPARSE_BELOW, Constant, Joined
from goodie.ops.products import Dense, Sparse


def column_blocks(nodes: int, columns: int, device: torch.device) -> list[slice]:
    """Blocks that stay in a CPU's cache through many steps, or that keep a GPU busy."""
    width = max(64, (2**17 if device.type == "cpu" else 2**26) // max(nodes, 1) // 16 * 16)
    return [slice(start, start + width) for start in range(0, columns, width)]


@dataclass(frozen=True)
class Features:
    values: sp.csr_array  # N × F, the observed non-zeros
    mask: Tensor  # True where observed: N × F, or N × 1 if a node has all its features or none
    device: torch.device
    narrow: tuple[int, ...] = ()  # columns that say much alone, and stay apart in a wide table
    whole: Features | None = None  # with the cells that are hidden only from their own node
    # The TF-IDF of a text has too many terms for a mask. One column stands for them, and is 1.
    texts: dict[int, sp.csr_array] = field(default_factory=dict)

    @staticmethod
    def masked(values: Any, mask: Tensor, device: torch.device) -> Features:
        visible = sp.csr_array(values, copy=True)
        rows = np.repeat(np.arange(visible.shape[0]), np.diff(visible.indptr))
        visible.data[~mask.expand(visible.shape).numpy()[rows, visible.indices]] = 0
        visible.eliminate_zeros()
        return Features(visible, mask, device)

    @staticmethod
    def from_gaps(x: Tensor, device: torch.device) -> Features:
        """From a dense matrix with NaN for a missing value."""
        x = x.detach().cpu()
        mask = ~x.isnan()
        return Features(sp.csr_array(x.nan_to_num().numpy()), mask, device)

    @staticmethod
    def from_sparse(x: Any, device: torch.device, narrow: tuple[int, ...] = ()) -> Features:
        """From a SciPy matrix with NaN for a missing value. What it doesn't store is 0."""
        values = sp.csr_array(x, copy=True)
        values.sum_duplicates()
        is_gap = np.isnan(values.data)
        mask = torch.ones(
            values.shape if is_gap.any() else (x.shape[0], min(1, x.shape[1])), dtype=torch.bool
        )
        rows = np.repeat(np.arange(x.shape[0]), np.diff(values.indptr))
        mask.numpy()[rows[is_gap], values.indices[is_gap]] = False
        values.data[is_gap] = 0
        values.eliminate_zeros()
        return Features(values, mask, device, narrow)

    def hiding(self, cells: Tensor) -> Features:
        """Without the N × F `cells`, which stay in `whole`."""
        shown = Features.masked(self.values, self.mask & ~cells, self.device)
        texts = {
            column: sp.diags_array(shown.mask[:, column].numpy(), dtype=terms.dtype) @ terms
            for column, terms in self.texts.items()
        }
        return replace(shown, narrow=self.narrow, whole=self, texts=texts)

    @property
    def given(self) -> Features:
        return self.whole or self

    def rows(self, index: np.ndarray) -> Features:
        values, texts = self.values[index], {at: terms[index] for at, terms in self.texts.items()}
        return replace(self, values=values, mask=self.mask[index], whole=None, texts=texts)

    def columns(self, index: np.ndarray) -> Features:
        mask = self.mask[:, : len(index)] if self.whole_rows else self.mask[:, index]
        narrow = np.flatnonzero(np.isin(index, self.narrow))
        texts = {new: self.texts[old] for new, old in enumerate(index) if old in self.texts}
        return Features(self.values[:, index], mask, self.device, tuple(narrow), texts=texts)

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def plain(self) -> np.ndarray:
        """The columns that stand for no text."""
        return np.delete(np.arange(self.width), [*self.texts])

    @property
    def whole_rows(self) -> bool:
        return self.mask.shape[1] == 1

    @cached_property
    def observed_entries(self) -> int:
        return int(self.mask.count_nonzero()) * (self.width if self.whole_rows else 1)

    @property
    def complete(self) -> bool:
        return self.observed_entries == len(self.mask) * self.width

    @cached_property
    def observed_rows(self) -> np.ndarray:
        return np.flatnonzero(self.mask.any(dim=1))

    @cached_property
    def live(self) -> np.ndarray:
        """The columns with an observed non-zero. Every linear imputer leaves the others zero."""
        return Sparse(self.values).used_columns()

    @cached_property
    def zero_filled(self) -> Constant:
        return Constant.of_sparse(self.values, self.device)

    @cached_property
    def _by_column(self) -> sp.csc_array:
        return self.values.tocsc()

    def block(self, columns: np.ndarray) -> tuple[Tensor, Tensor]:
        """Some columns, zero-filled, and their mask as 0/1 (one column if `whole_rows`)."""
        x = torch.as_tensor(self._by_column[:, columns].toarray(order="C"), device=self.device)
        mask = self.mask if self.whole_rows else self.mask[:, torch.as_tensor(columns)]
        return x, mask.to(x)

    def map(self, fill: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        """`fill(x, mask)` on the live columns, a block at a time."""
        nodes, live = len(self.mask), self.live
        filled = self.block(live[:0])[0].new_empty(nodes, len(live))
        for block in column_blocks(nodes, len(live), self.device):
            filled[:, block] = fill(*self.block(live[block]))
        return filled

    def widened(self, live_columns: Tensor) -> Tensor:
        """An N × F matrix from its live columns."""
        full = live_columns.new_zeros(len(live_columns), self.width)
        full[:, torch.as_tensor(self.live)] = live_columns
        return full

    def as_input(self, live_columns: Tensor) -> Constant:
        return Constant.of(live_columns, self.live, self.width)

    def beside_mask(self) -> Joined:
        return Joined(self.zero_filled, self.indicator(self.mask))

    def indicator(self, mask: Tensor, sparse_below: float = SPARSE_BELOW) -> Constant:
        """A mask shaped like this one's, as an N × F input of zeros and ones."""
        columns, dtype = np.arange(self.width), torch.get_default_dtype()
        if self.whole_rows:
            factors = (mask, torch.ones(1, self.width))
            return Constant(
                tuple(Dense(f.to(self.device, dtype)) for f in factors), columns, self.width
            )
        if int(mask.count_nonzero()) < sparse_below * mask.numel():
            return Constant.of_sparse(
                sp.csr_array(mask.numpy(), dtype=self.values.dtype), self.device
            )
        return Constant((Dense(mask.to(self.device, dtype)),), columns, self.width)
