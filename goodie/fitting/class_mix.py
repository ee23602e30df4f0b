"""Labels that were chosen by their class, which no trait need show but the answers do."""

from dataclasses import replace

import numpy as np

from goodie.fitting.folds import HeldOut
from goodie.fitting.shift import Shift, sample

DEVIATIONS, LEAST_DEVIATION = 3.5, 0.01  # in a class's mean probability
STEPS = 100
MOST_RATIO = 20  # weak evidence can drive a class's share to 0


def with_class_mix(
    shift: Shift, held: HeldOut, labels: np.ndarray, p: np.ndarray, is_calibrated: bool
) -> Shift:
    """If the unlabelled nodes' answers `p` are another mix of classes, weights by class as well.

    They replace the weights by traits if they explain those traits too.
    """
    rows = sample(shift.scored, np.random.default_rng(0))
    if not (len(rows) and shift.has_overlap and _differ(p[rows], held.answers)):
        return shift
    ratios = _ratios(p[rows].astype(float), np.bincount(labels[shift.known]) / shift.known.sum())
    by_class = ratios[labels]
    if not is_calibrated or shift.remains(by_class):
        return replace(shift, other_weights=by_class)
    return replace(shift, weights=by_class, other_weights=shift.weights, ratios=ratios)


def in_mix(p: np.ndarray, ratios: np.ndarray | None) -> np.ndarray:
    """The probabilities where each class is that many times as common."""
    return p if ratios is None else p * ratios / (p @ ratios)[:, None]


def _differ(p: np.ndarray, held: np.ndarray) -> bool:
    variances = np.vstack([p, held]).var(axis=0) * (1 / len(held) + 1 / len(p))
    deviations = np.hypot(variances**0.5, LEAST_DEVIATION)
    return bool((abs(p.mean(axis=0) - held.mean(axis=0)) > DEVIATIONS * deviations).any())


def _ratios(p: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each class's share of the nodes over that of the labels, by EM (Saerens et al., 2002)."""
    ratios = np.ones(len(shares))
    for _ in range(STEPS):
        ratios = ratios * (p.T @ (1 / (p @ ratios))) / len(p) / shares
    return ratios.clip(1 / MOST_RATIO, MOST_RATIO)
