"""What quilt's experts see of a graph and its features. No label enters, so folds share it.

S and P_α are as in docs/quilt.md. An embedding has at most `RANK` columns, however wide U is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.ops.adjacency import Adjacency
from goodie.ops.centred import Centred
from goodie.ops.features import Features
from goodie.ops.products import Sparse
from goodie.ops.propagation import spread
from goodie.ops.solvers import Product, leading, principal, whitened

RANK = 64
COMMUNITIES = 48
TABLE_RANK = 16  # the principal components that stand for an embedding in the table
LARGEST = 1e30  # so that a sum over neighbours stays finite in single precision


def unit_rows(z: Tensor) -> Tensor:
    """Softly, so that a row with next to nothing in it stays short."""
    lengths = z.norm(dim=1, keepdim=True)
    return z / (lengths + 0.1 * lengths.mean()).clamp(min=1e-20)


@dataclass(frozen=True)
class Views:
    graph: Adjacency
    features: Features
    seed: int

    def seeing(self, features: Features) -> "Views":
        """Other features on the same graph, whose own views are not made again."""
        other = Views(self.graph, features, self.seed)
        shared = ("degrees", "links", "reach_lengths", "communities", "places")
        vars(other).update({name: getattr(self, name) for name in shared})
        return other

    @cached_property
    def degrees(self) -> Tensor:
        """N × 1, counting the self-loop."""
        degrees = torch.as_tensor(self.graph.degrees[:, None], dtype=torch.get_default_dtype())
        return degrees.to(self.features.device)

    @cached_property
    def links(self) -> Sparse:
        """The adjacency without self-loops."""
        return Sparse((self.graph.weighted.csr - sp.eye_array(self.graph.nodes)).astype(np.float32))

    def diffused(self, z: Tensor, alpha: float = 0.85, steps: int = 10) -> Tensor:
        """P_α Z."""
        return spread(self.graph, z, alpha, lambda z: z, steps)

    def reach(self, z: Tensor) -> Tensor:
        """P_0.8 S Z. The matrix's row i says where short walks from node i end."""
        return self.diffused(self.graph.symmetric.times(z), 0.8, 6)

    @cached_property
    def reach_lengths(self) -> Tensor:
        """The length of each of those rows, from a random sketch."""
        return self.reach(self.noise(self.graph.nodes, RANK)).norm(dim=1, keepdim=True) / RANK**0.5

    @cached_property
    def communities(self) -> Tensor:
        """Noise, smoothed until only the graph's slowest directions are left."""
        z = self.noise(self.graph.nodes, COMMUNITIES) * (self.degrees > 1)  # a lone node has none
        return unit_rows(self.diffused(whitened(self.diffused(z, 1, 20)), 1, 20))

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
        if whole := self.features.whole:
            table[:, x.shape[1] : 2 * x.shape[1]] = self.around(self.seeing(whole).values)
        return table

    def with_surroundings(self, x: np.ndarray) -> np.ndarray:
        """`x`, its means one and two hops away, degrees and the share observed."""
        mask = self.features.mask.numpy()
        share = np.count_nonzero(mask, axis=1, keepdims=True) / max(1, mask.shape[1])
        near, size = self.around(x), np.log(self.graph.degrees, dtype=np.float32)[:, None]
        parts = [x, near, self.around(near), size, self.around(size), share]
        return np.hstack(parts, dtype="float32")

    def around(self, values: np.ndarray) -> np.ndarray:
        """The neighbours' mean, passing over their gaps."""
        with np.errstate(invalid="ignore"):  # a mean of nothing is a gap
            return (self.links.csr @ np.nan_to_num(values)) / (self.links.csr @ ~np.isnan(values))

    @cached_property
    def places(self) -> np.ndarray:
        """The main axes of `communities`."""
        return principal(self.communities, TABLE_RANK).cpu().numpy()

    def _reduced(self, between: Product) -> Tensor:
        """U B, where B spans the leading eigenvectors of Uᵀ `between` U."""
        u, width = self.u, self.features.width
        if width <= RANK:
            return u.times(torch.eye(width, max(width, 1), device=self.features.device))
        start = self.noise(width, RANK)
        return u.times(leading(lambda b: u.transposed_times(between(u.times(b))), start, 2))

    def noise(self, rows: int, columns: int) -> Tensor:
        """The same on every device, and whichever views were asked for before."""
        generator = torch.Generator().manual_seed(self.seed)
        return torch.randn(rows, columns, generator=generator).to(self.features.device)
