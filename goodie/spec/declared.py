"""Reads declarations from a package's files without importing them, and so without torch.

A declaration decorates the function that it describes. It may use the names that its file imports
from `goodie.spec`, and the file's constants that need nothing else.
"""

from __future__ import annotations  # also spares the constants' annotations from being run

import ast
import builtins
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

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

    def load(self) -> Callable[..., Any]:
        module = ".".join(self.file.relative_to(PACKAGE.parent).with_suffix("").parts)
        return getattr(import_module(module), self.function)


Kind = TypeVar("Kind", bound=Declaration)


def declared(kind: type[Kind], folder: Path) -> dict[str, Kind]:
    found: dict[str, Kind] = {}
    for file in sorted(folder.glob("[!._]*.py")):
        for one in _read(kind.__name__, file):
            if found.setdefault(one.name, one) is not one:
                raise ValueError(f"{file} and {found[one.name].file} both declare '{one.name}'.")
    return found


def _read(kind: str, file: Path) -> Iterator[Any]:
    scope = dict(vars(builtins))
    for node in ast.parse(file.read_bytes(), file).body:
        if _is_light(node, scope):
            exec(compile(ast.Module([node], []), file, "exec"), scope)
        elif isinstance(node, ast.FunctionDef):
            for call in node.decorator_list:
                if isinstance(call, ast.Call) and ast.unparse(call.func) == kind:
                    declaration = eval(compile(ast.Expression(call), file, "eval"), scope)
                    yield replace(declaration, file=file, function=node.name)


def _is_light(node: ast.stmt, scope: dict[str, Any]) -> bool:
    if isinstance(node, ast.ImportFrom):
        return (node.module or "").startswith("goodie.spec")
    if not isinstance(node, ast.Assign | ast.AnnAssign) or not node.value:
        return False
    parts = list(ast.walk(node.value))
    known = {*scope, *(part.arg for part in parts if isinstance(part, ast.arg))}
    return all(part.id in known for part in parts if isinstance(part, ast.Name))
