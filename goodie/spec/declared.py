"""Reads declarations from a package's files without importing them, and so without torch.

A declaration decorates the function that it describes. It is read from the syntax tree if it uses
only names from `goodie.spec`, and constants that need nothing else. Otherwise its file is imported,
which costs every command the time of importing torch.
"""

from __future__ import annotations  # also spares the constants' annotations from being run

import ast
import builtins
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Self, TypeVar

from goodie.paths import PACKAGE

Function = TypeVar("Function")


@dataclass(frozen=True)
class Declaration:
    name: str
    title: str
    revision: str = field(default="1", kw_only=True)  # raise it whenever the results change
    file: Path = field(default=Path(), kw_only=True)
    function: str = field(default="fit", kw_only=True)

    def __call__(self, function: Function) -> Function:
        return function

    def beside(self, other: Self) -> Self:
        """What its name stands for, once `other` has declared it too."""
        raise ValueError(f"{other.file} and {self.file} both declare '{self.name}'.")

    def load(self) -> Callable[..., Any]:
        return getattr(_module(self.file), self.function)


Kind = TypeVar("Kind", bound=Declaration)


def declared(kind: type[Kind], folder: Path) -> dict[str, Kind]:
    found: dict[str, Kind] = {}
    for file in sorted(folder.rglob("[!._]*.py")):
        for one in _read(kind.__name__, file):
            found[one.name] = found[one.name].beside(one) if one.name in found else one
    return found


def _read(kind: str, file: Path) -> Iterator[Any]:
    scope = dict(vars(builtins))
    for node in ast.parse(file.read_bytes(), file).body:
        if not isinstance(node, ast.FunctionDef):
            _run_if_light(node, file, scope)
            continue
        for call in node.decorator_list:
            if isinstance(call, ast.Call) and ast.unparse(call.func) == kind:
                code = compile(ast.Expression(call), file, "eval")
                names = scope if _free_names(call) <= scope.keys() else vars(_module(file))
                yield replace(eval(code, names), file=file, function=node.name)


def _run_if_light(node: ast.stmt, file: Path, scope: dict[str, Any]) -> None:
    """A constant that another statement may change is forgotten, so that none is read wrong."""
    is_spec = isinstance(node, ast.ImportFrom) and (node.module or "").startswith("goodie.spec")
    is_constant = isinstance(node, ast.Assign | ast.AnnAssign)
    if is_spec or (is_constant and _free_names(node) <= scope.keys()):
        exec(compile(ast.Module([node], []), file, "exec"), scope)
    elif not isinstance(node, ast.ClassDef):
        targets = getattr(node, "targets", None) or [getattr(node, "target", node)]
        for name in (one for part in (targets if is_constant else [node]) for one in _names(part)):
            scope.pop(name.id, None)


def _names(node: ast.AST) -> list[ast.Name]:
    parts = [node.target, node.value or node.target] if isinstance(node, ast.AnnAssign) else [node]
    return [one for part in parts for one in ast.walk(part) if isinstance(one, ast.Name)]


def _free_names(node: ast.AST) -> set[str]:
    """Those that it reads, but for a lambda's arguments and a comprehension's variables."""
    bound = {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
    for loop in (part for part in ast.walk(node) if isinstance(part, ast.comprehension)):
        bound |= {name.id for name in _names(loop.target)}
    return {name.id for name in _names(node) if isinstance(name.ctx, ast.Load)} - bound


def _module(file: Path) -> ModuleType:
    return import_module(".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts))
