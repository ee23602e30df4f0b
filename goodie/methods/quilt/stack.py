"""Stacking: held-out labels move each expert's weight away from its default."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.methods.quilt import experts, extras
from goodie.methods.quilt.known import Known
from goodie.methods.quilt.trees import CLEAR
from goodie.methods.quilt.views import Views
from goodie.ops.pool import pool_weights
from goodie.training.problem import Fit, Fold, Problem

ROUNDS = 3
# These give log-probabilities, so how far they spread says how sure they are.
UNSCALED = ("base_rates", "far_labels", "forest", "boosting", "prior", "neighbours")
SIGNED = ("base_rates", "prior", "neighbours")  # as likely to count against a class as for it

Weights = dict[str, float]


@dataclass(frozen=True)
class FoldScores:
    """The experts of one fold. They never see the labels that are held out from them."""

    views: Views
    known: Known
    held: np.ndarray
    held_labels: Tensor
    scores: dict[str, Tensor]

    @staticmethod
    def of(problem: Problem, views: Views, rows: Fold) -> "FoldScores":
        train, held = rows
        known = Known(train, problem.one_hot(problem.mask(train)), problem.labels.train_rows)
        return FoldScores(views, known, held, problem.y[held], {})

    def ask(self, names: Iterable[str], *beliefs: Tensor) -> None:
        every = vars(experts) | extras.of(self.views)
        for name in names:
            self.add(name, every[name](self.views, self.known, *beliefs))

    def add(self, name: str, scores: Tensor) -> None:
        """On a scale that is alike on every graph, so that a default weight carries over."""
        scores = scores - scores.mean(dim=1, keepdim=True)
        self.scores[name] = scores if name in UNSCALED else scores.div_(size(scores) + 1e-4)

    def logits(self, weights: Weights) -> Tensor:
        total = torch.zeros_like(self.known.y)
        for name, weight in weights.items():
            total.add_(self.scores[name], alpha=weight)
        return total

    def beliefs(self, weights: Weights) -> Tensor:
        """Q: the pool's probabilities, with the training labels put back."""
        q = self.logits(weights).softmax(dim=1).clamp_(min=1e-12)
        q[self.known.rows] = self.known.y[self.known.rows]
        return q


@dataclass(frozen=True)
class Stack:
    first: Weights  # the experts that learn from the labels, with their defaults
    final: Weights  # and those of all experts, once the later ones have read the pooled answer
    penalty: float
    negative_penalty: float = 0  # on a negative weight of an expert that is not `SIGNED`
    optional: int = 0  # so many experts, the last ones of both

    def fit(self, folds: Sequence[FoldScores], *followers: FoldScores) -> Weights:
        """Pool the first experts, let the later ones read the answer, and pool again.

        `followers` go through the same rounds, and their held-out labels fit no weight.
        """
        weights = self.pool(*held_out_scores(folds, self.first), self.first)
        for _ in range(ROUNDS):
            for fold in (*folds, *followers):
                fold.ask((e for e in self.final if e not in self.first), fold.beliefs(weights))
            weights = self.pool(*held_out_scores(folds, self.final), self.final)
        return weights

    def pool(self, scores: Tensor, labels: Tensor, defaults: Weights) -> Weights:
        """One weight for each expert, the same for every node, class and fold.

        An `optional` one keeps its weight of 0 unless it clearly adds to the others.
        """
        weights = np.array([*defaults.values()], float)
        below_zero = self.negative_penalty * ~np.isin([*defaults], SIGNED)
        start, usual = weights.copy(), len(weights) - self.optional

        def fit(used: slice | np.ndarray) -> None:
            given = scores[used], labels, start[used], self.penalty, below_zero[used]
            weights[used] = pool_weights(*given)

        fit(slice(usual))
        if self.optional and (adds := _adds(scores, labels, weights)[usual:]).any():
            fit(np.flatnonzero([True] * usual + [*adds]))
        return dict(zip(defaults, weights.tolist(), strict=True))


def _adds(scores: Tensor, labels: Tensor, weights: np.ndarray) -> np.ndarray:
    """Rao's score test: True for the experts with more of whose weight the loss clearly falls."""
    p = torch.tensordot(torch.as_tensor(weights).to(scores), scores, 1).softmax(dim=1)
    slopes = torch.einsum("enc,nc->en", scores, F.one_hot(labels, p.shape[1]) - p)
    clear = min(CLEAR, 0.75 * len(labels) ** 0.5)  # n labels can give √n at most
    return (slopes.sum(dim=1) > clear * slopes.norm(dim=1)).cpu().numpy()


@dataclass(frozen=True, kw_only=True)
class StackedFit(Fit):
    """With all that is needed to fit the weights again on other labels."""

    folds: list[FoldScores]
    stack: Stack


def size(scores: Tensor) -> Tensor:
    return scores.square().mean().sqrt()


def held_out_scores(folds: Sequence[FoldScores], names: Collection[str]) -> tuple[Tensor, Tensor]:
    labels, y = torch.cat([fold.held_labels for fold in folds]), folds[0].known.y
    scores = y.new_empty(len(names), len(labels), y.shape[1])
    for name, out in zip(names, scores, strict=True):
        torch.cat([fold.scores[name][fold.held] for fold in folds], out=out)
    return scores, labels
