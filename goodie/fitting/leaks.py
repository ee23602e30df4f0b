"""Columns that were filled in along with the label, and so give it away."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from goodie.fitting.traits import enough_evidence, g_statistic
from goodie.tables.variables import Kind, Variable

ALIKE = 0.99  # of the unlabelled rows have one value, or none
PURE = 0.95  # of a group of labelled rows have one class


def leaks(
    variables: list[Variable], terms: dict[Variable, sp.csr_array], labels: np.ndarray
) -> list[Variable]:
    """Those that say nothing on the unlabelled rows, and tell a class on the labelled ones.

    Of a text, one such term is enough, since its parts and its length would tell as well.
    """
    features = [one for one in variables if one.is_feature and one.kind is not Kind.TEXT]
    enough = enough_evidence(len(features))
    found = [one for one in features if _is_leak(one, labels, enough)]
    return found + [one for one, x in terms.items() if one not in found and _has_leak(x, labels)]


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
    return _tells_a_class(counts, counts.sum(axis=0), enough)


def _has_leak(x: sp.csr_array, labels: np.ndarray) -> bool:
    known, enough = np.flatnonzero(labels >= 0), enough_evidence(x.shape[1])
    given = x[known]
    ours, everyones = (np.bincount(some.indices, minlength=x.shape[1]) for some in (given, x))
    evidence = g_statistic(ours, len(known), everyones - ours, len(labels) - len(known))
    holders = given[:, np.flatnonzero((ours == everyones) & (evidence > enough))] > 0
    y = sp.eye_array(labels.max() + 1, format="csr")[labels[known]]
    return _tells_a_class((holders.T @ y).toarray(), y.sum(axis=0), enough)


def _tells_a_class(counts: np.ndarray, totals: np.ndarray, enough: float) -> bool:
    """`counts` has a row for each group of labelled nodes, and a column for each class."""
    inside, sizes = counts.max(axis=1), counts.sum(axis=1)
    outside = totals[counts.argmax(axis=1)] - inside
    evidence = g_statistic(inside, sizes, outside, totals.sum() - sizes)
    return bool(((inside >= PURE * sizes) & (evidence > enough)).any())
