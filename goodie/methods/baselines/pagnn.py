"""PaGNN (Jiang and Zhang, 2020): the first aggregation runs over observed entries only."""

import torch

from goodie.methods.baselines.gcn import GCN, Layer
from goodie.ops.propagation import observed_mean
from goodie.spec.colours import PINK
from goodie.spec.method import Cost, Method
from goodie.training.loop import train
from goodie.training.problem import Fit, Problem, Settings


@Method("pagnn", "PaGNN", cost=Cost(dense=lambda t: 0.2 * t.observed), look=(PINK, "X"))
def fit(problem: Problem, settings: Settings) -> Fit:
    symmetric, features = problem.graph.symmetric, problem.features
    row_sums = symmetric.times(torch.ones(problem.num_nodes, 1, device=problem.device))
    partial = features.map(lambda x, mask: observed_mean(symmetric, x, mask).mul_(row_sums))
    hidden = Layer(features.as_input(partial), None, settings["hidden"])
    return train(GCN(problem, hidden, symmetric, settings["dropout"]), problem, settings)
