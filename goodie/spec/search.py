"""A search: candidates for a method's settings on one dataset, of which validation picks one."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

from goodie.errors import UserError
from goodie.files import digest
from goodie.spec.trial import Trial

Changes = dict[str, Any]
MOST_COMBINATIONS = 10_000


def candidates(grid: Mapping[str, Sequence[Any]], most: int | None = None) -> list[Changes]:
    """The earlier values first, so that a larger budget only adds candidates."""
    if math.prod(map(len, grid.values())) > MOST_COMBINATIONS:
        raise UserError(f"a grid has more than the limit of {MOST_COMBINATIONS:,} combinations.")
    places = product(*(range(len(values)) for values in grid.values()))
    ordered = sorted(places, key=lambda one: (max(one, default=0), sum(one), one[::-1]))
    return [
        {name: values[place] for (name, values), place in zip(grid.items(), one, strict=True)}
        for one in ordered[:most]
    ]


def best(scores: Sequence[Sequence[float | None]]) -> int:
    """The candidate with the highest mean. A tie keeps the earlier one."""
    sums = [round(math.fsum(s for s in some if s is not None and s == s), 9) for some in scores]
    return sums.index(max(sums))


@dataclass(frozen=True, eq=False)
class Search:
    """Each candidate has ordinary trials, on the same cells and seeds."""

    candidates: list[Changes]
    trials: list[list[Trial]]

    @cached_property
    def identity(self) -> str:
        return digest([[trial.identity for trial in some] for some in self.trials])

    def covers(self, trial: Trial) -> bool:
        """Whether a trial that awaits it will turn out to be one of the candidates."""
        place = (trial.condition, trial.seed, "")
        return any(
            (one.condition, one.seed, trial.listed[0].variant) == place for one in self.trials[0]
        )

    def pick(self, finished: Callable[[Trial], Mapping[str, Any] | None]) -> Changes | None:
        """None until every trial has its record."""
        scores = []
        for trials in self.trials:
            if len(records := list(filter(None, map(finished, trials)))) < len(trials):
                return None
            scores.append([record[f"val_{trials[0].metric}"] for record in records])
        return self.candidates[best(scores)]


def settled(trial: Trial, pick: Changes) -> Trial:
    """The trial that one awaiting its search turns into."""
    made = trial.changed({name: value for name, value in pick.items() if name not in trial.pinned})
    return replace(trial, settings=made.settings, variant=made.variant, search=None, pinned=())
