"""Quilt for links.

Cheap experts score a pair, and a small network joins their scores into the log-odds of an edge. It
learns by hiding known edges, so it needs no label and no validation edge.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from goodie.methods.quilt.links.examples import Examples, examples
from goodie.methods.quilt.links.experts import table
from goodie.methods.quilt.links.views import LinkViews
from goodie.ops.adjacency import Adjacency
from goodie.ops.overlap import as_ends
from goodie.spec.colours import WINE
from goodie.spec.method import Cost, Method
from goodie.training.loop import Adam
from goodie.training.problem import Problem, Ranker, Settings

HIDDEN, STEPS, BATCH = 32, 1000, 512
LEARNING_RATE, WEIGHT_DECAY = 0.01, 0.3
FURTHEST = 8  # standard deviations from the examples' mean


class Network(nn.Module):
    """From a table of the experts' scores to log-odds. An unknown score counts as the mean."""

    def __init__(self, known: Examples) -> None:
        super().__init__()
        scores = torch.as_tensor(known.scores, dtype=torch.get_default_dtype())
        self.means = scores.nanmean(dim=0)
        self.deviations = (scores - self.means).square().nanmean(dim=0).sqrt() + 1e-3
        self.base = -known.offsets.mean()
        layers = nn.Linear(scores.shape[1], HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, HIDDEN), nn.SiLU()
        self.layers = nn.Sequential(*layers, nn.Linear(HIDDEN, 1))

    def forward(self, scores: np.ndarray) -> Tensor:
        standard = (
            (torch.as_tensor(scores).to(self.means) - self.means)
            .div_(self.deviations)
            .nan_to_num_()
        )
        return self.layers(standard.clamp_(-FURTHEST, FURTHEST))[:, 0] + self.base


def learn(known: Examples) -> Network:
    """The offsets undo the bias of the draw, as in a case-control study (Fithian and Hastie, 2014).

    Weights would do that too, but a few far pairs would then carry nearly all of the loss.
    """
    network = Network(known)
    is_edge, offsets = (
        torch.as_tensor(a).to(network.means) for a in (known.is_edge, known.offsets)
    )
    adam = Adam(list(network.parameters()), LEARNING_RATE)
    for step in range(STEPS):
        rows, adam.rate = torch.randint(len(is_edge), (BATCH,)), LEARNING_RATE * (1 - step / STEPS)
        for parameter in adam.parameters:
            parameter.detach().mul_(1 - adam.rate * WEIGHT_DECAY)
        logits = network(known.scores[rows]) + offsets[rows]
        adam.step(F.binary_cross_entropy_with_logits(logits, is_edge[rows]))
    return network.requires_grad_(False)


@dataclass(frozen=True)
class Quilt:
    """A `Ranker`. A score is from 0 to 1, but no chance: missing edges were learnt as non-edges."""

    views: LinkViews
    network: Network

    def __call__(self, pairs: Any) -> np.ndarray:
        return self.network(table(self.views, as_ends(pairs))).double().sigmoid().numpy()

    def on(self, graph: Adjacency) -> Self:
        return replace(self, views=self.views.on(graph))

    def shortlist(self, sources: np.ndarray, count: int) -> sp.csr_array:
        return self.views.shortlist(sources, count)


@Method(
    "quilt",
    "Quilt",
    kind="direct",
    takes=(),
    grid={},
    tasks=("link",),
    scores="pairs",
    cost=Cost(copies=1, once=1e-3),
    look=(WINE, "*"),
)
def fit(problem: Problem, settings: Settings) -> Ranker:
    # Most of the work is on sparse rows and in SciPy, so a card would gain little.
    features = replace(problem.features, device=torch.device("cpu"))
    views = LinkViews(problem.graph, features, problem.seed)
    return Quilt(views, learn(examples(views, problem.times)))
