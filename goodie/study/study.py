"""A study file, expanded into its trials."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from goodie.data.datasets import DATASETS
from goodie.data.masks import MASKS
from goodie.errors import UserError, choose, unknown
from goodie.methods import METHODS
from goodie.paths import STUDIES
from goodie.spec.dataset import Dataset
from goodie.spec.method import Method
from goodie.spec.settings import TASKS
from goodie.spec.trial import Trial, make_trial, parse_rate, parse_seeds
from goodie.study.file import Experiment, StudyFile, read_study_file
from goodie.study.own import dataset_from, method_from

MOST_TRIALS = 200_000
NARROWING: dict[str, Any] = {
    "datasets": lambda trial: trial.dataset.name,
    "methods": lambda trial: trial.method.name,
    "tasks": lambda trial: trial.task,
    "masks": lambda trial: trial.cell.mask,
    "missing_rates": lambda trial: trial.missing_rate,
    "seeds": lambda trial: trial.seed,
}


@dataclass(frozen=True)
class Study:
    name: str
    file: StudyFile
    trials: list[Trial]
    projected: set[str]  # the identities of the trials whose Z is kept as t-SNE coordinates
    # Of other studies, or under former defaults. They aren't trained, but count if finished.
    shown: list[Trial]

    def narrowed(self, wanted: Mapping[str, str], strict: bool = True) -> list[Trial]:
        """The trials with these values of the keys of `NARROWING`, each of which must occur."""
        trials = self.trials
        for key, text in wanted.items():
            part, words = NARROWING[key], [word.strip().lower() for word in text.split(",")]
            present = {part(trial) for trial in self.trials} - {None}
            values: list[Any] = parse_seeds(text) if key == "seeds" else words
            if key == "missing_rates":
                values = list(map(parse_rate, words))
            elif key != "seeds":
                names = {name.lower(): name for name in present}
                values = [names.get(word, word) for word in words]
            if strict and (absent := [value for value in values if value not in present]):
                raise unknown(f"{self.name} {key[:-1]}", absent[0], map(str, sorted(present)))
            kept = {*values, None}
            trials = [trial for trial in trials if part(trial) in kept]
        if not trials:
            raise UserError(f"No trial of the study {self.name} meets all of those limits.")
        return trials


def _shipped() -> list[str]:
    return sorted(file.stem for file in STUDIES.glob("*.yaml"))


def find_study(name: str) -> Path:
    """A shipped study's name, or the path of a file."""
    path = Path(name)
    if path.suffix.lower() not in (".yaml", ".yml") and not path.is_file():
        return STUDIES / f"{choose('study', name, _shipped())}.yaml"
    if not path.is_file():
        raise UserError(f"The study file {path} is missing.")
    if path.stem.lower() in ("store", ".", ".."):
        raise UserError(f"A study can't be called '{path.stem}'. Rename {path}.")
    return path.resolve()


def load_study(path: Path, data: Path | None = None, only: str = "", graph: Any = None) -> Study:
    """A job asks for `only` one dataset, and may have its `graph` at hand."""
    try:
        file = read_study_file(path)
        study = _expand(file, path, data, only, graph)
        return study if only else replace(study, shown=_shown(study, data))
    except UserError as error:
        raise UserError(f"In the study {path.name}: {error}") from None


def _shown(study: Study, data: Path | None) -> list[Trial]:
    others: list[Trial] = []
    for name in study.file.also_show:
        path = STUDIES / f"{choose('study', name, _shipped())}.yaml"
        others += _expand(read_study_file(path), path, data, "", None).trials
    others += [former for trial in (*study.trials, *others) if (former := trial.former)]
    trained = {trial.identity for trial in study.trials}
    return list({t.identity: t for t in others if t.identity not in trained}.values())


def _expand(file: StudyFile, path: Path, data: Path | None, only: str, graph: Any) -> Study:
    datasets: dict[str, Any] = dict(DATASETS)
    methods = dict(METHODS)
    for section in (file, *file.experiments):
        for entry in section.datasets:
            if not isinstance(entry, str):
                read = only in ("", entry.name) and dataset_from(entry, path.parent, data, graph)
                _define(datasets, entry.name, read)
        for own in section.methods:
            if not isinstance(own, str):
                _define(methods, own.name, method_from(own, path.parent))

    grids = [(grid, _chosen("method", grid.methods, methods)) for grid in file.grids()]
    names = {key for g, used in grids for one in used for key in one.settings_for(g.task.lower())}
    trials: dict[str, Trial] = {}
    projected = set()
    for grid, used in grids:
        graphs = _chosen("dataset", grid.datasets, datasets)
        if only and not (graphs := [one for one in graphs if one and one.name == only]):
            continue
        for trial in _trials(grid, graphs, used, sorted(names), MOST_TRIALS - len(trials)):
            trials.setdefault(trial.identity, trial)
            if grid.tsne and trial.task == "node" and trial.method.projectable:
                projected.add(trial.identity)
    return Study(path.stem, file, list(trials.values()), projected, [])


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
        "masks": [MASKS[choose("mask", mask, MASKS)] for mask in grid.masks],
        "missing_rates": [parse_rate(rate) for rate in grid.missing_rates],
        "seeds": [seed for text in grid.seeds for seed in parse_seeds(text)],
        "methods": methods,
    }
    if empty := [key for key, values in (axes | grid.vary).items() if not values]:
        raise UserError(f"it names no {empty[0]}.")
    if math.prod(map(len, axes.values())) * max(1, sum(map(len, grid.vary.values()))) > room:
        raise UserError(f"it has more than the limit of {MOST_TRIALS:,} trials.")

    # A setting applies to the methods that have it. `vary` changes one setting at a time.
    taken = {method.name: method.settings_for(task) for method in methods}
    valid = sorted({key for keys in taken.values() for key in keys})
    fixed = {choose("setting", key, settings): value for key, value in grid.settings.items()}
    varied = [{choose("setting", k, valid): v} for k, values in grid.vary.items() for v in values]
    lists: list[list[Any]] = [*axes.values(), varied or [{}]]
    for dataset, mask, rate, seed, method, one in product(*lists):
        changes = {key: value for key, value in (fixed | one).items() if key in taken[method.name]}
        yield make_trial(dataset, method, task, mask, rate, seed, changes)
