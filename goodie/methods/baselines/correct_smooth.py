"""Correct & Smooth (Huang et al., 2021) on the MLP's predictions, with training labels only."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from goodie.methods.baselines import mlp
from goodie.ops.adjacency import Adjacency
from goodie.ops.propagation import spread
from goodie.spec.colours import OLIVE, ORANGE
from goodie.spec.method import Cost, Method
from goodie.spec.settings import NETWORK, Setting
from goodie.training.problem import Fit, Problem, Settings

TITLE = "Correct & Smooth"
AS_RELEASED = {"eval_dropout": Setting(True), "autoscale": Setting(True)}
FIXED = dict.fromkeys(AS_RELEASED, Setting(False))
BOTH: dict[str, Any] = {
    "takes": (*NETWORK, "alpha"),
    "scores": "shares",
    "cost": Cost(edge_seconds=0),
}


def correct_and_smooth(
    graph: Adjacency, soft: Tensor, known: Tensor, alpha: float, autoscale: bool
) -> Tensor:
    """PyG's `CorrectAndSmooth` with S, on CSR products. `known` is one-hot on training rows."""
    is_train = known.any(dim=1, keepdim=True)
    error = (known - soft) * is_train
    if autoscale:
        correction = spread(graph, error, alpha, lambda e: e.clamp_(-1, 1))
        scale = error.abs().sum() / is_train.sum() / correction.abs().sum(dim=1, keepdim=True)
        correction *= torch.where(scale <= 1000, scale, 1)
    else:
        correction = spread(graph, error, alpha, lambda e: torch.where(is_train, error, e))
    return spread(graph, torch.where(is_train, known, soft + correction), alpha)


@Method("correct-smooth", TITLE, settings=AS_RELEASED, look=(ORANGE, ">"), **BOTH)
@Method("correct-smooth-fixed", f"{TITLE}, fixed", settings=FIXED, look=(OLIVE, ">"), **BOTH)
def fit(problem: Problem, settings: Settings) -> Fit:
    base = mlp.fit(problem, settings)
    soft, known = base.scores.softmax(dim=1), problem.one_hot(problem.train_mask)
    alpha, autoscale = settings["alpha"], settings["autoscale"]
    return replace(base, scores=correct_and_smooth(problem.graph, soft, known, alpha, autoscale))
