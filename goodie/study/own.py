"""A study's own datasets and methods, checked before any job starts."""

import ast
import os
import re
import sys
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from goodie.errors import UserError, choose
from goodie.files import digest
from goodie.methods import METHODS
from goodie.paths import PACKAGE
from goodie.spec.dataset import Dataset, Size, SplitRule
from goodie.spec.method import BOTH_TASKS, Method
from goodie.spec.metrics import METRICS, STOPPING, choose_metric
from goodie.spec.settings import NETWORK, SHARED, Free, Setting, parse
from goodie.study.code import with_imports
from goodie.study.entrants import Entrant
from goodie.study.file import OwnDataset, OwnMethod

_TAKES = (*NETWORK, "alpha")
# The first release's built-in names. A study may have used a later one for its own, and still can.
_METHODS = """mlp gcn gcn-nm gcnmf pagnn deepwalk node2vec node2vec-feat node2vec-gnn gcn-lpa lp fp
    correct-smooth goodie pcfi fisf gcn-mask lp-tuned correct-smooth-fixed goodie-as-described
    lp-all-labels gcn-symmetric""".split()  # noqa: SIM905
_DATASETS = """cora citeseer pubmed wikics coauthor-cs coauthor-physics ogbn-arxiv amazon-photo
    synthetic""".split()  # noqa: SIM905
_helpers: dict[str, set[str]] = {}  # by folder, the files that loaded methods import


def _checked(name: str, kind: str, taken: Container[str]) -> str:
    """Names go into file names, commands, LaTeX and spreadsheets, so they are kept plain."""
    if not re.fullmatch(r"[^\W_][\w.+-]{0,39}", name):
        raise UserError(
            f"'{name}' can't name a {kind}: use up to 40 letters, digits and . + - _, "
            "starting with a letter or digit."
        )
    if name.lower() in taken:
        raise UserError(f"'{name}' is a built-in {kind}. Give yours another name.")
    return name


def _locate(name: str, folder: Path, data: Path | None) -> Path:
    """Beside the study file or, failing that, in the data folder."""
    places = [base / os.path.expanduser(name) for base in (folder, data) if base]  # noqa: PTH111
    return next((place for place in places if place.exists()), places[0]).resolve()


def dataset_from(entry: OwnDataset, folder: Path, data: Path | None, graph: Any) -> Dataset:
    """`graph` spares reading the files."""
    from goodie.tables.graph import read_graph

    name, source = _checked(entry.name, "dataset", _DATASETS), _source(entry, folder, data)
    given = {choose("dataset setting", key, SHARED): text for key, text in entry.settings.items()}
    parsed = {key: parse(key, text) for key, text in given.items()}
    settings = {key: value for key, value in parsed.items() if value != SHARED[key].default_word}
    metric = choose_metric("dataset metric", entry.metric, STOPPING)
    split = None if entry.split else SplitRule()
    dataset = Dataset(name, name, Size(0, 0, 0), source, split, settings, metric=metric)
    if graph is None:
        if not all(file.exists() for file in source.files(data)):
            return dataset  # absent files are an error only once there is something to train
        if entry.file:
            graph = source.load(name, data)
        else:
            named = read_graph(source, expects_gaps=False)
            graph, dataset = named.graph, replace(dataset, notes=tuple(named.notes))
    if not METRICS[metric].applies("node", graph.classes):
        raise UserError(f"{name} has {graph.classes} classes, and the metric {metric} needs two.")
    size = Size(graph.nodes, graph.edges.shape[1], graph.features.shape[1])
    split = None if graph.parts.any() else split
    return replace(dataset, size=size, split=split, fingerprint=graph.fingerprint)


def _source(entry: OwnDataset, folder: Path, data: Path | None) -> Any:
    from goodie.data.arrays import Arrays
    from goodie.tables.graph import Tables

    options = entry.model_dump(exclude={"name", "file", "settings", "metric"})
    if entry.file:
        if given := [key for key, value in options.items() if value]:
            raise UserError(
                f"the dataset {entry.name} is one .npz file, so it takes no {given[0]}."
            )
        return Arrays(_locate(entry.file, folder, data))
    if absent := [key for key in ("nodes", "edges", "label") if not options[key]]:
        raise UserError(
            f"the dataset {entry.name} → {absent[0]}: it is missing. Your own dataset needs nodes, "
            "edges and label, or an .npz as its file. A built-in one is just its name."
        )
    options |= {key: _locate(options[key], folder, data) for key in ("nodes", "edges")}
    options |= {key: tuple(value) for key, value in options.items() if isinstance(value, list)}
    return Tables(**options)


def _files(file: Path) -> list[Path]:
    """A method's file, and those in its folder that it imports."""
    return with_imports([file], file.parent, lambda one: PACKAGE not in one.parents)


def _revision(file: Path) -> str:
    return digest(*(one.read_bytes() for one in _files(file)))


def _enter(folder: Path, helpers: list[Path]) -> None:
    """Let a method import the files beside it, and not another method's of the same names."""
    _helpers.setdefault(str(folder), set()).update(map(str, helpers))
    sys.path[:] = [*(entry for entry in sys.path if entry not in _helpers), str(folder)]
    foreign = set().union(*_helpers.values()) - _helpers[str(folder)]
    for name, module in list(sys.modules.items()) if foreign else ():
        if getattr(module, "__dict__", {}).get("__file__") in foreign:
            del sys.modules[name]
    sys.dont_write_bytecode = True  # cached bytecode can outlive a quick edit


@dataclass(frozen=True)
class ScriptMethod(Method):
    """A user's method. Its revision is a hash of its files."""

    @property
    def version(self) -> str:
        """The kind of its scores shapes the AUC, and `goodie.train` once ignored a weight_decay."""
        return self.revision + " shares" * (self.scores == "shares") + " decays" * self._decays

    @cached_property
    def _decays(self) -> bool:
        texts = (file.read_bytes() for file in _files(self.file))
        return "weight_decay" in self.settings and any(b"goodie" in text for text in texts)

    def load(self) -> Callable[..., Any]:
        if _revision(self.file) != self.revision:
            raise UserError(f"{self.file} changed while its job ran. Run again.")
        _enter(self.file.parent, _files(self.file)[1:])
        if (name := f"goodie_method_{self.revision}") not in sys.modules:
            sys.modules[name] = module = ModuleType(name)
            module.__file__ = str(self.file)
            try:
                exec(compile(self.file.read_bytes(), self.file, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name].fit


def entrant_from(entry: OwnMethod, folder: Path) -> Entrant:
    """A file's method, or a built-in one with other settings, under its own name or a new one."""
    if entry.file and entry.method:
        raise UserError(f"the method {entry.name} has both a file and a method. Keep one.")
    if entry.file:
        return _from_file(entry, _locate(entry.file, folder, None))
    if not (entry.method or entry.name.lower() in METHODS):
        raise UserError(
            f"the method {entry.name} → file: it is missing. Give your Python file, or name a "
            "built-in one as its method."
        )
    if given := entry.model_fields_set & {"sees_features", "scores"}:
        raise UserError(f"{min(given)} describes a file, and {entry.name} is a built-in method.")
    method = METHODS[choose("method", entry.method or entry.name, METHODS)]
    is_own_name = entry.name.lower() == method.name
    name = method.name if is_own_name else _checked(entry.name, "method", METHODS)
    known = {key for task in method.tasks for key in method.settings_for(task)}
    if not known and (entry.settings or entry.grid):
        raise UserError(f"The method {method.name} has no settings.")

    def named(given: dict[str, Any]) -> dict[str, Any]:
        return {choose(f"{method.name} setting", k, sorted(known)): v for k, v in given.items()}

    return Entrant(
        name, method, named(entry.settings), _grid(entry, entry.grid and named(entry.grid))
    )


def _grid(entry: OwnMethod, grid: dict[str, Any] | None) -> dict[str, Any] | None:
    if empty := [key for key, values in (grid or {}).items() if not values]:
        raise UserError(f"the grid of {entry.name} has no value for {empty[0]}.")
    return grid


def _from_file(entry: OwnMethod, file: Path) -> Entrant:
    name = _checked(entry.name, "method", _METHODS)
    if not file.is_file():
        raise UserError(f"The file {file} of the method {name} is missing.")
    try:
        statements = ast.parse(file.read_bytes(), str(file)).body
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{file} is not valid Python: {error}") from None
    if not any(isinstance(s, ast.FunctionDef) and s.name == "fit" for s in statements):
        raise UserError(f"{file} must define the function fit(problem, settings).")

    def named(given: dict[str, Any]) -> dict[str, Any]:
        return {k.lower() if k.lower() in _TAKES else k: value for k, value in given.items()}

    grid = _grid(entry, entry.grid and named(entry.grid))
    firsts = {key: values[0] for key, values in (grid or {}).items() if key not in _TAKES}
    settings: dict[str, Setting] = {}
    for key, text in (firsts | named(entry.settings)).items():
        # A method could have its own weight_decay before all did, and its keys spell it that way.
        kind = SHARED[key] if key in _TAKES and key != "weight_decay" else Free(0)
        settings[key] = replace(kind, default=kind.parse(key, text))
    traits: dict[str, Any] = {
        "settings": settings,
        "sees_features": entry.sees_features,
        "scores": choose("kind of scores", entry.scores, ("logits", "shares")),
        "grid": {},  # it may not train a network at all
    }
    method = ScriptMethod(
        name, name, revision=_revision(file), file=file, takes=_TAKES, tasks=BOTH_TASKS, **traits
    )
    return Entrant(name, method, grid=grid)
