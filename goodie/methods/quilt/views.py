"""What quilt's experts see of a graph and its features. No label enters, so folds share it.

An embedding has at most `RANK` columns, however wide U is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from sklearn.preprocessing import StandardScaler
from sklearn.utils import gen_batches
from torch import Tensor

from goodie.methods.quilt.graph_views import RANK, TABLE_RANK, GraphViews, mean_over, unit_rows
from goodie.ops.centred import Centred
from goodie.ops.features import Features
from goodie.ops.solvers import Product, leading, principal

LARGEST = 1e30  # so that a sum over neighbours stays finite in single precision


def standardised(x: np.ndarray) -> Tensor:
    """Each column, within three deviations, and with 0 in its gaps."""
    z = torch.empty(x.shape, dtype=torch.float32)
    with np.errstate(invalid="ignore"):  # of a column with no value
        for columns in gen_batches(z.shape[1], 16):  # the scaler makes several copies
            z.numpy()[:, columns] = StandardScaler().fit_transform(x[:, columns])
    return z.nan_to_num_().clamp_(-3, 3)


@dataclass(frozen=True)
class Views(GraphViews):
    def seeing(self, features: Features) -> "Views":
        """Other features on the same graph, whose own views are not made again."""
        other = Views(self.graph, features, self.seed)
        shared = (k for k, v in vars(GraphViews).items() if isinstance(v, cached_property))
        vars(other).update({name: getattr(self, name) for name in shared})
        return other

    @cached_property
    def u(self) -> Centred:
        return Centred.of(self.features)

    @cached_property
    def own(self) -> Tensor:
        """U, in its leading directions."""
        return self._reduced(lambda z: z)

    @cached_property
    def smooth(self) -> Tensor:
        """P_0.85 U, in its leading directions."""
        return unit_rows(self.diffused(self._reduced(lambda z: self.diffused(self.diffused(z)))))

    @property
    def columns(self) -> np.ndarray:
        """With NaN for a gap. Of many, only the narrow ones."""
        shown = self.features
        if shown.width > RANK:
            shown = shown.columns(np.array(shown.narrow[:RANK], dtype=int))
        elif shown.texts:
            shown = shown.columns(shown.plain)
        return np.where(shown.mask.numpy(), shown.values.toarray().clip(-LARGEST, LARGEST), np.nan)

    @cached_property
    def values(self) -> np.ndarray:
        """`columns`, and the main axes of U if those aren't all."""
        x = self.columns
        if self.features.width <= RANK:
            return x
        axes = principal(self.own, TABLE_RANK).cpu().numpy()
        return np.hstack([x, np.where(self.features.mask.any(dim=1, keepdim=True), axes, np.nan)])

    @cached_property
    def table(self) -> np.ndarray:
        table = self.with_surroundings(x := self.values)
        # Neighbours show a node all their cells. One hop never brings back its own hidden ones.
        if self.features.whole:
            table[:, x.shape[1] : 2 * x.shape[1]] = self.around(self._given_values)
        return table

    @cached_property
    def standard_table(self) -> Tensor:
        return standardised(self.table)

    @cached_property
    def slim_table(self) -> np.ndarray:
        """Without the 0/1 columns of a category with many values."""
        if self.features.width > RANK:
            return self.table
        is_narrow = np.isin(self.features.plain, self.features.narrow)
        return np.delete(self.table, np.flatnonzero(np.tile(~is_narrow, 3)), axis=1)

    @cached_property
    def _given_values(self) -> np.ndarray:
        return self.seeing(whole).values if (whole := self.features.whole) else self.values

    def with_surroundings(self, x: np.ndarray) -> np.ndarray:
        """`x`, its means one and two hops away, degrees and the share observed."""
        mask = self.features.mask.numpy()
        share = np.count_nonzero(mask, axis=1, keepdims=True) / max(1, mask.shape[1])
        near, size = self.around(x), np.log(self.graph.degrees, dtype=np.float32)[:, None]
        parts = [x, near, self.around(near), size, self.around(size), share]
        return np.hstack(parts, dtype="float32")

    @cached_property
    def texts(self) -> list[Centred]:
        return [Centred.of_terms(x, self.features.device) for x in self.features.texts.values()]

    @cached_property
    def flows(self) -> Tensor:
        """`balance`, and the means of that and of the values over receivers and over senders."""
        x = np.hstack([self.balance, self._given_values], dtype="float32")
        return standardised(np.hstack([self.balance, *(mean_over(way, x) for way in self.ways)]))

    def _reduced(self, between: Product) -> Tensor:
        """U B, where B spans the leading eigenvectors of Uᵀ `between` U."""
        u, width = self.u, self.features.width
        if width <= RANK:
            return u.times(torch.eye(width, max(width, 1), device=self.features.device))
        start = self.noise(width, RANK)
        return u.times(leading(lambda b: u.transposed_times(between(u.times(b))), start, 2))
