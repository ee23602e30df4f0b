"""Groups trials into jobs: whole cells, and enough of them to be worth a process."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from goodie.data.catalog import Dataset
from goodie.study.cost import embedding_seconds, trial_megabytes
from goodie.study.trial import Trial

FEWEST_JOBS = 6  # so that a small study still spreads over cores
MOST_JOBS = 400  # roughly, so that a large one doesn't flood a cluster's queue
USUAL_SECONDS = 120
SHORTEST_SECONDS = 25  # a job spends some seconds on imports


@dataclass(frozen=True)
class Job:
    """Trains `trials`, or, if it has an `embedding` (its kind and seed), computes that for them."""

    dataset: Dataset
    trials: tuple[Trial, ...]
    seconds: float
    embedding: tuple[str, int] | None = None

    def megabytes(self, attempt: int) -> int:
        return max(map(trial_megabytes, self.trials)) * 2 ** (attempt - 1)

    def minutes(self, attempt: int) -> int:
        return (10 + math.ceil(3 * self.seconds / 60)) * 2 ** (attempt - 1)

    @property
    def needs(self) -> list[str]:
        """The embeddings that its trials use."""
        return sorted({name for trial in self.trials if (name := _embedding_job(trial))})


def _embedding_job(trial: Trial) -> str | None:
    kind = trial.method.embedding
    return kind and f"{trial.dataset.name}-{kind}-{trial.seed}"


def group(seconds: Mapping[Trial, float]) -> dict[str, Job]:
    """Jobs by name, for trials with these costs. The last are short, so that cores end together."""
    cells: dict[tuple[object, ...], list[Trial]] = defaultdict(list)
    for trial in seconds:
        cells[trial.cell].append(trial)
    total = left = sum(seconds.values())
    longest = max(total / MOST_JOBS, min(total / FEWEST_JOBS, USUAL_SECONDS))

    batches: dict[str, list[list[Trial]]] = defaultdict(list)
    room: dict[str, float] = defaultdict(lambda: -math.inf)
    for trials in cells.values():
        name, cost = trials[0].dataset.name, sum(seconds[trial] for trial in trials)
        if cost / 2 > room[name]:
            batches[name].append([])
            room[name] = min(longest, max(left / 4, SHORTEST_SECONDS))
        batches[name][-1] += trials
        room[name] -= cost
        left -= cost
    return {
        f"{name}-{number}": Job(
            trials[0].dataset, tuple(trials), sum(map(seconds.__getitem__, trials))
        )
        for name, own in batches.items()
        for number, trials in enumerate(own, 1)
    }


def embedding_jobs(trials: list[Trial]) -> dict[str, Job]:
    return {
        name: Job(t.dataset, (t,), embedding_seconds(t.dataset), (t.method.embedding, t.seed))
        for t in trials
        if t.method.embedding and (name := _embedding_job(t))
    }
