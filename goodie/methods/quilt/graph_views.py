"""What quilt's experts see of the edges alone. S and P_α are as in docs/quilt.md."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.feature_extraction.text import TfidfTransformer
from torch import Tensor

from goodie.ops.adjacency import Adjacency
from goodie.ops.centred import Centred
from goodie.ops.features import Features
from goodie.ops.products import Sparse
from goodie.ops.propagation import spread
from goodie.ops.solvers import principal, whitened

RANK = 64
COMMUNITIES = 48
TABLE_RANK = 16  # the principal components that stand for an embedding in the table


def unit_rows(z: Tensor) -> Tensor:
    """Softly, so that a row with next to nothing in it stays short."""
    lengths = z.norm(dim=1, keepdim=True)
    return z / (lengths + 0.1 * lengths.mean()).clamp(min=1e-20)


def mean_over(links: sp.csr_array, values: np.ndarray) -> np.ndarray:
    """The mean over each row's links, passing over their gaps."""
    with np.errstate(invalid="ignore"):  # a mean of nothing is a gap
        return (links @ np.nan_to_num(values)) / (links @ ~np.isnan(values))


@dataclass(frozen=True)
class GraphViews:
    graph: Adjacency
    features: Features
    seed: int
    _cosines: dict[bytes, Tensor] = field(default_factory=dict, init=False, repr=False)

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
    def places(self) -> np.ndarray:
        """The main axes of `communities`."""
        return principal(self.communities, TABLE_RANK).cpu().numpy()

    def around(self, values: np.ndarray) -> np.ndarray:
        return mean_over(self.links.csr, values)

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

    def noise(self, rows: int, columns: int) -> Tensor:
        """The same on every device, and whichever views were asked for before."""
        generator = torch.Generator().manual_seed(self.seed)
        return torch.randn(rows, columns, generator=generator).to(self.features.device)
