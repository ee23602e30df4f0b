"""Nodes whose number may lie outside the known ones' range, as a column that predicts it does."""

from dataclasses import replace

import numpy as np

from goodie.fitting.shift import MOST_WORDS, Shift
from goodie.fitting.traits import less_and_more
from goodie.tables.variables import Variable

FEWEST_PAIRS = 10


def with_ranges(shift: Shift, variables: list[Variable], y: np.ndarray) -> Shift:
    """No answer leaves the labels' range, so a node may be off by what a straight line adds.

    A line counts by the share of the labels' variance that it explains.
    """
    beyond, reasons, deviation = np.zeros(len(y)), [], np.nanstd(y)
    for one in variables:
        if not one.is_amount:
            continue
        both = shift.known & ~np.isnan(x := one.by_row / np.nanmax(abs(one.values)))
        if both.sum() < FEWEST_PAIRS or not (x[both].std() and y[both].std()):
            continue
        r = np.corrcoef(x[both], y[both])[0, 1]
        outside = np.nan_to_num(x - x.clip(x[both].min(), x[both].max())) / x[both].std()
        added = abs(r**3 * outside) * deviation
        if added.max() > deviation:
            reasons.append(less_and_more(one)[int(outside[added.argmax()] > 0)])
        beyond = np.maximum(beyond, added)
    reasons = [*dict.fromkeys((shift.reasons if shift.unscored.any() else []) + reasons)]
    unscored = shift.unscored | (beyond > deviation)
    return replace(shift, unscored=unscored, reasons=reasons[:MOST_WORDS], beyond=beyond * unscored)
