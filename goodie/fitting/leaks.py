"""Columns that were filled in along with the label, and so give it away."""

import numpy as np
import pandas as pd

from goodie.fitting.traits import enough_evidence, g_statistic
from goodie.tables.variables import Kind, Variable

ALIKE = 0.99  # of the unlabelled rows have one value, or none
PURE = 0.95  # of a group of labelled rows have one class


def leaks(variables: list[Variable], labels: np.ndarray) -> list[Variable]:
    """Those that say nothing on the unlabelled rows, and tell a class on the labelled ones."""
    features = [one for one in variables if one.is_feature and one.kind is not Kind.TEXT]
    enough = enough_evidence(len(features))
    return [one for one in features if _is_leak(one, labels, enough)]


def labelled_only(variables: list[Variable], known: np.ndarray) -> list[Variable]:
    """Text that says nothing on the unlabelled rows. Any word of it might give the label away."""
    texts = [one for one in variables if one.kind is Kind.TEXT]
    return [one for one in texts if _usual(one, known, enough_evidence(len(texts))) is not None]


def _usual(one: Variable, known: np.ndarray, enough: float) -> np.ndarray | None:
    """If the unlabelled rows have one value and the others don't, True for those that do."""
    if known.all():
        return None
    codes = pd.factorize(one.by_row, use_na_sentinel=False)[0]
    is_usual = codes == np.bincount(codes[~known]).argmax()
    ours, theirs = is_usual[known], is_usual[~known]
    differ = g_statistic(ours.sum(), len(ours), theirs.sum(), len(theirs)) >= enough
    return ours if differ and theirs.mean() >= ALIKE else None


def _is_leak(one: Variable, labels: np.ndarray, enough: float) -> bool:
    if (is_usual := _usual(one, known := labels >= 0, enough)) is None:
        return False
    # A number that only labelled rows have may be a real measurement, which neighbours can use.
    groups = is_usual if one.is_amount else np.nan_to_num(one.by_row[known], nan=-1)
    counts = pd.crosstab(groups, labels[known]).to_numpy()
    inside, sizes = counts.max(axis=1), counts.sum(axis=1)
    outside = counts.sum(axis=0)[counts.argmax(axis=1)] - inside
    evidence = g_statistic(inside, sizes, outside, known.sum() - sizes)
    return bool(((inside >= PURE * sizes) & (evidence > enough)).any())
