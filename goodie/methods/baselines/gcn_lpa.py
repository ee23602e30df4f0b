"""GCN-LPA (Wang and Leskovec, 2020): edge weights learned with label propagation as a guide."""

import torch
from torch import Tensor, nn

from goodie.ops.dropout import dropout
from goodie.ops.pairs import LearnedEdges
from goodie.ops.products import linear
from goodie.spec.colours import OLIVE
from goodie.spec.method import Cost, Method
from goodie.training.loop import train
from goodie.training.model import Model, glorot
from goodie.training.problem import Fit, Problem, Settings

LABEL_HOPS = 5


class GCNLPA(Model):
    """A GCN over W, a softmax of each row's edge logits, plus the cross-entropy of W⁵Y₀."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        super().__init__()
        self.inputs, self.task = problem.features.zero_filled, problem.task
        self.edges, self.rate = LearnedEdges(problem.graph, problem.device), settings["dropout"]
        self.known, width = problem.one_hot(problem.train_mask), settings["hidden"]
        self.first = nn.Parameter(glorot(self.inputs.width, width)[self.inputs.columns])
        self.first_bias = nn.Parameter(torch.zeros(width))
        self.second = nn.Parameter(glorot(width, self.task.outputs))
        self.second_bias = nn.Parameter(torch.zeros(self.task.outputs))
        self.train_rows = torch.as_tensor(self.task.train_rows, device=problem.device)
        self.val_rows = torch.as_tensor(self.task.val_rows, device=problem.device)
        self.edge_logits = nn.Parameter(torch.zeros(problem.graph.entries.shape[1]))

    def shared(self) -> tuple[Tensor, Tensor]:
        weights = self.edges.softmax(self.edge_logits)
        hidden = self.edges.times(weights, self.inputs @ self.first)
        return weights, hidden.add_(self.first_bias).relu_()

    def for_training(self, shared: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        (weights, hidden), y, rows = shared, self.known, self.train_rows
        for _ in range(LABEL_HOPS):
            y = self.edges.times(weights, y)
        return self._logits(weights, dropout(hidden, self.rate))[rows], self.task.loss(y[rows])

    def for_validation(self, shared: tuple[Tensor, Tensor]) -> Tensor:
        return self._logits(*shared)[self.val_rows]

    def forward(self) -> Tensor:
        return self._logits(*self.shared())

    def _logits(self, weights: Tensor, hidden: Tensor) -> Tensor:
        return self.edges.times(weights, linear(hidden, self.second)) + self.second_bias


@Method("gcn-lpa", "GCN-LPA", cost=Cost(1.5e-6, edge_seconds=5e-8), look=(OLIVE, "<"))
def fit(problem: Problem, settings: Settings) -> Fit:
    return train(GCNLPA(problem, settings), problem, settings)
