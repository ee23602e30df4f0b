"""The paper's masks, which hide by independent coin flips."""

import torch
from torch import Generator, Tensor

from goodie.data.graph import Graph
from goodie.data.splits import Split
from goodie.spec.method import Mask


@Mask("uniform", "single entries are missing", plain_ends=True)
def uniform(graph: Graph, split: Split, missing_rate: float, generator: Generator) -> Tensor:
    return _flips(graph.nodes, graph.features.shape[1], 1 - missing_rate, generator)


@Mask("structural", "whole nodes lack their features", plain_ends=True)
def structural(graph: Graph, split: Split, missing_rate: float, generator: Generator) -> Tensor:
    return _flips(graph.nodes, 1, 1 - missing_rate, generator)


def _flips(nodes: int, width: int, chance: float, generator: Generator) -> Tensor:
    mask = torch.empty(nodes, width, dtype=torch.bool)
    for rows in mask.split(max(1, 2**20 // max(width, 1))):
        chances = torch.full(rows.shape, chance, dtype=torch.float32)
        rows.copy_(torch.bernoulli(chances, generator=generator))
    return mask
