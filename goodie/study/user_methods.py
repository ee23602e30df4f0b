"""A user's methods, and built-in ones that a study renames, checked before any job starts."""

import ast
from dataclasses import replace
from pathlib import Path
from typing import Any

from goodie.errors import UserError, choose
from goodie.methods import METHODS
from goodie.spec.method import BOTH_TASKS
from goodie.spec.settings import NETWORK, SHARED, Free, Setting
from goodie.study.expansion import MethodEntry
from goodie.study.file import UserMethod
from goodie.study.script import ScriptMethod, revision_of
from goodie.study.user_names import checked_name, locate

_TAKES = (*NETWORK, "alpha")


def entry_from(entry: UserMethod, folder: Path) -> MethodEntry:
    """A file's method, or a built-in one with other settings, under its own name or a new one."""
    if entry.file and entry.method:
        raise UserError(f"the method {entry.name} has both a file and a method. Keep one.")
    if entry.file:
        return _from_file(entry, locate(entry.file, folder, None))
    if not (entry.method or entry.name.lower() in METHODS):
        raise UserError(
            f"the method {entry.name} → file: it is missing. Give your Python file, or name a "
            "built-in one as its method."
        )
    if given := entry.model_fields_set & {"sees_features", "scores"}:
        raise UserError(f"{min(given)} describes a file, and {entry.name} is a built-in method.")
    method = METHODS[choose("method", entry.method or entry.name, METHODS)]
    name = method.name if entry.name.lower() == method.name else checked_name(entry.name, "method")
    if name != method.name and name.lower() in METHODS:  # its row would bear that one's title
        raise UserError(f"'{name}' is another built-in method. Give yours a new name.")
    known = {key for task in method.tasks for key in method.settings_for(task)}
    if not known and (entry.settings or entry.grid):
        raise UserError(f"The method {method.name} has no settings.")

    def named(given: dict[str, Any]) -> dict[str, Any]:
        return {choose(f"{method.name} setting", k, sorted(known)): v for k, v in given.items()}

    return MethodEntry(
        name, method, named(entry.settings), _grid(entry, entry.grid and named(entry.grid))
    )


def _grid(entry: UserMethod, grid: dict[str, Any] | None) -> dict[str, Any] | None:
    if empty := [key for key, values in (grid or {}).items() if not values]:
        raise UserError(f"the grid of {entry.name} has no value for {empty[0]}.")
    return grid


def _from_file(entry: UserMethod, file: Path) -> MethodEntry:
    name = checked_name(entry.name, "method")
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
        name, name, revision=revision_of(file), file=file, takes=_TAKES, tasks=BOTH_TASKS, **traits
    )
    return MethodEntry(name, method, grid=grid)
