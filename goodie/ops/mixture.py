"""A sum over a mixture's components that skips the terms of weight zero."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

SKIP_BELOW = 0.4  # with a larger share of terms needed, one product for all of them is cheaper

Terms = Callable[..., Tensor]  # (components, x of some rows, *shared) → rows × components × width
_Group = tuple[Tensor, slice, Terms]


class MixtureSum:
    """Σ_k r_k · term_k(x) for each row, where `prepare(rows)` is too costly to call every epoch.

    On wide data all but one of a row's r underflow to 0, as do their gradients, and few rows change
    their component. So each component keeps its rows prepared, and only newcomers are added.
    """

    def __init__(self, prepare: Callable[[np.ndarray], Terms]) -> None:
        self.prepare = prepare
        self.held: np.ndarray | None = None  # the terms that `groups` cover
        self.groups: list[_Group] = []
        self.age = 0  # of the groups, in calls

    def __call__(self, r: Tensor, x: Tensor, *shared: Tensor) -> Tensor:
        # Looking would stall a GPU, which does better to compute every term.
        needed = r.detach().numpy() != 0 if r.is_cpu else np.ones(r.shape, bool)
        needed |= needed.sum() > SKIP_BELOW * needed.size
        self.age += 1
        # Newcomers are prepared at every call. In time that costs more than regrouping does.
        if self.held is None or (needed != self.held).sum() * self.age**2 > 4 * len(r):
            self.groups.clear()  # free them before building the next
            self.held, self.groups, self.age = needed, self._grouped(needed, r.device), 0
        result = torch.zeros_like(x)
        for rows, k, terms in self.groups + self._grouped(needed & ~self.held, r.device):
            values = terms(k, x.index_select(0, rows), *shared)
            result.index_add_(0, rows, (r[:, k, None].index_select(0, rows) * values).sum(dim=1))
        return result

    def _grouped(self, terms: np.ndarray, device: torch.device) -> list[_Group]:
        parts = [slice(None)] if terms.all() else [slice(k, k + 1) for k in range(terms.shape[1])]
        found = ((np.flatnonzero(terms[:, k].any(axis=1)), k) for k in parts)
        return [(torch.as_tensor(i, device=device), k, self.prepare(i)) for i, k in found if len(i)]
