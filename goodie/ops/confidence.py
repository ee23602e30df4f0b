"""Diffusion that trusts a value by its distance from an observed one (Um et al., 2023)."""

import torch
from torch import Tensor

from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.ops.propagation import diffuse

STEPS = 100
LEAST_CONFIDENCE = 1e-30  # keeps a node hundreds of hops away from dividing 0 by 0


def hops(graph: Adjacency, sources: Tensor) -> Tensor:
    """For each 0/1 column, the distance to its nearest 1, or 0 where none can be reached.

    One breadth-first search serves all the columns, with a sparse product for each level.
    """
    distance, reached = torch.zeros_like(sources), sources
    while True:
        wider = graph.binary.times(reached).add_(reached).clamp_(max=1)
        if torch.equal(wider, reached):
            return distance.mul_(reached)
        distance.add_(1).sub_(reached)
        reached = wider


def confident_diffusion(graph: Adjacency, x: Tensor, mask: Tensor, confidence: Tensor) -> Tensor:
    """X ← A(P ⊙ X) ⊘ (A P) from zero-filled `x`, with the observed entries restored."""
    trust = confidence.clamp(min=LEAST_CONFIDENCE)
    around = graph.binary.times(trust).clamp_(min=LEAST_CONFIDENCE)  # 0 with no edge or self-loop
    gate = (1 - mask) * trust / around
    return diffuse(graph.binary, trust * x, gate, STEPS).div_(trust)  # iterates on P ⊙ X


def diffuse_by_distance(
    graph: Adjacency, features: Features, decay: float
) -> tuple[Tensor, Tensor]:
    """The live columns diffused with P = decay^hops, and P. A structural mask has one search."""

    def confidence(mask: Tensor) -> Tensor:
        return decay ** hops(graph, mask)

    if features.whole_rows:
        trust = confidence(features.block(features.live[:0])[1])
        return features.map(lambda x, mask: confident_diffusion(graph, x, mask, trust)), trust
    blocks: list[Tensor] = []

    def fill(x: Tensor, mask: Tensor) -> Tensor:
        blocks.append(confidence(mask))
        return confident_diffusion(graph, x, mask, blocks[-1])

    filled = features.map(fill)
    return filled, torch.cat(blocks, dim=1) if blocks else filled
