"""The two-layer GCN (Kipf and Welling, 2017), and the methods that differ only in its input."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from goodie.ops.constant import Constant, Joined
from goodie.ops.dropout import dropout
from goodie.ops.products import Sparse, linear
from goodie.ops.propagation import observed_mean
from goodie.spec.colours import BLUE, GREY, SKY
from goodie.spec.method import BOTH_TASKS, Cost, Method
from goodie.training.loop import train
from goodie.training.model import Model, glorot
from goodie.training.problem import Fit, Problem, Settings

NEIGHBOURS_COST = Cost(dense=lambda t: 0.3 * t.observed)  # what they fill in stays sparse


class Hidden(nn.Module):
    """A first layer that can be computed for some nodes only."""

    width: int

    def over(self, rows: np.ndarray) -> Callable[[], Tensor]:
        raise NotImplementedError


class Layer(Hidden):
    """ReLU(operator X W + b). Without an operator it is a linear layer, initialised as torch's."""

    def __init__(self, inputs: Constant | Joined, operator: Sparse | None, width: int) -> None:
        super().__init__()
        bias: Tensor
        if operator is None and inputs.width:
            start = nn.Linear(inputs.width, width).requires_grad_(False)
            weight, bias = start.weight.T, start.bias
        else:
            weight, bias = glorot(inputs.width, width), torch.zeros(width)
        self.inputs, self.operator, self.width = inputs, operator, width
        self.weight = nn.Parameter(weight[inputs.columns].contiguous())
        self.bias = nn.Parameter(bias.clone())

    def over(self, rows: np.ndarray) -> Callable[[], Tensor]:
        operator = self.operator or Sparse(sp.eye_array(self.inputs.nodes))
        inputs = self.inputs.aggregated(operator.rows(rows))
        return lambda: (inputs @ self.weight).add_(self.bias).relu_()


class GCN(Model):
    """`hidden`, and then layers of operator · dropout(H) W + b, with a ReLU between two of them.

    An epoch computes `hidden` around the training nodes, and without gradients around the
    validation nodes. Other nodes are computed once, at the end.
    """

    def __init__(
        self, problem: Problem, hidden: Hidden, operator: Sparse, rate: float, layers: int = 2
    ) -> None:
        super().__init__()
        self.hidden, self.operator, self.rate = hidden, operator, rate
        self.replayable = isinstance(hidden, Layer)
        widths = [hidden.width] * (layers - 2) + [problem.task.outputs]
        self.weights = nn.ParameterList([glorot(hidden.width, width) for width in widths])
        self.biases = nn.ParameterList([torch.zeros(width) for width in widths])
        to_train = _leading_to(problem.task.train_rows, operator, layers - 1)
        to_val = _leading_to(problem.task.val_rows, operator, layers - 1)
        near_train = to_train[0].used_columns()
        near_val = np.setdiff1d(to_val[0].used_columns(), near_train)
        self.near_train, self.near_val = hidden.over(near_train), hidden.over(near_val)
        self.to_train = [to_train[0].columns(near_train), *to_train[1:]]
        self.to_val = [to_val[0].columns(np.concatenate([near_train, near_val])), *to_val[1:]]

    def shared(self) -> Tensor:
        return self.near_train()

    def for_training(self, shared: Tensor) -> tuple[Tensor, None]:
        return self._outputs([dropout(shared, self.rate)], self.to_train, self.rate), None

    def for_validation(self, shared: Tensor) -> Tensor:
        return self._outputs([shared, self.near_val()], self.to_val)

    def forward(self) -> Tensor:
        nodes = np.arange(self.operator.csr.shape[0])
        parts = np.array_split(nodes, 1 + len(nodes) // 8192)  # a wide input is never held twice
        hidden = torch.cat([self.hidden.over(part)() for part in parts])
        return self._outputs([hidden], [self.operator] * len(self.weights))

    def _outputs(self, parts: list[Tensor], operators: list[Sparse], rate: float = 0) -> Tensor:
        messages = torch.cat([linear(part, self.weights[0]) for part in parts])
        h = (operators[0] @ messages) + self.biases[0]
        for layer, operator in enumerate(operators[1:], 1):
            h = operator @ linear(dropout(h.relu(), rate), self.weights[layer]) + self.biases[layer]
        return h


def _leading_to(rows: np.ndarray, operator: Sparse, layers: int) -> list[Sparse]:
    """For each layer in turn, the part of `operator` that the outputs of `rows` depend on."""
    parts = [operator.rows(rows)]
    for _ in range(layers - 1):
        rows = parts[0].used_columns()
        parts[:1] = operator.rows(rows), parts[0].columns(rows)
    return parts


def train_gcn(problem: Problem, inputs: Constant | Joined | Tensor, settings: Settings) -> Fit:
    """Train the protocol's two-layer GCN.

    Parameters
    ----------
    problem, settings
        As a method's `fit` gets them.
    inputs
        N × F, with no missing value.

    Example
    -------
    >>> def fit(problem, settings):
    ...     return train_gcn(problem, problem.x.nan_to_num(), settings)
    """
    inputs = Constant.of(inputs.detach()) if isinstance(inputs, Tensor) else inputs
    hidden = Layer(inputs, problem.graph.mean, settings["hidden"])
    return train(GCN(problem, hidden, problem.graph.mean, settings["dropout"]), problem, settings)


def train_backbone(problem: Problem, inputs: Constant, settings: Settings) -> Fit:
    """The protocol's GCN, or the three layers with S that PCFI's and FISF's authors use."""
    if settings["backbone"] == "mean-2":
        return train_gcn(problem, inputs, settings)
    return _train_symmetric(problem, inputs, settings, layers=3)


def _train_symmetric(problem: Problem, inputs: Constant, settings: Settings, layers: int) -> Fit:
    operator = problem.graph.symmetric
    hidden = Layer(inputs, operator, settings["hidden"])
    return train(GCN(problem, hidden, operator, settings["dropout"], layers), problem, settings)


@Method("gcn", "GCN", tasks=BOTH_TASKS, look=(GREY, "v"))
def zero_filled(problem: Problem, settings: Settings) -> Fit:
    return train_gcn(problem, problem.features.zero_filled, settings)


@Method("gcn-symmetric", "GCN, symmetric", tasks=BOTH_TASKS, look=(GREY, "^"))
def symmetric(problem: Problem, settings: Settings) -> Fit:
    """`zero_filled` with S in place of R. The rows of S don't sum to 1, so it sees degrees."""
    return _train_symmetric(problem, problem.features.zero_filled, settings, layers=2)


@Method("gcn-nm", "GCN-NM", tasks=BOTH_TASKS, cost=NEIGHBOURS_COST, look=(SKY, "^"))
def neighbour_mean(problem: Problem, settings: Settings) -> Fit:
    """A gap takes the mean over the neighbours that observe that feature."""
    features, links = problem.features, problem.graph.binary
    filled = features.map(lambda x, mask: x + (1 - mask) * observed_mean(links, x, mask))
    return train_gcn(problem, features.as_input(filled), settings)


@Method("fp", "FP", tasks=BOTH_TASKS, needs_features=True, cost=Cost(dense=0.7), look=(BLUE, "s"))
def propagated(problem: Problem, settings: Settings) -> Fit:
    """Feature propagation (Rossi et al., 2022)."""
    return train_gcn(problem, problem.propagated, settings)


@Method(
    "gcn-mask",
    "GCN + mask",
    cost=Cost(dense=1),
    # By the shape of its mask, and at rate 0 the record may be a copy from the other mask.
    rounding_varies=lambda trial: trial.missing_rate == 0,
    look=(SKY, "v"),
)
def with_mask(problem: Problem, settings: Settings) -> Fit:
    """GNNmim (Ferrini et al., 2026): the zero-filled features joined with their mask."""
    return train_gcn(problem, problem.features.beside_mask(), settings)
