"""Differences that are paired over seeds, with their outcomes, for every table that has some."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import pandas as pd

from goodie.analysis.runs import Runs
from goodie.analysis.statistics import Difference, holm, p_text, paired

Row = TypeVar("Row", bound=Hashable)
Labels = TypeVar("Labels", bound=tuple[str, ...])
Pair = tuple[pd.Series, pd.Series]  # scores by seed; the second is taken from the first


class Compared(NamedTuple):
    difference: Difference
    outcome: str
    holm_p: float

    def cells(self, heading: str, digits: int) -> dict[str, str]:
        text = self.difference.text(digits)
        return {heading: text, "Outcome": self.outcome, "Holm's p": p_text(self.holm_p)}


def compare(runs: Runs, pairs: Mapping[Row, Pair]) -> dict[Row, Compared]:
    """Those that share a seed. Holm's correction is for all of them."""
    found = {row: one for row, pair in pairs.items() if (one := paired(*pair))}
    corrected = holm(one.p for one in found.values())
    return {
        row: Compared(one, one.judged(runs.tie_within, runs.sign), p)
        for (row, one), p in zip(found.items(), corrected, strict=True)
    }


def paired_table(
    runs: Runs, columns: Sequence[str], pairs: Mapping[Labels, Pair], heading: str
) -> pd.DataFrame:
    """A pair's key fills the first `columns`, and its difference stands under `heading`."""
    return pd.DataFrame(
        dict(zip(columns, row, strict=True)) | one.cells(heading, runs.digits)
        for row, one in compare(runs, pairs).items()
    )


def paired_note(runs: Runs, rows: str = "all the rows") -> str:
    return (
        "Differences are paired over seeds, with 95% t intervals. Only Holm's p corrects for "
        f"{rows}. A tie needs its interval within ±{runs.tie_within:g}, and a wider one that "
        "includes 0 is inconclusive."
    )
