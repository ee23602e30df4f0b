"""Columns that were filled in along with the label, and so give it away."""

import numpy as np
import pandas as pd

from goodie.fitting.traits import enough_evidence, g_statistic
from goodie.tables.variables import Variable

ALIKE = 0.99  # of the unlabelled rows have one value, or none
PURE = 0.95  # of a group of labelled rows have one class


def leaks(variables: list[Variable], labels: np.ndarray) -> list[Variable]:
    """Those that say nothing on the unlabelled rows, and tell a class on the labelled ones."""
    features = [one for one in variables if one.is_feature] if (labels < 0).any() else []
    enough = enough_evidence(len(features))
    return [one for one in features if _is_leak(one, labels, enough)]


def _is_leak(one: Variable, labels: np.ndarray, enough: float) -> bool:
    codes, known = pd.factorize(one.by_row, use_na_sentinel=False)[0], labels >= 0
    is_usual = codes == np.bincount(codes[~known]).argmax()
    ours, theirs = is_usual[known], is_usual[~known]
    if (
        theirs.mean() < ALIKE
        or g_statistic(ours.sum(), len(ours), theirs.sum(), len(theirs)) < enough
    ):
        return False
    # A number that only labelled rows have may be a real measurement, which neighbours can use.
    counts = pd.crosstab(ours if one.is_amount else codes[known], labels[known]).to_numpy()
    inside, sizes = counts.max(axis=1), counts.sum(axis=1)
    outside = counts.sum(axis=0)[counts.argmax(axis=1)] - inside
    evidence = g_statistic(inside, sizes, outside, known.sum() - sizes)
    return bool(((inside >= PURE * sizes) & (evidence > enough)).any())
