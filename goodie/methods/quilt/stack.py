"""Stacking: held-out labels give each expert one weight."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from goodie.methods.quilt import experts
from goodie.methods.quilt.experts import Known
from goodie.methods.quilt.views import Views
from goodie.ops.pool import pool_weights
from goodie.training.problem import Fit, Fold, Problem

SIZES = ("prior", "volume")  # the experts on the classes' sizes
SIGNED = ("base_rates", *SIZES, "neighbours")  # as likely to count against a class as for it
ROUNDS = 4
PLENTY = 1000  # held-out labels; with fewer, a negative weight of another expert is mostly chance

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
        known = Known(train, problem.one_hot(problem.mask(train)))
        return FoldScores(views, known, held, problem.y[held], {})

    def ask(self, names: Iterable[str], given: Known | Tensor) -> None:
        for name in names:
            self.add(name, getattr(experts, name)(self.views, given))

    def add(self, name: str, scores: Tensor) -> None:
        """On a common scale, so that weights compare and one penalty suits them all."""
        scores = scores - scores.mean(dim=1, keepdim=True)
        self.scores[name] = scores.div_(scores.square().mean().sqrt() + 1e-4)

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


@dataclass(frozen=True, kw_only=True)
class StackedFit(Fit):
    """With all that is needed to fit the weights again on other labels."""

    folds: list[FoldScores]
    first: list[str]  # the experts that learn from the labels
    later: list[str]  # and those that read the pooled answer


def fit_stack(folds: list[FoldScores], later: Iterable[str], *followers: FoldScores) -> Weights:
    """Pool the experts, let the later ones read the answer, and pool again.

    `followers` go through the same rounds, and their held-out labels fit no weight.
    """
    weights = pool(*held_out_scores(folds), {})
    for _ in range(ROUNDS):
        for fold in (*folds, *followers):
            fold.ask(later, fold.beliefs(weights))
        weights = pool(*held_out_scores(folds), weights)
    return weights


def pool(names: list[str], scores: Tensor, labels: Tensor, start: Weights) -> Weights:
    """One weight for each expert, the same for every node, class and fold."""
    below_zero = np.where(np.isin(names, SIGNED) | (len(labels) >= PLENTY), 1, 1000)
    begin = np.array([start.get(name, 0.0) for name in names])
    return dict(zip(names, pool_weights(scores, labels, below_zero, begin).tolist(), strict=True))


def held_out_scores(folds: list[FoldScores]) -> tuple[list[str], Tensor, Tensor]:
    scores = [torch.stack([s[fold.held] for s in fold.scores.values()]) for fold in folds]
    labels = [fold.held_labels for fold in folds]
    return list(folds[0].scores), torch.cat(scores, dim=1), torch.cat(labels)
