"""A study's own datasets and methods, checked before any job starts."""

import ast
import os
import re
from pathlib import Path
from typing import Any

from goodie.data.catalog import DATASETS, Dataset, Size, Tables
from goodie.errors import UserError, choose
from goodie.methods import settings as known
from goodie.methods.registry import METHODS, OWN_TAKES, Method, own_method
from goodie.study.schema import OwnDataset, OwnMethod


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


def dataset_from(entry: OwnDataset, folder: Path, data: Path | None) -> Dataset:
    name = _checked(entry.name, "dataset", DATASETS)
    nodes, edges = (_locate(file, folder, data) for file in (entry.nodes, entry.edges))
    tables = Tables(nodes, edges, entry.label, entry.id, entry.split, tuple(entry.ignore))
    size = Size(0, 0, 0)  # absent files are an error only once there is something to train
    notes: list[str] = []
    if nodes.exists() and edges.exists():
        from goodie.data.own import read_graph

        own = read_graph(tables)
        graph, notes = own.graph, own.notes
        size = Size(graph.nodes, graph.edges.shape[1], graph.features.shape[1])
    keys = (choose("dataset setting", key, known.DATASET_KEYS) for key in entry.settings)
    settings = {k: known.parse(k, v) for k, v in zip(keys, entry.settings.values(), strict=True)}
    if settings.get("contrast") == "pseudocon":
        del settings["contrast"]
    return Dataset(name, name, size, tables, settings=settings, notes=tuple(notes))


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
    settings = {}
    for key, value in entry.settings.items():
        if key.lower() in OWN_TAKES:
            settings[key.lower()] = known.parse(key.lower(), value)
        else:
            settings[key] = known.parse_free(value)
    return own_method(name, file, settings, sees_features=entry.sees_features)
