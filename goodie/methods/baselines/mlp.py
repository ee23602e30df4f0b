"""A perceptron on the zero-filled features. It doesn't see the graph."""

import numpy as np
import torch
from torch import Tensor, nn

from goodie.methods.baselines.gcn import Layer
from goodie.ops.dropout import dropout, noise
from goodie.spec.colours import WINE
from goodie.spec.method import Cost, Method
from goodie.spec.settings import Setting
from goodie.training.loop import train
from goodie.training.model import Model
from goodie.training.problem import Fit, Problem, Settings


class MLP(Model):
    """Linear, ReLU, batch norm, dropout, linear.

    The released code leaves dropout on at evaluation, and the published numbers have that.
    """

    replayable = True
    val_noise: Tensor

    def __init__(self, problem: Problem, settings: Settings) -> None:
        super().__init__()
        width, task = settings["hidden"], problem.task
        self.first = Layer(problem.features.zero_filled, None, width)
        self.norm = nn.BatchNorm1d(width)
        self.second = nn.Linear(width, task.outputs)
        self.hidden = self.first.over(np.arange(problem.num_nodes))
        self.train_rows = torch.as_tensor(task.train_rows, device=problem.device)
        self.val_rows = torch.as_tensor(task.val_rows, device=problem.device)
        self.rate = settings["dropout"]
        self.eval_rate = self.rate if settings["eval_dropout"] else 0
        # A buffer, so that the best epoch comes back with the noise that it was scored under.
        self.register_buffer("val_noise", torch.ones(len(task.val_rows), width))

    def shared(self) -> Tensor:
        return self.hidden()

    def for_training(self, shared: Tensor) -> tuple[Tensor, None]:
        rows = self.norm.train()(shared).index_select(0, self.train_rows)
        return self.second(dropout(rows, self.rate)), None

    def for_validation(self, shared: Tensor) -> Tensor:
        self.val_noise.copy_(noise(self.val_noise, self.eval_rate))
        return self.second(self.norm.eval()(shared.index_select(0, self.val_rows)) * self.val_noise)

    def forward(self) -> Tensor:
        hidden = self.norm.eval()(self.hidden())
        kept = noise(hidden, self.eval_rate).index_copy(0, self.val_rows, self.val_noise)
        return self.second(hidden * kept)


@Method(
    "mlp",
    "MLP",
    settings={"eval_dropout": Setting(True)},
    cost=Cost(edge_seconds=0),
    look=(WINE, "p"),
)
def fit(problem: Problem, settings: Settings) -> Fit:
    return train(MLP(problem, settings), problem, settings)
