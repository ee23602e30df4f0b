"""What quilt's experts see of a graph and its features. No label enters, so folds share it.

S and P_α are as in docs/quilt.md. An embedding has at most `RANK` columns, however wide U is.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import StandardScaler
from sklearn.utils import gen_batches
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


def standardised(x: np.ndarray) -> Tensor:
    """Each column, within three deviations, and with 0 in its gaps."""
    z = torch.empty(x.shape, dtype=torch.float32)
    with np.errstate(invalid="ignore"):  # of a column with no value
        for columns in gen_batches(z.shape[1], 16):  # the scaler makes several copies
            z.numpy()[:, columns] = StandardScaler().fit_transform(x[:, columns])
    return z.nan_to_num_().clamp_(-3, 3)


def mean_over(links: sp.csr_array, values: np.ndarray) -> np.ndarray:
    """The mean over each row's links, passing over their gaps."""
    with np.errstate(invalid="ignore"):  # a mean of nothing is a gap
        return (links @ np.nan_to_num(values)) / (links @ ~np.isnan(values))


@dataclass(frozen=True)
class Views:
    graph: Adjacency
    features: Features
    seed: int
    _cosines: dict[bytes, Tensor] = field(default_factory=dict, init=False, repr=False)

    def seeing(self, features: Features) -> "Views":
        """Other features on the same graph, whose own views are not made again."""
        other = Views(self.graph, features, self.seed)
        shared = ["degrees", "links", "reach_lengths", "communities", "places"]
        shared += ["ways", "contacts", "balance"]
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

    def cosines(self, rows: np.ndarray, weights: Tensor) -> Tensor:
        """Those between the rows of that matrix, for all nodes with `rows`, times `weights`."""
        z = weights.new_zeros(self.graph.nodes, weights.shape[1])
        z[rows] = weights
        return self.reach(self.reach(z / self.reach_lengths)) / self.reach_lengths

    def cosines_with(self, rows: np.ndarray) -> Tensor:
        if (key := rows.tobytes()) not in self._cosines:
            blocks = torch.eye(len(rows)).to(self.degrees).split(RANK, dim=1)
            self._cosines[key] = torch.cat([self.cosines(rows, one) for one in blocks], dim=1)
        return self._cosines[key]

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

    def around(self, values: np.ndarray) -> np.ndarray:
        return mean_over(self.links.csr, values)

    @cached_property
    def texts(self) -> list[Centred]:
        return [Centred.of_terms(x, self.features.device) for x in self.features.texts.values()]

    @cached_property
    def ways(self) -> list[sp.csr_array]:
        """Each node's row of receivers and of senders, if the edges have a direction."""
        arrows = self.graph.arrows
        return [] if arrows is None else [arrows, sp.csr_array(arrows.T)]

    @cached_property
    def contacts(self) -> list[Centred]:
        """Those rows as TF-IDF, in which a node that everyone links to says little."""
        rows = (TfidfTransformer().fit_transform(way) for way in self.ways)
        return [Centred.of_terms(sp.csr_array(x), self.features.device) for x in rows]

    @cached_property
    def balance(self) -> np.ndarray:
        """The out-degree and the in-degree, their ratio, and the share of edges that are mutual."""
        if not self.ways:
            return np.empty((self.graph.nodes, 0), np.float32)
        sent, got, mutual = (way.sum(axis=1) for way in (*self.ways, self.ways[0] * self.ways[1]))
        parts = *np.log([sent + 1, got + 1, (sent + 1) / (got + 1)]), mutual / (sent + got).clip(1)
        return np.column_stack(parts)

    @cached_property
    def flows(self) -> Tensor:
        """`balance`, and the means of that and of the values over receivers and over senders."""
        x = np.hstack([self.balance, self._given_values], dtype="float32")
        return standardised(np.hstack([self.balance, *(mean_over(way, x) for way in self.ways)]))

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
