"""Summaries over seeds."""

import math
from dataclasses import dataclass

import pandas as pd
from scipy.special import stdtrit

from goodie.analysis.runs import NOT_MEASURED


def moments(values: pd.Series) -> dict[str, float]:
    """With the population standard deviation, as in the paper."""
    return {"mean": values.mean(), "std": values.std(ddof=0), "seeds": len(values)}


def summary(values: pd.Series, digits: int = 2) -> str:
    text = f"{values.mean():.{digits}f} ± {values.std(ddof=0):.{digits}f}"
    return text if len(values) else NOT_MEASURED


@dataclass(frozen=True)
class Difference:
    mean: float
    margin: float  # half of the 95% t interval; infinite for one seed
    seeds: int

    @property
    def outcome(self) -> str:
        if self.seeds < 2:
            return "undecided"
        return "tie" if abs(self.mean) <= self.margin else "better" if self.mean > 0 else "worse"

    def text(self, digits: int = 2) -> str:
        low, high = self.mean - self.margin, self.mean + self.margin
        interval = f"[{low:+.{digits}f}, {high:+.{digits}f}]" if self.seeds > 1 else "[one seed]"
        return f"{self.mean:+.{digits}f} {interval}"


def paired(first: pd.Series, second: pd.Series) -> Difference | None:
    """`first` − `second` over the seeds, their index, that both have."""
    gaps = (first - second).dropna()
    margin = stdtrit(len(gaps) - 1, 0.975) * gaps.sem() if len(gaps) > 1 else math.inf
    return Difference(float(gaps.mean()), float(margin), len(gaps)) if len(gaps) else None
