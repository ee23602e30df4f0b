"""FISF (Um et al., ICML 2025): synthetic values for the columns that diffusion leaves flat."""

import numpy as np
import torch
from torch import Tensor

from goodie.methods.baselines.gcn import train_backbone
from goodie.ops.confidence import confident_diffusion, diffuse_by_distance, hops
from goodie.ops.constant import Constant
from goodie.ops.features import column_blocks
from goodie.spec.colours import INDIGO
from goodie.spec.method import BOTH_TASKS, Cost, Method
from goodie.spec.settings import BACKBONE, Setting
from goodie.training.problem import Fit, Problem, Settings

SETTINGS = {
    "decay": Setting(0.9, "(0, 1]"),
    "beta": Setting(0.9, "[0, 1]"),
    "gamma": Setting(0.7, "[0, 1]"),
    "backbone": BACKBONE,
}
GRID = {
    "backbone": BACKBONE.choices,
    "weight_decay": (0, 5e-4),
    "gamma": (0.7, 0.3, 0.9, 0.1),
    "learning_rate": (0.005, 0.001, 0.02),
    "decay": (0.9, 0.5, 0.7, 0.1),
    "beta": (0.9, 0.5, 0.7, 0.1),
}
FOLDS_GRID = {"backbone": BACKBONE.choices, "weight_decay": (5e-4,)}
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


@Method(
    "fisf",
    "FISF",
    settings=SETTINGS,
    grid=GRID,
    user_grid=FOLDS_GRID,
    tasks=BOTH_TASKS,
    cost=COST,
    look=(INDIGO, "P"),
)
def fit(problem: Problem, settings: Settings) -> Fit:
    if problem.features.complete:
        return train_backbone(problem, problem.features.zero_filled, settings)
    filled = impute(problem, settings["decay"], settings["beta"], settings["gamma"])
    return train_backbone(problem, Constant.of(filled), settings)
