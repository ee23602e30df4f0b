"""Differences that are paired over seeds, and their outcomes. Nothing else calls an outcome."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import pandas as pd

from goodie.analysis.runs import Runs
from goodie.analysis.statistics import LEVEL, Difference, holm, p_text, paired

Row = TypeVar("Row", bound=Hashable)
Labels = TypeVar("Labels", bound=tuple[str, ...])
BETTER, WORSE, TIE, INCONCLUSIVE = "better", "worse", "tie", "inconclusive"
UNDECIDED = "undecided"  # one seed allows no test


class Pair(NamedTuple):
    """Scores by seed, and what readers call them. The second is taken from the first."""

    first: pd.Series
    second: pd.Series
    names: tuple[str, str]


class Compared(NamedTuple):
    difference: Difference
    outcome: str  # of the first against the second
    holm_p: float
    names: tuple[str, str]

    @property
    def is_significant(self) -> bool:
        return self.outcome in (BETTER, WORSE)

    def cells(self, heading: str, digits: int) -> dict[str, str]:
        return {
            heading: self.difference.text(digits),
            "Outcome": outcome_text(self.outcome, self.names),
            "Holm's p": "" if math.isnan(self.holm_p) else p_text(self.holm_p),
        }


def outcome_text(outcome: str, names: tuple[str, str]) -> str:
    """It names the winner, whichever side that is."""
    return {BETTER: f"{names[0]} better", WORSE: f"{names[1]} better"}.get(outcome, outcome)


def pair(runs: Runs, scores: pd.DataFrame, first: str, second: str) -> Pair:
    """Of two methods, which are columns of `scores`."""
    return Pair(scores[first], scores[second], (runs.title(first), runs.title(second)))


def _outcome(runs: Runs, one: Difference, holm_p: float, tests: int) -> str:
    if one.seeds < 2:
        return UNDECIDED
    if holm_p < LEVEL:
        return BETTER if runs.sign * one.mean > 0 else WORSE
    return TIE if abs(one.mean) + one.widened(tests).margin <= runs.tie_within else INCONCLUSIVE


def _difference(both: Pair) -> Difference | None:
    """On a fixed split, seeds may only repeat one measurement. That is no evidence of a lead."""
    one = paired(both.first, both.second)
    is_repeated = both.first.nunique() == both.second.nunique() == 1
    return Difference(one.mean, math.inf, 1) if one and one.mean and is_repeated else one


def compare(runs: Runs, pairs: Mapping[Row, Pair]) -> dict[Row, Compared]:
    """Those that share a seed. Those that share several are one family of tests."""
    found = {row: one for row, both in pairs.items() if (one := _difference(both))}
    family = {row: one.p for row, one in found.items() if one.seeds > 1}
    corrected = dict.fromkeys(found, math.nan)
    corrected.update(zip(family, holm(family.values()), strict=True))
    return {
        row: Compared(found[row], _outcome(runs, found[row], p, len(family)), p, pairs[row].names)
        for row, p in corrected.items()
    }


def against_reference(
    runs: Runs, cells: Mapping[Row, pd.DataFrame]
) -> dict[Row, dict[str, Compared]]:
    """Each ranked method of each cell, as one family. A cell has scores by seed and method."""
    pairs = {
        (place, method): pair(runs, cell, method, runs.reference)
        for place, cell in cells.items()
        for method in cell
        if runs.reference in cell and method != runs.reference and not runs.unranked(method)
    }
    found: dict[Row, dict[str, Compared]] = {place: {} for place in cells}
    for (place, method), one in compare(runs, pairs).items():
        found[place][method] = one
    return found


def count_tests(compared: Mapping[Row, Mapping[str, Compared]]) -> int:
    return sum(one.outcome != UNDECIDED for cell in compared.values() for one in cell.values())


def paired_table(
    runs: Runs, columns: Sequence[str], pairs: Mapping[Labels, Pair], heading: str
) -> pd.DataFrame:
    """A pair's key fills the first `columns`, and its difference stands under `heading`."""
    return pd.DataFrame(
        dict(zip(columns, row, strict=True)) | one.cells(heading, runs.digits)
        for row, one in compare(runs, pairs).items()
    )


def corrected_test(family: str) -> str:
    return f"the paired t test over seeds, at {LEVEL:.0%} after Holm's correction for {family}"


def paired_note(runs: Runs, family: str = "all the rows") -> str:
    return (
        f"“Better” follows {corrected_test(family)}. The 95% t intervals aren't corrected. A tie "
        f"needs its interval within {runs.tie_within:g} of 0 once it is widened for those rows "
        "(Bonferroni). Anything else is inconclusive, or undecided with one seed."
    )
