"""Hides cells, so that what is held out has the gaps of what is asked."""

import numpy as np
import torch
from scipy.sparse.csgraph import connected_components

from goodie.fitting.traits import enough_evidence, g_statistic
from goodie.ops.features import Features

EVIDENCE = 9  # for one column; chance gives it about once in a thousand
CORRELATION, FEWEST_SHARED = 0.2, 2  # of two columns' gaps, for them to go missing together


def levelled(features: Features, known: np.ndarray, seed: int) -> tuple[Features, np.ndarray]:
    """The features, with as many gaps in the known rows as in the others.

    Each known row loses cells in the pattern of another row, but only as many as it has too many.
    A model then can't lean on a value that it won't have. Also gives each column's share of loss.
    """
    if features.complete or known.all():
        return features, np.zeros(features.width)
    gaps, random = ~features.mask.numpy(), np.random.default_rng(seed)
    theirs, ours = gaps[~known], gaps[known]
    evidence = g_statistic(theirs.sum(axis=0), len(theirs), ours.sum(axis=0), len(ours))
    is_sure = theirs.all(axis=0) | (evidence > enough_evidence(features.width, EVIDENCE))
    wanted, present = theirs.mean(axis=0), ours.mean(axis=0)
    lost = is_sure * (wanted - present).clip(0) / (1 - present).clip(1e-12)
    if not lost.any():
        return features, lost
    patterns = theirs[random.integers(len(theirs), size=len(ours))]
    hidden = np.zeros_like(gaps)
    hidden[known] = patterns & (random.random((len(ours), 1)) * wanted < lost)
    return features.hiding(torch.as_tensor(hidden)), lost


def missing_together(gaps: np.ndarray) -> np.ndarray:
    """A group for each column of the N × F `gaps`. In a group, they tend to share their rows."""
    gappy = np.flatnonzero(gaps.sum(axis=0) >= FEWEST_SHARED)
    x = gaps[:, gappy].astype(np.float32)
    shared, rates = x.T @ x, x.mean(axis=0)
    deviations = np.sqrt(rates * (1 - rates))
    least = max(CORRELATION, 6 / len(x) ** 0.5)  # six standard errors, as there are many pairs
    are_linked = shared / len(x) > np.outer(rates, rates) + least * np.outer(deviations, deviations)
    groups = np.arange(gaps.shape[1]) + len(gappy)
    groups[gappy] = connected_components(are_linked & (shared >= FEWEST_SHARED))[1]
    return np.unique(groups, return_inverse=True)[1]


def patterns(gaps: np.ndarray, groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For each row and group of columns, the gaps of a random row that has one in that group."""
    drawn = np.ones_like(gaps)
    for group in np.flatnonzero(np.bincount(groups) > 1):
        real = gaps[:, groups == group]
        drawn[:, groups == group] = random.choice(real[real.any(axis=1)], len(gaps))
    return drawn
