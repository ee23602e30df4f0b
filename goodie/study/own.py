"""A study's own datasets and methods, checked before any job starts."""

import ast
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from goodie.data.datasets import DATASETS
from goodie.errors import UserError, choose
from goodie.files import digest
from goodie.methods import METHODS
from goodie.paths import PACKAGE
from goodie.spec.dataset import Dataset, Size, SplitRule
from goodie.spec.method import Method
from goodie.spec.settings import NETWORK, SHARED, Free, Setting, parse
from goodie.study.code import with_imports
from goodie.study.file import OwnDataset, OwnMethod

_TAKES = (*NETWORK, "alpha")
_helpers: dict[str, set[str]] = {}  # by folder, the files that loaded methods import


def _checked(name: str, kind: str, taken: dict[str, Any]) -> str:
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
    """`graph` spares reading the tables."""
    from goodie.tables.graph import Tables, read_graph

    name = _checked(entry.name, "dataset", DATASETS)
    nodes, edges = (_locate(file, folder, data) for file in (entry.nodes, entry.edges))
    options = entry.model_dump(exclude={"name", "nodes", "edges", "settings"})
    options |= {key: tuple(value) for key, value in options.items() if isinstance(value, list)}
    tables = Tables(nodes, edges, **options)
    given = {choose("dataset setting", key, SHARED): text for key, text in entry.settings.items()}
    parsed = {key: parse(key, text) for key, text in given.items()}
    settings = {key: value for key, value in parsed.items() if value != SHARED[key].default_word}
    split = None if entry.split else SplitRule()
    dataset = Dataset(name, name, Size(0, 0, 0), tables, split, settings)
    if graph is None:
        if not (nodes.exists() and edges.exists()):
            return dataset  # absent files are an error only once there is something to train
        named = read_graph(tables, expects_gaps=False)
        graph, dataset = named.graph, replace(dataset, notes=tuple(named.notes))
    size = Size(graph.nodes, graph.edges.shape[1], graph.features.shape[1])
    return replace(dataset, size=size, fingerprint=graph.fingerprint)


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


def method_from(entry: OwnMethod, folder: Path) -> Method:
    name, file = _checked(entry.name, "method", METHODS), _locate(entry.file, folder, None)
    if not file.is_file():
        raise UserError(f"The file {file} of the method {name} is missing.")
    try:
        statements = ast.parse(file.read_bytes(), str(file)).body
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{file} is not valid Python: {error}") from None
    if not any(isinstance(s, ast.FunctionDef) and s.name == "fit" for s in statements):
        raise UserError(f"{file} must define the function fit(problem, settings).")
    settings: dict[str, Setting] = {}
    for key, text in entry.settings.items():
        key, kind = (key.lower(), SHARED[key.lower()]) if key.lower() in _TAKES else (key, Free(0))
        settings[key] = replace(kind, default=kind.parse(key, text))
    traits: dict[str, Any] = {"settings": settings, "sees_features": entry.sees_features}
    return ScriptMethod(name, name, revision=_revision(file), file=file, takes=_TAKES, **traits)
