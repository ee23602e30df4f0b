"""Labels that were chosen by their class, which no trait need show but the answers do."""

from dataclasses import replace

import numpy as np

from goodie.fitting.folds import HeldOut
from goodie.fitting.shift import Shift

DEVIATIONS, LEAST_DEVIATION = 3.5, 0.01  # in a class's mean probability
STEPS, SAMPLE = 100, 5000


def with_class_mix(shift: Shift, held: HeldOut, labels: np.ndarray, p: np.ndarray) -> Shift:
    """If the unlabelled nodes' answers `p` are another mix of classes, weights by class as well.

    They replace the weights by traits where those leave the difference unexplained.
    """
    rows = np.flatnonzero(~shift.known & ~shift.unscored)
    p = p[np.random.default_rng(0).permutation(rows)[:SAMPLE]].astype(float)
    if not (len(p) and shift.has_overlap and _differ(p, held.answers, np.ones(len(held.rows)))):
        return shift
    shares = np.bincount(labels[shift.known]) / shift.known.sum()
    by_class = _ratios(p, shares).clip(1e-6)[labels]
    is_explained = not _differ(p, held.answers, shift.weights[held.rows])
    return replace(shift, weights=shift.weights if is_explained else by_class, by_class=by_class)


def _differ(p: np.ndarray, held: np.ndarray, weights: np.ndarray) -> bool:
    shares = weights / weights.sum()
    variances = np.vstack([p, held]).var(axis=0) * (shares @ shares + 1 / len(p))
    deviations = np.hypot(variances**0.5, LEAST_DEVIATION)
    return bool((abs(p.mean(axis=0) - shares @ held) > DEVIATIONS * deviations).any())


def _ratios(p: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each class's share of the nodes over that of the labels, by EM (Saerens et al., 2002)."""
    ratios = np.ones(len(shares))
    for _ in range(STEPS):
        ratios = ratios * (p.T @ (1 / (p @ ratios))) / len(p) / shares
    return ratios
