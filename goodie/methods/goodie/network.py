"""GOODIE's weights and layers, for the studies and for a training loop of your own."""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from goodie.errors import UserError, choose
from goodie.ops.adjacency import Adjacency
from goodie.ops.attention import attend
from goodie.ops.products import Sparse, linear
from goodie.spec.settings import FUSIONS
from goodie.training.model import glorot


class Goodie(nn.Module):
    """The network of "Oldie but Goodie" (Yun et al., KDD 2025).

    With R the neighbourhood mean, Y from `propagate_labels` and X from `propagate_features`:

        H_LP = ReLU(R Y W_LP + b_LP)        H_FP = ReLU(R X W_FP + b_FP)
        Z = the two, weighted by a softmax over LeakyReLU(a·h)
        logits = R Z W + b

    With `cached=True` the first graph is kept for all later calls, as in PyG's `GCNConv`.
    """

    def __init__(
        self,
        in_channels: int,
        num_classes: int,
        hidden_channels: int = 64,
        *,
        out_channels: int | None = None,
        fusion: str = "attention",
        cached: bool = False,
    ) -> None:
        super().__init__()
        self.fusion, self.cached = choose("fusion", fusion, FUSIONS), cached
        width, outputs = hidden_channels, out_channels or num_classes
        self.label_weight = nn.Parameter(glorot(num_classes, width))
        self.label_bias = nn.Parameter(torch.zeros(width))
        self.feature_weight = nn.Parameter(glorot(in_channels, width))
        self.feature_bias = nn.Parameter(torch.zeros(width))
        self.attention = nn.Parameter(glorot(width, 1).flatten())
        self.weight = nn.Parameter(glorot(width * (1 + (self.fusion == "concat")), outputs))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self._drawn: Tensor | None = None
        self._operator: Sparse | None = None

    def forward(self, x: Tensor, y: Tensor, edge_index: Tensor) -> Tensor:
        """The logits, from propagated features `x` and propagated labels `y`."""
        return self.classify(self.embed(x, y, edge_index)[0], edge_index)

    def embed(self, x: Tensor, y: Tensor, edge_index: Tensor) -> tuple[Tensor, Tensor | None]:
        """Z, and each node's weights on the label and the feature branch if the fusion has any."""
        if y.ndim != 2 or x.isnan().any():
            raise UserError("Pass x from goodie.propagate_features and y from propagate_labels.")
        widths = (len(self.feature_weight), len(self.label_weight))
        if (x.shape[1], y.shape[1]) != widths:
            raise UserError(
                "This model takes {} features in x and {} classes in y.".format(*widths)
            )
        mean = self._mean(edge_index, len(y))
        return self.fuse(mean @ linear(y, self.label_weight), mean @ linear(x, self.feature_weight))

    def classify(self, z: Tensor, edge_index: Tensor) -> Tensor:
        return self._mean(edge_index, len(z)) @ linear(z, self.weight) + self.bias

    def fuse(self, labels: Tensor, features: Tensor) -> tuple[Tensor, Tensor | None]:
        """`embed`, from the products R Y W_LP and R X W_FP, which it overwrites."""
        labels = labels.add_(self.label_bias).relu_()
        features = features.add_(self.feature_bias).relu_()
        match self.fusion:
            case "sum":
                return labels + features, None
            case "mean":
                return (labels + features) / 2, None
            case "concat":
                return torch.cat([labels, features], dim=1), None
            case "random" | "random-half":
                if self._drawn is None:
                    self._drawn = self._draw(len(labels)).to(labels)
                z, share = features.lerp(labels, self._drawn), self._drawn
            case _:
                z, share = attend(labels, features, self.attention)
        return z, torch.cat([share, 1 - share], dim=1)

    def narrowed(self, columns: np.ndarray) -> Self:
        """Keep the weights of these feature columns only, as initialised for the full width."""
        self.feature_weight = nn.Parameter(self.feature_weight.detach()[columns])
        return self

    def _draw(self, nodes: int) -> Tensor:
        """Each node's weight on the label branch: anything up to 1, or 1 for half of the nodes."""
        if self.fusion == "random":
            return torch.rand(nodes, 1)
        return torch.randperm(nodes)[:, None] < nodes // 2

    def _mean(self, edge_index: Tensor, nodes: int) -> Sparse:
        if self._operator is None or not self.cached:
            self._operator = Adjacency.of(edge_index, nodes).mean
        return self._operator
