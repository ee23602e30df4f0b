"""FISF (Um et al., ICML 2025): synthetic values for the columns that diffusion leaves flat."""

import numpy as np
import torch
from torch import Tensor

from goodie.methods.baselines.gcn import train_gcn
from goodie.ops.confidence import confident_diffusion, diffuse_by_distance, hops
from goodie.ops.features import column_blocks
from goodie.spec.colours import INDIGO
from goodie.spec.method import BOTH_TASKS, Cost, Method
from goodie.spec.settings import Setting
from goodie.training.problem import Fit, Problem, Settings

SETTINGS = {
    "decay": Setting(0.9, "(0, 1]"),
    "beta": Setting(0.9, "[0, 1]"),
    "gamma": Setting(0.7, "[0, 1]"),
}
COST = Cost(dense=1, fills_all=True, copies=6)


def draw_synthetic(gaps: Tensor) -> tuple[Tensor, Tensor]:
    """One random gap in each column that has any, as a 0/1 matrix, and a U(0, 1) value for it."""
    counts = gaps.cumsum(dim=0)
    position, value = torch.rand(gaps.shape[1], 2).to(gaps).T
    rank = torch.minimum((position * counts[-1]).floor() + 1, counts[-1])
    return gaps * (counts == rank), value


def impute(problem: Problem, decay: float, beta: float, gamma: float) -> Tensor:
    graph, features = problem.graph, problem.features
    filled = features.widened(diffuse_by_distance(graph, features, decay)[0])
    flattest = filled.var(dim=0).argsort(stable=True)[: int(gamma * features.width)]
    chosen = np.sort(flattest.cpu().numpy())
    for block in column_blocks(graph.nodes, len(chosen), problem.device):
        x, mask = features.block(chosen[block])
        synthetic, values = draw_synthetic((1 - mask).expand_as(x))
        mask = mask + synthetic
        trust = decay ** hops(graph, mask) * beta ** hops(graph, synthetic)
        filled[:, chosen[block]] = confident_diffusion(graph, x + synthetic * values, mask, trust)
    return filled


@Method("fisf", "FISF", settings=SETTINGS, tasks=BOTH_TASKS, cost=COST, look=(INDIGO, "P"))
def fit(problem: Problem, settings: Settings) -> Fit:
    if problem.features.complete:
        return train_gcn(problem, problem.features.zero_filled, settings)
    filled = impute(problem, settings["decay"], settings["beta"], settings["gamma"])
    return train_gcn(problem, filled, settings)
