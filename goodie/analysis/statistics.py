"""Summaries over seeds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd
from scipy.special import stdtrit

from goodie.analysis.runs import NOT_MEASURED

TIE_WITHIN = 1  # points of accuracy


def moments(values: pd.Series) -> dict[str, float]:
    """With the population standard deviation, as in the paper."""
    return {"mean": values.mean(), "std": values.std(ddof=0), "seeds": len(values)}


def summary(values: pd.Series, digits: int = 2) -> str:
    text = f"{values.mean():.{digits}f} ± {values.std(ddof=0):.{digits}f}"
    return text if len(values) else NOT_MEASURED


def seed_count(counts: Iterable[int]) -> str:
    """Such as "3–10 seeds", for the cells that have any."""
    fewest, *_, most = sorted(2 * [count for count in counts if count])
    return f"{fewest}–" * (fewest < most) + f"{most} seed" + "s" * (most > 1)


def _quantile(seeds: int, among: int = 1) -> float:
    return float(stdtrit(seeds - 1, 1 - 0.025 / among))


@dataclass(frozen=True)
class Difference:
    mean: float
    margin: float  # half of the 95% t interval; infinite for one seed
    seeds: int

    @property
    def outcome(self) -> str:
        if self.seeds < 2:
            return "undecided"
        if abs(self.mean) > self.margin:
            return "better" if self.mean > 0 else "worse"
        return "tie" if abs(self.mean) + self.margin <= TIE_WITHIN else "inconclusive"

    def widened(self, among: int) -> "Difference":
        """So that `among` such intervals all hold at once with 95% (Bonferroni)."""
        factor = _quantile(self.seeds, among) / _quantile(self.seeds) if self.seeds > 1 else 1
        return replace(self, margin=factor * self.margin)

    def ends(self, digits: int = 2) -> str:
        low, high = self.mean - self.margin, self.mean + self.margin
        return f"[{low:+.{digits}f}, {high:+.{digits}f}]" if self.seeds > 1 else "[one seed]"

    def text(self, digits: int = 2) -> str:
        return f"{self.mean:+.{digits}f} {self.ends(digits)}"


def paired(first: pd.Series, second: pd.Series | float) -> Difference | None:
    """`first` − `second` over the seeds, their index, that both have."""
    gaps = (first - second).dropna()
    margin = _quantile(len(gaps)) * gaps.sem() if len(gaps) > 1 else math.inf
    return Difference(float(gaps.mean()), float(margin), len(gaps)) if len(gaps) else None
