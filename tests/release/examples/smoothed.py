"""An own method: a small network on propagated features, its output smoothed over the graph."""

import torch
from torch import nn

import goodie


def fit(problem, settings):
    x = goodie.propagate_features(problem.x, problem.edge_index)
    network = nn.Sequential(
        nn.Linear(x.shape[1], settings["hidden"]),
        nn.ReLU(),
        nn.Dropout(settings["dropout"]),
        nn.Linear(settings["hidden"], problem.num_classes),
    )
    guess = goodie.train(network, problem, settings, x).scores.softmax(dim=1)
    known = problem.one_hot(problem.train_mask)
    start = torch.where(problem.train_mask[:, None], known, settings["trust"] * guess)
    return goodie.propagate_labels(start, problem.edge_index, alpha=0.8)
