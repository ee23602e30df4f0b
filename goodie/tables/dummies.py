"""Finds the flags that spell one category between them, as `pandas.get_dummies` writes them."""

import numpy as np

from goodie.tables.labels import FEWEST_LABELS
from goodie.tables.sheet import plain
from goodie.tables.variables import Kind, Variable

COVERED = 0.97  # of the complete rows have a 1. The rest may be slips, or an empty category
_NO_AND_YES = ({"false", "true"}, {"no", "yes"}, {"f", "t"}, {"n", "y"})  # sorted, they are 0 and 1


def dummy_sets(variables: list[Variable]) -> list[list[Variable]]:
    """Flags that follow each other, by name or in the table, and have a single 1 in a row."""
    flags = [one for one in variables if _is_flag(one)]  # these are sorted by name
    found: list[list[Variable]] = []
    for order in (flags, sorted(flags, key=lambda one: one.column.place or 0)):
        taken = {one for some in found for one in some}
        rest = [one for one in order if one not in taken]
        while rest:
            found += [some] if (some := _leading_set(rest)) else []
            rest = rest[len(some) or 1 :]
    return found


def _is_flag(one: Variable) -> bool:
    if one.kind is not Kind.CATEGORIES or np.nanmax(one.values) != 1:
        return one.kind is Kind.FLAGS
    return {plain(text) for text in one.column.texts if text} in _NO_AND_YES


def _leading_set(flags: list[Variable]) -> list[Variable]:
    ones, is_whole = np.zeros(len(flags[0].by_row)), np.ones(len(flags[0].by_row), bool)
    longest = 0
    for count, one in enumerate(flags, 1):
        ones += (x := one.by_row) == 1
        is_whole &= ~np.isnan(x)
        if ones.max() > 1 or is_whole.sum() < FEWEST_LABELS:
            break
        if count > 1 and ones[is_whole].mean() >= COVERED:
            longest = count
    return flags[:longest]


def single_one(scores: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Rows of a set with the 1 that is `shown`, or else with a 1 in the gap that scores best."""
    ranks = np.where(np.isnan(shown), scores, np.where(shown == 1, np.inf, -np.inf))
    return np.eye(shown.shape[1])[ranks.argmax(axis=1)]
