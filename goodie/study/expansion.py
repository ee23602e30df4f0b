"""A study's methods, under the names that its tables give them, and the trials of each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from typing import Any

from goodie.data.masks import MASKS
from goodie.errors import UserError, choose
from goodie.spec.budget import Budget
from goodie.spec.dataset import Dataset
from goodie.spec.listing import SEARCH, Listing
from goodie.spec.method import Method
from goodie.spec.search import Changes, Search, candidates
from goodie.spec.task import TASKS
from goodie.spec.trial import (
    Trial,
    default_settings,
    make_trial,
    parse_rate,
    parse_seeds,
    spell_variant,
)
from goodie.study.file import Experiment, SearchSection, StudyFile

MOST_TRIALS = 200_000


@dataclass(frozen=True, eq=False)
class MethodEntry:
    name: str
    method: Method
    settings: Mapping[str, str] = field(default_factory=dict)  # they win over the study's
    grid: Mapping[str, Sequence[Any]] | None = None  # in place of the method's own


class Expansion:
    """Makes the trials of a file's experiments, which share an entry's search on a dataset."""

    def __init__(self, file: StudyFile, grids: list[tuple[Experiment, list[MethodEntry]]]) -> None:
        self.file, self.grids = file, grids
        self.points, self.candidates = set[object](), 0  # of the grids, and of the searches
        used = [(one, choose("task", grid.task, TASKS)) for grid, some in grids for one in some]
        self.known = sorted({key for one, task in used for key in one.method.settings_for(task)})
        taken = {(one, key) for one, task in used for key in one.method.settings_for(task)}
        for one, _ in used:
            if idle := [
                key for key in (*one.settings, *(one.grid or ())) if (one, key) not in taken
            ]:
                raise UserError(f"{one.name} has the setting {idle[0]} for another task only.")
        self.is_tuned = bool(file.search) or any(one.grid for one, _ in used)
        if self.is_tuned and file.paper:
            raise UserError(
                "verdicts are on the paper's settings, so it can't have a search or a grid."
            )
        self.searches: dict[object, Search | None] = {}

    def trials(
        self, grid: Experiment, datasets: list[Dataset], used: list[MethodEntry]
    ) -> Iterator[Trial]:
        task = choose("task", grid.task, TASKS)
        axes: dict[str, list[Any]] = {
            "datasets": datasets,
            "labels_per_class": grid.labels_per_class,
            "validation_size": grid.validation_size,
            **_cell_axes(grid.masks, grid.missing_rates, grid.seeds),
            "methods": used,
        }
        if empty := [key for key, values in (axes | grid.vary).items() if not values]:
            raise UserError(f"it names no {empty[0]}.")

        # A setting applies to the methods that have it. `vary` changes one setting at a time.
        valid = sorted({key for one in used for key in one.method.settings_for(task)})
        own = {choose("setting", k, self.known): value for k, value in grid.settings.items()}
        varied = [
            {choose("setting", k, valid): v} for k, values in grid.vary.items() for v in values
        ]
        sizes = product(axes.pop("labels_per_class"), axes.pop("validation_size"))
        budgets = [Budget.parse(*size, grid.pool_labels) for size in sizes]
        axes["datasets"] = [one.budgeted(budget) for one in datasets for budget in budgets]
        base = cache(lambda entry: self._settings(entry, task, grid.pool_labels))
        # What a method doesn't see or take makes no further trial.
        taken = {e: _distinct(_taken(own | one, e, task) for one in varied or [{}]) for e in used}
        for dataset, mask, rate, seed, entry, changes in self._admitted(task, axes, taken):
            trial = make_trial(dataset, entry.method, task, mask, rate, seed, base(entry) | changes)
            if (place := (task, dataset.name, dataset.budget, entry)) not in self.searches:
                self.searches[place] = search = self._search(task, dataset, entry)
                yield from (one for some in (search.trials if search else ()) for one in some)
            search = self.searches[place]
            pinned = tuple(sorted(key for key in changes if search and key in search.candidates[0]))
            yield replace(
                trial,
                listed=(Listing(entry.name, self._variant(trial, entry, changes, pinned)),),
                search=search,
                pinned=pinned,
                is_projected=grid.tsne and TASKS[task].on_labels and entry.method.projectable,
            )

    def _admitted(
        self, task: str, axes: dict[str, list[Any]], taken: dict[MethodEntry, list[Changes]]
    ) -> list[tuple[Any, ...]]:
        """Each point of the grid is counted before any becomes a trial, which takes longer."""
        datasets, masks, rates, seeds, used = axes.values()
        sighted, points = [one for one in used if one.method.sees_features], []
        for dataset in datasets:
            for place, (mask, rate) in enumerate(product(masks, rates)):
                if not (entries := sighted if place else used):
                    break
                for seed, entry in product(seeds, entries):
                    cell = (mask.name, rate) if entry.method.sees_features else ()
                    where = (task, dataset.name, dataset.budget, cell, seed, entry)
                    for changes in taken[entry]:
                        self.points.add((*where, *changes.items()))
                        points.append((dataset, mask, rate, seed, entry, changes))
                    self._admit()
        return points

    def _admit(self, candidates: int = 0) -> None:
        self.candidates += candidates
        if len(self.points) + self.candidates > MOST_TRIALS:
            raise UserError(f"it has more than the limit of {MOST_TRIALS:,} trials.")

    def _settings(self, entry: MethodEntry, task: str, pooled: bool = False) -> Changes:
        """With pooled labels there is no search: each trial's folds choose from an entry's grid."""
        shared = {choose("setting", k, self.known): v for k, v in self.file.settings.items()}
        lists = {name: [*values] for name, values in (entry.grid or {}).items() if pooled}
        if lists and entry.method.kind == "stack":
            raise UserError(f"{entry.name} averages its folds, so pooled labels give it no grid.")
        return _taken(shared | dict(entry.settings) | lists, entry, task)

    def _variant(
        self, trial: Trial, entry: MethodEntry, changes: Changes, pinned: Sequence[str]
    ) -> str:
        """What an experiment changed of the entry. Only a method's defaults get a verdict."""
        if self.file.paper and entry.name == entry.method.name:
            return trial.variant
        if not changes:
            return ""
        given = self._settings(entry, trial.task, trial.dataset.budget.pooled)
        usual = make_trial(*trial.place, given).settings
        differing = {k: v for k, v in trial.settings.items() if k in pinned or v != usual.get(k)}
        return spell_variant({k: v for k, v in differing.items() if k in changes})

    def _search(self, task: str, dataset: Dataset, entry: MethodEntry) -> Search | None:
        """A setting that the study fixes is left out of a built-in grid."""
        fixed = self._settings(entry, task)
        usual = {k: v for k, v in entry.method.grid_for(task).items() if k not in fixed}
        grid = usual if entry.grid is None else _taken(entry.grid, entry, task)
        if dataset.budget.pooled or not (self.is_tuned and grid):
            return None
        asked, cells = self.file.search or SearchSection(), list[Any]()
        for experiment, used in self.grids:
            if (
                entry in used
                and experiment.task.lower().strip() == task
                and not experiment.pool_labels
            ):
                masks, rates = (
                    asked.masks or experiment.masks,
                    asked.missing_rates or experiment.missing_rates,
                )
                cells += product(*_cell_axes(masks, rates, asked.seeds).values())
        unique = {(mask.name, rate, seed): (mask, rate, seed) for mask, rate, seed in cells}
        defaults = default_settings(dataset, entry.method, task, cells[0][0])
        grid = {name: _resolved(values, defaults.get(name)) for name, values in grid.items()}
        found, trials = candidates(grid, asked.candidates), []
        self._admit(len(found) * len(unique))
        for candidate in found:
            made = [
                make_trial(dataset, entry.method, task, *cell, fixed | candidate)
                for cell in unique.values()
            ]
            settings = {key: made[0].settings.get(key, value) for key, value in candidate.items()}
            listed = (Listing(entry.name, spell_variant(settings), (SEARCH,)),)
            distinct = {
                one.identity: replace(one, listed=listed, is_candidate=True) for one in made
            }
            trials.append(list(distinct.values()))
        return Search(found, trials)


def _cell_axes(masks: list[str], rates: list[str], seeds: list[str]) -> dict[str, list[Any]]:
    names = dict.fromkeys(choose("mask", mask, MASKS) for mask in masks)
    return {
        "masks": [MASKS[name] for name in names],
        "missing_rates": list(dict.fromkeys(map(parse_rate, rates))),
        "seeds": list(dict.fromkeys(seed for text in seeds for seed in parse_seeds(text))),
    }


def _resolved(values: Sequence[Any], default: Any) -> list[Any]:
    return [*dict.fromkeys(default if value is None else value for value in values)]


def _distinct(changes: Iterable[Changes]) -> list[Changes]:
    return list({tuple(one.items()): one for one in changes}.values())


def _taken(settings: Mapping[str, Any], entry: MethodEntry, task: str) -> Changes:
    known = entry.method.settings_for(task) if settings else {}
    return {key: value for key, value in settings.items() if key in known}
