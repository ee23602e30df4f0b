"""Summaries over seeds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from goodie.analysis.titles import NOT_MEASURED

FULL_SEEDS = 10  # as in a study that names none
LEVEL = 0.05  # of a corrected test


def deviation(values: pd.Series) -> float:
    """The population standard deviation. One seed has none, which isn't 0."""
    return float(values.std(ddof=0)) if values.count() > 1 else math.nan


def moments(values: pd.Series) -> dict[str, float]:
    return {"mean": values.mean(), "std": deviation(values), "seeds": len(values)}


def plus_minus(mean: float, spread: float, digits: int) -> str:
    return f"{mean:.{digits}f}" + ("" if math.isnan(spread) else f" ± {spread:.{digits}f}")


def summary_note(counts: Iterable[int]) -> str:
    """What `summary` shows, for cells with these numbers of seeds."""
    is_several = max(counts, default=0) > 1
    return "Mean ± standard deviation over seeds" if is_several else "Scores of one seed"


def summary(values: pd.Series, digits: int = 2, enough: int = 0, mark: str = "") -> str:
    """With the number of seeds, if they are fewer than `enough`."""
    if values.empty:
        return NOT_MEASURED
    seeds = f" (n={len(values)})" if len(values) < enough else ""
    return plus_minus(values.mean(), deviation(values), digits) + mark + seeds


def seed_count(counts: Iterable[int]) -> str:
    """Such as "3–10 seeds", for the cells that have any."""
    fewest, *_, most = sorted(2 * [int(count) for count in counts if count])
    return (f"{fewest}–" if fewest < most else "") + f"{most} seed" + ("s" if most > 1 else "")


def _quantile(seeds: int, among: int = 1) -> float:
    return float(stdtrit(seeds - 1, 1 - 0.025 / among))


@dataclass(frozen=True)
class Difference:
    mean: float
    margin: float  # half of the 95% t interval; infinite for one seed
    seeds: int

    @property
    def p(self) -> float:
        """Of the two-sided paired t test."""
        if self.seeds < 2 or abs(self.mean) < 1e-9:
            return 1.0
        t = abs(self.mean) * _quantile(self.seeds) / self.margin if self.margin else math.inf
        return float(2 * stdtr(self.seeds - 1, -t))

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


def holm(p_values: Iterable[float]) -> np.ndarray:
    """Holm's (1979) adjusted p-values, which bound the chance of any false rejection."""
    p = np.array(list(p_values), dtype=float)
    order = np.argsort(p)
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return p.clip(max=1)


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
