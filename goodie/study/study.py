"""A study file, expanded into its trials."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from goodie.data.datasets import DATASETS
from goodie.errors import UserError, choose, unknown
from goodie.methods import METHODS
from goodie.paths import STUDIES
from goodie.records.about import About
from goodie.records.schema import Record
from goodie.spec.metrics import METRICS, choose_metric
from goodie.spec.search import settled
from goodie.spec.trial import Trial, parse_rate, parse_seeds
from goodie.study.expansion import Expansion, MethodEntry
from goodie.study.file import StudyFile, read_study_file
from goodie.study.user_datasets import dataset_from
from goodie.study.user_methods import entry_from

# The values that each key finds in a trial.
NARROWING: dict[str, Callable[[Trial], set[Any]]] = {
    "datasets": lambda trial: {trial.dataset.name},
    "methods": lambda trial: {trial.method.name, *(one.name for one in trial.listed)},
    "tasks": lambda trial: {trial.task},
    "masks": lambda trial: {trial.condition.mask},
    "missing_rates": lambda trial: {trial.missing_rate},
    "seeds": lambda trial: {trial.seed},
}


def merged(trials: Iterable[Trial]) -> list[Trial]:
    """Each once, with all its listings. A candidate stays apart, as other jobs wait for its own."""
    found: dict[object, Trial] = {}
    for trial in trials:
        first = found.setdefault(key := (trial.identity, trial.is_candidate), trial)
        listed = tuple(dict.fromkeys(first.listed + trial.listed))
        if listed != first.listed or trial.is_projected > first.is_projected:
            projected = first.is_projected or trial.is_projected
            found[key] = replace(first, listed=listed, is_projected=projected)
    return list(found.values())


@dataclass(frozen=True)
class Study:
    name: str
    file: StudyFile
    trials: list[Trial]
    about: About
    # Of other studies, or under former defaults. They aren't trained, but count if finished.
    shown: list[Trial] = field(default_factory=list)

    @cached_property
    def projected(self) -> set[str]:
        """The identities of the trials whose Z is kept as t-SNE coordinates."""
        return {trial.identity for trial in self.trials if trial.is_projected}

    def settled(self, finished: Callable[[Trial], Record | None]) -> "Study":
        """With the settings that its finished searches have picked."""
        pick = cache(lambda search: search and search.pick(finished))

        def after(trials: list[Trial]) -> list[Trial]:
            picks = (pick(trial.search) for trial in trials)
            return merged(settled(t, p) if p else t for t, p in zip(trials, picks, strict=True))

        return replace(self, trials=after(self.trials), shown=after(self.shown))

    def narrowed(self, wanted: Mapping[str, str], strict: bool = True) -> list[Trial]:
        """The trials with these values of the keys of `NARROWING`, and the searches they await."""
        trials = self.trials
        for key, text in wanted.items():
            part, words = NARROWING[key], [word.strip().lower() for word in text.split(",")]
            present = set[Any]().union(*map(part, self.trials)) - {None}
            values: list[Any] = parse_seeds(text) if key == "seeds" else words
            if key == "missing_rates":
                values = list(map(parse_rate, words))
            elif key != "seeds":
                names = {name.lower(): name for name in present}
                values = [names.get(word, word) for word in words]
            if strict and (absent := [value for value in values if value not in present]):
                raise unknown(f"{self.name} {key[:-1]}", absent[0], map(str, sorted(present)))
            kept = {*values, None}
            trials = [trial for trial in trials if part(trial) & kept]
        if not trials:
            raise UserError(f"No trial of the study {self.name} meets all of those limits.")
        searches = dict.fromkeys(trial.search for trial in trials if trial.search)
        return merged(
            [*trials, *(t for search in searches for some in search.trials for t in some)]
        )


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
        study = _expand(path, data, only, graph)
        return study if only else _with_others(study, data)
    except UserError as error:
        raise UserError(f"In the study {path.name}: {error}") from None


def _with_others(study: Study, data: Path | None) -> Study:
    def load(name: str) -> Study:
        return _expand(STUDIES / f"{choose('study', name, _shipped())}.yaml", data, "", None)

    shown, appendix = list(map(load, study.file.also_show)), list(map(load, study.file.appendix))
    others = [trial for one in shown for trial in one.trials]
    others += [former for trial in (*study.trials, *others) if (former := trial.former)]
    for part in appendix:
        for trial in part.trials:
            listed = (one._replace(part=(part.name, *one.part)) for one in trial.listed)
            others.append(replace(trial, listed=tuple(listed)))
    methods = list(dict.fromkeys(name for one in (study, *shown) for name in one.about.methods))
    about = replace(
        study.about,
        methods=methods,
        reference=study.file.reference and choose("reference", study.file.reference, methods),
        appendix={part.name: part.about for part in appendix},
    )
    return replace(study, about=about, shown=merged(others))


def _expand(path: Path, data: Path | None, only: str, graph: Any) -> Study:
    file, datasets = read_study_file(path), dict[str, Any]()
    defined: dict[str, Any] = {}
    for section in (file, *file.experiments):
        for entry in section.datasets:
            if not isinstance(entry, str):
                read = only in ("", entry.name) and dataset_from(entry, path.parent, data, graph)
                _define(datasets, entry.name, read)
        for method in section.methods:
            if not isinstance(method, str):
                _define(defined, (one := entry_from(method, path.parent)).name, one)
    # A user's name shadows a built-in one. A verdict would then be on the wrong thing.
    names = [*datasets, *(n for n, one in defined.items() if one.method not in METHODS.values())]
    if file.paper and (taken := [n for n in names if n.lower() in (*DATASETS, *METHODS)]):
        raise UserError(f"'{taken[0]}' is a built-in name, which a study of the paper can't reuse.")
    entries = {name: MethodEntry(name, method) for name, method in METHODS.items()} | defined
    datasets = DATASETS | datasets

    grids = [(grid, _chosen("method", grid.methods, entries)) for grid in file.grids()]
    expansion, trials = Expansion(file, grids), list[Trial]()
    for grid, used in grids:
        graphs = _chosen("dataset", grid.datasets, datasets)
        if not only or (graphs := [one for one in graphs if one and one.name == only]):
            trials += expansion.trials(grid, graphs, used)
    names = list(dict.fromkeys(one.name for _, used in grids for one in used))
    measure = file.measure and choose_metric("measure", file.measure)
    if measure and not only and not any(METRICS[measure].applies(t.task, 2) for t in trials):
        raise UserError(
            f"the measure {measure} needs an experiment with task: {METRICS[measure].task}."
        )
    about = About(
        file.title or path.stem,
        file.description,
        file.paper,
        file.reference,
        measure,
        file.tie_within,
        names,
        file.figures,
        file.tables,
    )
    return Study(path.stem, file, merged(trials), about)


def _define(known: dict[str, Any], name: str, value: object) -> None:
    if name.lower() in map(str.lower, known):
        raise UserError(f"'{name}' is defined twice. Define it once, and then use its name.")
    known[name] = value


def _chosen(kind: str, entries: list[Any], known: dict[str, Any]) -> list[Any]:
    for entry in entries:
        if isinstance(entry, str) and entry.lower().endswith((".py", ".npz")):
            raise UserError(f"write your {kind} as {{name: mine, file: {entry}}}.")
    names = [choose(kind, e if isinstance(e, str) else e.name, known) for e in entries]
    for entry, name in zip(entries, names, strict=True):
        if not isinstance(entry, str) and names.count(name) > 1:
            raise UserError(f"'{name}' is listed twice. Give the one with settings a new name.")
    return [known[name] for name in names]
