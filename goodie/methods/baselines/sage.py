"""GraphSAGE (Hamilton et al., 2017) with the mean, on the zero-filled values and their mask."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from goodie.ops.dropout import dropout
from goodie.ops.products import Sparse, linear
from goodie.spec.colours import GREEN
from goodie.spec.method import BOTH_TASKS, Cost, Method
from goodie.training.loop import train
from goodie.training.model import Model, glorot
from goodie.training.problem import Fit, Problem, Settings


class SAGE(Model):
    """Two layers of [H, N H] W + b, where N is the mean over the neighbours and not the node.

    A node's own values have weights of their own, so unlike neighbours can't drown them.
    """

    replayable = True

    def __init__(self, problem: Problem, settings: Settings) -> None:
        super().__init__()
        features, task, width = problem.features, problem.task, settings["hidden"]
        self.inputs = features.beside_mask()
        self.own = Sparse(sp.eye_array(problem.num_nodes))
        self.around = problem.graph.around
        self.first_own, self.first_around = (
            nn.Parameter(glorot(self.inputs.width, width)[self.inputs.columns]) for _ in range(2)
        )
        self.second_own, self.second_around = (
            nn.Parameter(glorot(width, task.outputs)) for _ in range(2)
        )
        self.first_bias = nn.Parameter(torch.zeros(width))
        self.second_bias = nn.Parameter(torch.zeros(task.outputs))
        self.rate = settings["dropout"]

        # As in `GCN`, an epoch computes only the nodes that its two sets of outputs read.
        near_train = self._near(task.train_rows)
        near_val = np.setdiff1d(self._near(task.val_rows), near_train)
        self.near_train, self.near_val = self._hidden(near_train), self._hidden(near_val)
        self.to_train = self._output(task.train_rows, near_train)
        self.to_val = self._output(task.val_rows, np.concatenate([near_train, near_val]))

    def shared(self) -> Tensor:
        return self.near_train()

    def for_training(self, shared: Tensor) -> tuple[Tensor, None]:
        return self.to_train(dropout(shared, self.rate)), None

    def for_validation(self, shared: Tensor) -> Tensor:
        return self.to_val(torch.cat([shared, self.near_val()]))

    def forward(self) -> Tensor:
        nodes = np.arange(self.inputs.nodes)
        return self._output(nodes, nodes)(self._hidden(nodes)())

    def _near(self, rows: np.ndarray) -> np.ndarray:
        return np.union1d(rows, self.around.rows(rows).used_columns())

    def _hidden(self, rows: np.ndarray) -> Callable[[], Tensor]:
        own, around = (self.inputs.aggregated(one.rows(rows)) for one in (self.own, self.around))
        return lambda: (own @ self.first_own + around @ self.first_around + self.first_bias).relu_()

    def _output(self, rows: np.ndarray, near: np.ndarray) -> Callable[[Tensor], Tensor]:
        own, around = (one.rows(rows).columns(near) for one in (self.own, self.around))
        return lambda hidden: (
            own @ linear(hidden, self.second_own)
            + around @ linear(hidden, self.second_around)
            + self.second_bias
        )


@Method(
    "sage",
    "GraphSAGE + mask",
    tasks=BOTH_TASKS,
    cost=Cost(dense=2, copies=5),
    look=(GREEN, "<"),
)
def fit(problem: Problem, settings: Settings) -> Fit:
    return train(SAGE(problem, settings), problem, settings)
