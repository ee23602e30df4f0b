"""The one way to select from the records."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from goodie.records.about import About
from goodie.spec.task import NODE, TASKS

USUAL_RATE = 0.9999  # as in a study that names none
TRIAL = ["task", "dataset", "method", "variant", "mask", "missing_rate", "seed"]


@dataclass(frozen=True)
class Selection:
    """The records of one part of a study, which `frame` has under the study's names."""

    everything: pd.DataFrame
    about: About
    projections: Path | None = None
    path: str = ""  # of the part

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self.everything[self.everything["part"] == self.path]

    @cached_property
    def _group(self) -> Callable[[tuple[Any, ...]], pd.DataFrame]:
        """Cuts out a group when it is first asked for. Cutting out all of them takes seconds."""
        keys = [self.frame[name].fillna(-1).to_numpy() for name in TRIAL[:-1]]
        by_seed, nothing = self.frame.set_index("seed", drop=False), self.frame[:0]
        indices = by_seed.groupby(keys).indices
        return cache(lambda key: by_seed.take(indices[key]) if key in indices else nothing)

    def rows(
        self,
        dataset: str,
        method: str,
        mask: str = "uniform",
        rate: float = USUAL_RATE,
        variant: str = "",
        task: str = "",
    ) -> pd.DataFrame:
        """A row for each seed. A variant is left out unless it is asked for by name.

        A method that sees no features answers for every mask and rate.
        """
        named = task or self.task, dataset, method, variant
        rows = self._group((*named, mask, rate))
        return rows if len(rows) else self._group((*named, "", -1))

    def accuracy(
        self,
        dataset: str,
        method: str,
        mask: str = "uniform",
        rate: float = USUAL_RATE,
        variant: str = "",
    ) -> pd.Series:
        return self.rows(dataset, method, mask, rate, variant, "node")["test_accuracy"]

    def scores(self, *place: Any, **named: Any) -> pd.Series:
        """In the study's measure."""
        return self.rows(*place, **named)["score"].dropna()

    def where(self, **wanted: Any) -> pd.DataFrame:
        kept = np.ones(len(self.frame), bool)
        for name, value in wanted.items():
            kept &= self.frame[name].isin(value if isinstance(value, list) else [value]).to_numpy()
        return self.frame[kept]

    def rates(self, **wanted: Any) -> list[float]:
        """The missing rates, by default of the main task, from the least observed to the most."""
        rates = self.where(**{"task": self.task} | wanted)["missing_rate"].dropna()
        return sorted(rates.unique().tolist(), reverse=True)

    def seeds(self, **wanted: Any) -> pd.DataFrame:
        """How many seeds the selected records have, by method and dataset: the fewest of a cell."""
        counts = self.where(**wanted).groupby(TRIAL[:-1], dropna=False).size()
        return counts.groupby(["method", "dataset"]).min().unstack(fill_value=0)

    @cached_property
    def datasets(self) -> list[str]:
        return list(self.frame["dataset"].unique())

    @cached_property
    def masks(self) -> list[str]:
        return [mask for mask in self.frame["mask"].unique() if mask] or ["uniform"]

    @cached_property
    def task(self) -> str:
        """The one that is ranked: the first of `TASKS` that has records."""
        return next((task for task in TASKS if task in set(self.frame["task"])), NODE.name)
