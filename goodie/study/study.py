"""A study file, expanded into its trials."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from goodie.analysis.catalog import OUTPUTS, Output, names
from goodie.data.catalog import DATASETS, Dataset
from goodie.errors import UserError, choose, unknown
from goodie.methods.registry import METHODS, Method, setting_names
from goodie.methods.settings import MASKS, TASKS
from goodie.paths import STUDIES
from goodie.study.own import dataset_from, method_from
from goodie.study.schema import Experiment, StudyFile, read_study_file
from goodie.study.trial import Trial, make_trial, parse_rate, parse_seeds

MOST_TRIALS = 200_000


@dataclass(frozen=True)
class Study:
    name: str
    description: str
    trials: tuple[Trial, ...]
    projected: frozenset[str]  # the identities of the trials whose Z is kept as t-SNE coordinates
    outputs: tuple[Output, ...]

    def narrowed(self, wanted: Mapping[str, str]) -> list[Trial]:
        """The trials with these datasets, methods, masks, missing_rates, seeds and tasks."""
        trials = list(self.trials)
        for key, text in wanted.items():
            part = _PARTS[key]
            present = {part(trial) for trial in self.trials} - {None}
            values: list[Any]
            if key == "seeds":
                values = parse_seeds(text)
            elif key == "missing_rates":
                values = [parse_rate(rate) for rate in text.split(",")]
            else:
                values = [
                    choose(f"{self.name} {key[:-1]}", n, sorted(present)) for n in text.split(",")
                ]
            if absent := [value for value in values if value not in present]:
                raise unknown(f"{self.name} {key[:-1]}", absent[0], map(str, sorted(present)))
            kept = {*values, None}
            trials = [trial for trial in trials if part(trial) in kept]
        if not trials:
            raise UserError(f"No trial of the study {self.name} meets all of those limits.")
        return trials


_PARTS: dict[str, Any] = {
    "datasets": lambda trial: trial.dataset.name,
    "methods": lambda trial: trial.method.name,
    "tasks": lambda trial: trial.task,
    "masks": lambda trial: trial.mask,
    "missing_rates": lambda trial: trial.missing_rate,
    "seeds": lambda trial: trial.seed,
}
NARROWING = tuple(_PARTS)


def find_study(name: str) -> Path:
    """A shipped study's name, or the path of a file."""
    path = Path(name)
    if path.suffix.lower() not in (".yaml", ".yml") and not path.is_file():
        shipped = sorted(file.stem for file in STUDIES.glob("*.yaml"))
        return STUDIES / f"{choose('study', name, shipped)}.yaml"
    if not path.is_file():
        raise UserError(f"The study file {path} is missing.")
    if path.stem.lower() in ("store", ".", ".."):
        raise UserError(f"A study can't be called '{path.stem}'. Rename {path}.")
    return path.resolve()


def load_study(name: str, data: Path | None = None) -> Study:
    path = find_study(name)
    try:
        return _expand(read_study_file(path), path, data)
    except UserError as error:
        raise UserError(f"In the study {path.name}: {error}") from None


def _expand(file: StudyFile, path: Path, data: Path | None) -> Study:
    datasets, methods = dict(DATASETS), dict(METHODS)
    for section in (file, *file.experiments):
        for entry in section.datasets:
            if not isinstance(entry, str):
                _define(datasets, entry.name, dataset_from(entry, path.parent, data))
        for own in section.methods:
            if not isinstance(own, str):
                _define(methods, own.name, method_from(own, path.parent))

    trials: dict[str, Trial] = {}
    projected = set()
    grids = [
        (
            grid,
            _chosen("dataset", grid.datasets, datasets),
            _chosen("method", grid.methods, methods),
        )
        for grid in file.grids()
    ]
    settings = {
        key
        for grid, _, used in grids
        for method in used
        for key in setting_names(method, grid.task.lower())
    }
    for grid in grids:
        for trial in _trials(*grid, sorted(settings), MOST_TRIALS - len(trials)):
            trials.setdefault(trial.identity, trial)
            if grid[0].tsne and trial.task == "node" and "fusion" in trial.settings:
                projected.add(trial.identity)

    wanted = {
        (kind, choose(kind[:-1], name, ["all", *names(kind)]))
        for kind, listed in (("figures", file.figures), ("tables", file.tables))
        for name in listed
    }
    outputs = tuple(o for o in OUTPUTS if {(o.kind, o.name), (o.kind, "all")} & wanted)
    return Study(path.stem, file.description, tuple(trials.values()), frozenset(projected), outputs)


def _define(known: dict[str, Any], name: str, value: object) -> None:
    if name.lower() in map(str.lower, known):
        raise UserError(f"'{name}' is defined twice. Define it once, and then use its name.")
    known[name] = value


def _chosen(kind: str, entries: list[Any], known: dict[str, Any]) -> list[Any]:
    for entry in entries:
        if isinstance(entry, str) and entry.lower().endswith(".py"):
            raise UserError(f"write your method as {{name: mine, file: {entry}}}.")
    return [known[choose(kind, e if isinstance(e, str) else e.name, known)] for e in entries]


def _trials(
    grid: Experiment, datasets: list[Dataset], methods: list[Method], settings: list[str], room: int
) -> Iterator[Trial]:
    task = choose("task", grid.task, TASKS)
    axes: dict[str, list[Any]] = {
        "datasets": datasets,
        "masks": [choose("mask", mask, MASKS) for mask in grid.masks],
        "missing_rates": [parse_rate(rate) for rate in grid.missing_rates],
        "seeds": [seed for text in grid.seeds for seed in parse_seeds(text)],
        "methods": methods,
    }
    if empty := [key for key, values in (axes | grid.vary).items() if not values]:
        raise UserError(f"it names no {empty[0]}.")
    if math.prod(map(len, axes.values())) * max(1, sum(map(len, grid.vary.values()))) > room:
        raise UserError(f"it has more than the limit of {MOST_TRIALS:,} trials.")

    # A setting applies to the methods that have it. `vary` changes one setting at a time.
    taken = {method.name: setting_names(method, task) for method in methods}
    valid = sorted({key for keys in taken.values() for key in keys})
    fixed = {choose("setting", key, settings): value for key, value in grid.settings.items()}
    varied = [{choose("setting", k, valid): v} for k, values in grid.vary.items() for v in values]
    lists: list[list[Any]] = [*axes.values(), varied or [{}]]
    for dataset, mask, rate, seed, method, one in product(*lists):
        changes = {key: value for key, value in (fixed | one).items() if key in taken[method.name]}
        yield make_trial(dataset, method, task, mask, rate, seed, changes)
