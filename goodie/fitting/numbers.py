"""Fits quilt to a user's numbers, and scores it on labels that chose nothing of it."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from goodie.fitting.folds import HeldOut, folds
from goodie.methods.quilt.regression import TREES, NumberExperts
from goodie.methods.quilt.views import Views
from goodie.tasks.number import NumberTask, least_squares


@dataclass(frozen=True)
class Regression:
    predictions: np.ndarray
    held: HeldOut  # by experts and weights that didn't see those labels
    held_mean: HeldOut  # by the mean of the other folds
    blind: np.ndarray  # True for a node with no evidence, which gets the labels' mean


def regress(views: Views, y: np.ndarray, sees_features: bool = True) -> Regression:
    """`y` is NaN where unknown."""
    experts = NumberExperts(views, task := NumberTask(y), sees_features)
    parts = folds(task.strata, task.known, views.seed)
    targets = [task.standard(train, held) for train, held in parts]

    def weights_without(left_out: int | None) -> np.ndarray:
        kept = [number for number in range(len(parts)) if number != left_out]
        both = (np.concatenate([some[number] for number in kept]) for some in (scores, targets))
        return least_squares(*both)

    with threadpool_limits(torch.get_num_threads()):
        scores, bagged = [], np.zeros((len(y), len(experts.names)))
        for train, held in parts:
            bagged += (said := experts.ask(train, experts.names)) / len(parts)
            scores.append(said[held])
        # The folds' mean steadies the trees. The other experts gain more from all labels.
        weights = weights_without(None)
        is_refitted = (weights > 0) & ~np.isin(experts.names, TREES)
        bagged[:, is_refitted] = experts.ask(task.known, [*compress(experts.names, is_refitted)])
    answers = [
        task.in_units(train, scores[number] @ weights_without(number))
        for number, (train, _) in enumerate(parts)
    ]
    means = [np.full(len(held), y[train].mean()) for train, held in parts]
    rows = np.concatenate([held for _, held in parts])
    held_out, held_mean = (HeldOut(rows, np.concatenate(said)) for said in (answers, means))
    blind = ~experts.reached(task.known)
    return Regression(task.in_units(task.known, bagged @ weights), held_out, held_mean, blind)
