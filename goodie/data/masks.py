"""Which feature values a trial may see."""

import numpy as np
import torch
from torch import Tensor

from goodie.data.graph import Graph


def draw_mask(graph: Graph, kind: str, missing_rate: float, seed: int) -> Tensor:
    """True where observed: N × F for `uniform`, N × 1 for `structural`.

    A value that the graph itself lacks is never observed, and then the mask is N × F for both.
    """
    width = graph.features.shape[1]
    mask = torch.empty(graph.nodes, width if kind == "uniform" else 1, dtype=torch.bool)
    generator = torch.Generator().manual_seed(seed)
    for rows in mask.split(max(1, 2**20 // max(width, 1))):
        chance = torch.full(rows.shape, 1 - missing_rate, dtype=torch.float32)
        rows.copy_(torch.bernoulli(chance, generator=generator))
    if (lacking := np.isnan(graph.features.data)).any():
        entries = graph.features.tocoo()
        mask = mask.expand(-1, width).clone()
        mask.numpy()[entries.row[lacking], entries.col[lacking]] = False
    return mask
