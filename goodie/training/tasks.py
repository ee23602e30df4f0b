"""What a model's outputs are trained for, and how they are scored on validation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.data.splits import NonEdges
from goodie.ops.pairs import inner_products


@dataclass(frozen=True)
class NodeTask:
    """Cross-entropy and a metric. `loss` takes the outputs of `train_rows`, `score` `val_rows`."""

    outputs: int
    train_rows: np.ndarray
    val_rows: np.ndarray
    train_labels: Tensor
    val_labels: Tensor
    metric: str = "accuracy"

    def loss(self, logits: Tensor) -> Tensor:
        return F.cross_entropy(logits, self.train_labels)

    def score(self, logits: Tensor) -> Tensor:
        """It rises with the metric."""
        if self.metric == "auc":
            odds, (negatives, positives) = log_odds(logits), self._by_class
            return _ordered_pairs(odds[positives], odds[negatives])
        predicted = logits.max(dim=1).indices
        if self.metric == "macro_f1":
            said, true = (F.one_hot(one, self.outputs) for one in (predicted, self.val_labels))
            sizes = (said + true).sum(dim=0)
            return (2 * (said * true).sum(dim=0) / sizes.clamp(min=1)).sum() / (sizes > 0).sum()
        return (predicted == self.val_labels).sum()

    @cached_property
    def _by_class(self) -> list[Tensor]:
        return [(self.val_labels == label).nonzero()[:, 0] for label in range(2)]


def log_odds(logits: Tensor) -> Tensor:
    """Of the second class, in steps that rounding can't cross: see `ranking_scores`."""
    odds = (logits[:, 1].double() - logits[:, 0]).nan_to_num_().clamp_(-1e9, 1e9)
    return (odds - odds.median()).mul_(1e5).round_()


def _ordered_pairs(high: Tensor, low: Tensor) -> Tensor:
    """Twice the number of pairs in the right order; a tie counts half."""
    ranked = low.sort().values
    return (torch.searchsorted(ranked, high) + torch.searchsorted(ranked, high, right=True)).sum()


def ranking_scores(z: Tensor, pairs: np.ndarray) -> Tensor:
    """Inner products, in steps just above float32's rounding around their median.

    Nodes that no feature reaches share one embedding. Rounding would order their pairs by degree,
    and so lift the AUC of a model that knows nothing from 0.5 to as much as 0.66.
    """
    scores = inner_products(z, pairs).double()
    middle = scores.median()
    return (scores - middle).div_((1e-5 * middle.abs()).clamp(min=1e-30)).round_()


class LinkTask:
    """Binary cross-entropy and AUC on the inner products of all nodes' outputs."""

    outputs = 16

    def __init__(self, nodes: int, train: np.ndarray, val: np.ndarray, absent: np.ndarray) -> None:
        self.train_rows = self.val_rows = np.arange(nodes)
        self.train, self.val = train, np.hstack([val, absent])
        # Training can't know the held-out edges, so it may draw one of them as a negative.
        self.negatives = NonEdges(train, nodes)

    def loss(self, z: Tensor) -> Tensor:
        count = self.train.shape[1]
        random = np.random.default_rng(int(torch.randint(2**62, ())))  # follows the trial's seed
        logits = inner_products(z, np.hstack([self.train, self.negatives.draw(count, random)]))
        is_edge = torch.arange(2 * count, device=z.device) < count
        return F.binary_cross_entropy_with_logits(logits, is_edge.to(logits))

    def score(self, z: Tensor) -> Tensor:
        return _ordered_pairs(*ranking_scores(z, self.val).chunk(2))
