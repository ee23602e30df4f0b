"""Controls for links. They read no feature and no label, and train nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.ops.adjacency import Adjacency
from goodie.ops.overlap import Pairs, as_ends
from goodie.ops.propagation import spread
from goodie.ops.strongest import nearest, strongest
from goodie.spec.colours import BLACK, GREEN, GREY, PINK, SKY
from goodie.spec.method import Method
from goodie.training.problem import Problem, Ranker, Settings

CONTROL: dict[str, Any] = {
    "kind": "direct",
    "takes": (),
    "grid": {},
    "tasks": ("link",),
    "scores": "pairs",
    "sees_features": False,
}
NOISE_COLUMNS, SMOOTHINGS = 256, 10


@dataclass(frozen=True)
class Heuristic:
    graph: Adjacency

    def on(self, graph: Adjacency) -> Self:
        return replace(self, graph=graph)


@dataclass(frozen=True)
class Overlap(Heuristic):
    """Σ weigh(degree), over the common neighbours."""

    weigh: Callable[[np.ndarray], np.ndarray]

    @cached_property
    def weights(self) -> np.ndarray:
        return self.weigh(self.graph.neighbours.degrees.clip(2).astype(float))

    def __call__(self, pairs: Any) -> np.ndarray:
        return self.graph.neighbours.common(as_ends(pairs), self.weights)

    def shortlist(self, sources: np.ndarray, count: int) -> sp.csr_array:
        a, taken = self.graph.neighbours.matrix, self.graph.neighbours.taken[sources]
        return strongest(sp.csr_array(a[sources] * self.weights), a, count, taken)


class Degrees(Heuristic):
    def __call__(self, pairs: Any) -> np.ndarray:
        return self.graph.neighbours.degrees[as_ends(pairs)].prod(axis=0, dtype=float)

    def shortlist(self, sources: np.ndarray, count: int) -> sp.csr_array:
        """Empty, as the most popular nodes are always considered."""
        return sp.csr_array((len(sources), self.graph.nodes))


@dataclass(frozen=True)
class SmoothedNoise(Heuristic):
    seed: int

    @cached_property
    def z(self) -> Tensor:
        generator = torch.Generator().manual_seed(self.seed)
        z = torch.randn(self.graph.nodes, NOISE_COLUMNS, generator=generator)
        return F.normalize(spread(self.graph, z, 1, lambda z: z, SMOOTHINGS))

    def __call__(self, pairs: Any) -> np.ndarray:
        return Pairs(as_ends(pairs), self.graph.nodes).dense(self.z, self.z)

    def shortlist(self, sources: np.ndarray, count: int) -> sp.csr_array:
        return nearest(self.z, 2 * count, self.seed)[sources]  # its neighbours are among them


@Method("common-neighbours", "Common neighbours", look=(GREY, "P"), **CONTROL)
def common_neighbours(problem: Problem, settings: Settings) -> Ranker:
    """Newman (2001)."""
    return Overlap(problem.graph, np.ones_like)


@Method("adamic-adar", "Adamic-Adar", look=(GREEN, "P"), **CONTROL)
def adamic_adar(problem: Problem, settings: Settings) -> Ranker:
    """Adamic and Adar (2003)."""
    return Overlap(problem.graph, lambda degrees: 1 / np.log(degrees))


@Method("resource-allocation", "Resource allocation", look=(SKY, "P"), **CONTROL)
def resource_allocation(problem: Problem, settings: Settings) -> Ranker:
    """Zhou et al. (2009)."""
    return Overlap(problem.graph, np.reciprocal)


@Method("degrees", "Degrees", look=(BLACK, "X"), **CONTROL)
def degrees(problem: Problem, settings: Settings) -> Ranker:
    """Their product, which is preferential attachment (Barabási et al., 2002)."""
    return Degrees(problem.graph)


@Method("smoothed-noise", "Smoothed noise", look=(PINK, "X"), **CONTROL)
def smoothed_noise(problem: Problem, settings: Settings) -> Ranker:
    """The cosine between rows of S¹⁰ Z, for Gaussian Z."""
    return SmoothedNoise(problem.graph, problem.seed)
