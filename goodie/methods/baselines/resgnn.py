"""A classic GNN with residuals, normalisation and dropout, as tuned by Luo et al. (2024)."""

import torch
from torch import Tensor, nn

from goodie.ops.constant import Constant, Joined
from goodie.ops.dropout import dropout
from goodie.ops.products import linear
from goodie.spec.colours import SKY
from goodie.spec.method import Cost, Method
from goodie.spec.settings import Setting
from goodie.training.loop import train
from goodie.training.model import Model, glorot
from goodie.training.problem import Fit, Problem, Settings

SETTINGS = {
    "convolution": Setting("gcn", choices=("gcn", "sage")),
    "layers": Setting(4, "[1, 64]"),
    "fill": Setting("propagated", choices=("propagated", "zero", "mask")),
    "normalisation": Setting("layer", choices=("layer", "batch")),
    "learning_rate": Setting(0.01, "(0, inf)"),
}
GRID = {
    "layers": (4, 12, 2),
    "fill": SETTINGS["fill"].choices,
    "normalisation": ("layer", "batch"),
    "dropout": (0.5, 0.2, 0.7),
}
FOLDS_GRID = {"layers": (4, 2), "weight_decay": (5e-4,)}
COST = Cost(3e-6, edge_seconds=1e-8, dense=2)
NORMS = {"layer": nn.LayerNorm, "batch": nn.BatchNorm1d}


class ResGNN(Model):
    """Layers of dropout(ReLU(norm(A H W + H V))), and a linear output.

    A is S for a GCN, and the neighbours' mean for GraphSAGE. H V is the residual, and the
    norm has the bias.
    """

    replayable = True

    def __init__(self, problem: Problem, inputs: Constant | Joined, settings: Settings) -> None:
        super().__init__()
        graph, task, width = problem.graph, problem.task, settings["hidden"]
        self.operator = graph.symmetric if settings["convolution"] == "gcn" else graph.around
        self.inputs, self.rate, depth = inputs, settings["dropout"], settings["layers"]
        # W beside V, so that a layer has one dense product.
        first = torch.cat([glorot(inputs.width, width) for _ in "WV"], dim=1)[inputs.columns]
        later = (torch.cat([glorot(width, width) for _ in "WV"], dim=1) for _ in range(depth - 1))
        self.weights = nn.ParameterList([first, *later])
        self.norms = nn.ModuleList(NORMS[settings["normalisation"]](width) for _ in range(depth))
        self.output = nn.Linear(width, task.outputs)
        self.train_rows = torch.as_tensor(task.train_rows, device=problem.device)
        self.val_rows = torch.as_tensor(task.val_rows, device=problem.device)

    def shared(self) -> Tensor:
        return self._convolved(self.inputs @ self.weights[0])

    def for_training(self, shared: Tensor) -> tuple[Tensor, None]:
        return self.output(self.train()._hidden(shared).index_select(0, self.train_rows)), None

    def for_validation(self, shared: Tensor) -> Tensor:
        return self.output(self.eval()._hidden(shared).index_select(0, self.val_rows))

    def forward(self) -> Tensor:
        return self.output(self.eval()._hidden(self.shared()))

    def _convolved(self, products: Tensor) -> Tensor:
        messages, residual = products.chunk(2, dim=1)
        return self.operator @ messages + residual

    def _hidden(self, h: Tensor) -> Tensor:
        for layer, norm in enumerate(self.norms):
            if layer:
                h = self._convolved(linear(h, self.weights[layer]))
            h = dropout(norm(h).relu(), self.rate if self.training else 0)
        return h


def filled(problem: Problem, fill: str) -> Constant | Joined:
    features = problem.features
    if fill == "mask":
        return features.beside_mask()
    return problem.propagated if fill == "propagated" else features.zero_filled


@Method(
    "resgnn",
    "ResGNN",
    settings=SETTINGS,
    grid=GRID,
    user_grid=FOLDS_GRID,
    cost=COST,
    look=(SKY, "s"),
)
def fit(problem: Problem, settings: Settings) -> Fit:
    return train(ResGNN(problem, filled(problem, settings["fill"]), settings), problem, settings)
