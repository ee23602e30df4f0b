"""What a method is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.ops.adjacency import Adjacency
from goodie.ops.constant import Constant
from goodie.ops.features import Features
from goodie.ops.propagation import propagated_input

Settings = Mapping[str, Any]
Fold = tuple[np.ndarray, np.ndarray]  # the nodes to train on, and those held out


class Loss(Protocol):
    """A task's, for the loop. `loss` takes the outputs of `train_rows`, and `score` `val_rows`."""

    outputs: int
    train_rows: np.ndarray
    val_rows: np.ndarray

    @property
    def replayable(self) -> bool:
        """As for a `Model`."""

    def loss(self, outputs: Tensor, /) -> Tensor: ...

    def score(self, outputs: Tensor, /) -> Tensor: ...


class Labels(Loss, Protocol):
    train_labels: Tensor
    val_labels: Tensor


class Ranker(Protocol):
    """What a method for links gives in place of an embedding. A user's needs only the call."""

    def __call__(self, pairs: Any, /) -> np.ndarray:
        """K scores for 2 × K nodes, higher for a likelier edge."""

    def on(self, graph: Adjacency) -> "Ranker":
        """With what it has learnt, for other edges among the same nodes."""

    def shortlist(self, sources: np.ndarray, count: int) -> sp.csr_array:
        """A row for each source, with nodes that should include its `count` best non-neighbours."""


@dataclass(frozen=True)
class Problem:
    """One graph, split and mask. It has no field for a test label, a test edge or a hidden value.

    The properties from `x` to `val_mask` follow PyG's conventions, and each call gives a new copy.
    """

    graph: Adjacency
    features: Features
    labels: Labels  # the training and validation nodes
    task: Loss
    seed: int
    embeddings: Callable[[str], np.ndarray] | None = None
    folds: Sequence[Fold] = ()  # for a method that fits on held-out labels
    times: np.ndarray | None = None  # of `graph.edges`, if the question is which come next

    def embedding(self, kind: str) -> np.ndarray:
        """The N × 64 "deepwalk" or "node2vec" embedding, which a study computes once."""
        assert self.embeddings is not None
        return self.embeddings(kind)

    @property
    def device(self) -> torch.device:
        return self.features.device

    @property
    def num_nodes(self) -> int:
        return self.graph.nodes

    @property
    def num_classes(self) -> int:
        return self.labels.outputs

    @property
    def is_link(self) -> bool:
        return self.task is not self.labels

    @property
    def num_outputs(self) -> int:
        """The columns that a method returns: the classes, or a link embedding's width."""
        return self.task.outputs

    @property
    def x(self) -> Tensor:
        """N × F, with NaN for a missing value."""
        values = torch.as_tensor(self.features.values.toarray())
        return values.masked_fill_(~self.features.mask, torch.nan).to(self.device)

    @property
    def edge_index(self) -> Tensor:
        """Both directions of every edge, without self-loops."""
        entries = self.graph.entries
        return torch.as_tensor(entries[:, entries[0] != entries[1]], device=self.device)

    @property
    def y(self) -> Tensor:
        """The training and validation labels, and −1 elsewhere."""
        y = torch.full((self.num_nodes,), -1, device=self.device)
        y[self.labels.train_rows] = self.labels.train_labels
        y[self.labels.val_rows] = self.labels.val_labels
        return y

    @property
    def train_mask(self) -> Tensor:
        return self.mask(self.labels.train_rows)

    @property
    def val_mask(self) -> Tensor:
        return self.mask(self.labels.val_rows)

    def one_hot(self, mask: Tensor) -> Tensor:
        """Y₀: the labels of the nodes in `mask`. Other nodes, and unlabelled ones, get zeros."""
        known = F.one_hot(self.y + 1, self.num_classes + 1)[:, 1:] * mask[:, None]
        return known.to(torch.get_default_dtype())

    @cached_property
    def propagated(self) -> Constant:
        """The propagated features, shared by the methods of a cell."""
        return propagated_input(self.graph, self.features)

    def mask(self, rows: np.ndarray) -> Tensor:
        mask = torch.zeros(self.num_nodes, dtype=torch.bool, device=self.device)
        mask[rows] = True
        return mask


@dataclass(frozen=True)
class Fit:
    """What a method may return in place of its scores alone."""

    scores: Tensor  # a row for each node: class scores, or a link embedding
    epochs: int = 0
    best_epoch: int = 0
    train_seconds: float = 0.0
    train_cpu_seconds: float = 0.0
    embedding: Tensor | None = None
    attention: Tensor | None = None  # N × 2: the weights on the label and the feature branch
    chosen: Settings = field(default_factory=dict)  # what the method picked on validation
