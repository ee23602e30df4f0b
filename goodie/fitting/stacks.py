"""Scores a stack on labels that fitted none of its weights."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from goodie.fitting.folds import FOLDS
from goodie.methods.quilt.stack import FoldScores, Stack, StackedFit, held_out_scores
from goodie.training.problem import Problem

NESTED_LABELS, NESTED_SCORES = 300, 200_000  # and nodes × classes, up to which scoring is nested


def held_out_logits(
    problem: Problem, fit: StackedFit, may_nest: bool = True
) -> tuple[np.ndarray, Tensor]:
    """The held-out nodes, and their logits."""
    is_few = len(problem.labels.train_rows) <= NESTED_LABELS
    if may_nest and len(fit.folds) > 2 and is_few and fit.scores.numel() <= NESTED_SCORES:
        return nested(problem, fit.folds, fit.stack)
    held = [fold.held for fold in fit.folds]
    return cross_fitted(held, fit.stack, *held_out_scores(fit.folds, fit.stack.final))


def cross_fitted(
    held: list[np.ndarray], stack: Stack, scores: Tensor, labels: Tensor
) -> tuple[np.ndarray, Tensor]:
    """Each fold's logits under last weights that the other folds fitted.

    A lone set of held-out labels is cut into folds for this.
    """
    rows, logits = np.concatenate(held), torch.empty_like(scores[0])
    fold = np.repeat(np.arange(len(held)), list(map(len, held)))
    fold = fold if len(held) > 1 else np.arange(len(rows)) % FOLDS
    for one in np.unique(fold):
        own, others = np.flatnonzero(fold == one), np.flatnonzero(fold != one)
        weights = stack.pool(scores[:, others], labels[others], stack.final)
        logits[own] = torch.einsum(
            "e,enc->nc", scores.new_tensor([*weights.values()]), scores[:, own]
        )
    return rows, logits


def nested(problem: Problem, folds: list[FoldScores], stack: Stack) -> tuple[np.ndarray, Tensor]:
    """Each fold's logits from a whole quilt that never saw its labels.

    An expert that by chance predicts fold j from fold k also predicts k from j. With few labels,
    `cross_fitted` is therefore points too high. This takes three times as long as the fit.
    """

    def afresh(fold: FoldScores, scored: FoldScores) -> FoldScores:
        return replace(scored, known=fold.known, scores={e: fold.scores[e] for e in stack.first})

    without, logits = {}, []
    with threadpool_limits(torch.get_num_threads()):
        for (j, one), (k, other) in combinations(enumerate(folds), 2):
            both = FoldScores.of(
                problem, one.views, (np.setdiff1d(one.known.rows, other.held), one.held)
            )
            both.ask(stack.first)
            without[j, k] = without[k, j] = both
        for k, fold in enumerate(folds):
            inner = [afresh(without[j, k], one) for j, one in enumerate(folds) if j != k]
            own = afresh(fold, fold)
            logits.append(own.logits(stack.fit(inner, own))[own.held])
    return np.concatenate([fold.held for fold in folds]), torch.cat(logits)
