"""Holds out labels where there is no validation set."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from goodie.training.problem import Fold

FOLDS, FOLD_SIZE, ENOUGH_HELD_OUT = 5, 1000, 2000


@dataclass(frozen=True)
class HeldOut:
    rows: np.ndarray
    answers: np.ndarray  # for each: the classes' probabilities, or a number

    def at(self, rows: np.ndarray) -> "HeldOut":
        order = np.argsort(self.rows)
        return HeldOut(rows, self.answers[order[np.searchsorted(self.rows[order], rows)]])


def folds(labels: np.ndarray, known: np.ndarray, seed: int) -> list[Fold]:
    """Each holds out a like share of every class, until enough labels have been.

    A class's only node is always trained on.
    """
    # Late, since it takes a second, and the process of a user's method only reads the folds.
    from sklearn.model_selection import StratifiedKFold

    parts = max(FOLDS, len(known) // FOLD_SIZE)
    sizes = np.bincount(labels[known])
    if not len(spare := known[sizes[labels[known]] > 1]):
        return []
    splitter = StratifiedKFold(min(parts, sizes.max()), shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # of classes with fewer nodes than folds
        held_out = [spare[held] for _, held in splitter.split(spare, labels[spare])]
    needed = math.ceil(ENOUGH_HELD_OUT * len(held_out) / len(spare))
    return [(np.setdiff1d(known, held), held) for held in held_out[:needed]]
