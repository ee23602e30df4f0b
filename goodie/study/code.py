"""Which code a trial runs, and whether a record's code may give other numbers than today's.

`checked.json` has a hash of each numerical file as it passed the golden tests. Those hold a
method's results to its revision, so all checked code agrees, however it was rearranged.
"""

import ast
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from goodie.files import digest
from goodie.paths import PACKAGE
from goodie.records.migrations import CHECKED
from goodie.spec.trial import Trial

CHECKED_FILE = PACKAGE / "checked.json"
_NUMERICAL = [PACKAGE / name for name in ("data", "ops", "training", "tasks", "methods", "fitting")]
_parse = cache(ast.parse)


def with_imports(files: list[Path], root: Path, wanted: Callable[[Path], bool]) -> list[Path]:
    """`files`, and the wanted files under `root` that they import, directly or not."""
    found = list(files)
    for file in found:
        with suppress(SyntaxError, ValueError):  # the trial that imports it will say so
            near = (path for path in dict.fromkeys(_named(file, root)) if path.is_file())
            found += [path for path in near if wanted(path) and path not in found]
    return found


@cache
def _imports(source: bytes) -> list[ast.Import | ast.ImportFrom]:
    nodes = ast.walk(_parse(source))
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def _named(file: Path, root: Path) -> Iterator[Path]:
    for node in _imports(file.read_bytes()):
        level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
        for alias in node.names:
            path = file.parents[level - 1] if level else root
            for part in filter(None, f"{package}.{alias.name}".split(".")):
                path /= part
                yield from (path / "__init__.py", path.with_suffix(".py"))


def _meaning(node: object) -> object:
    """Code without its comments, docstrings and layout, alike under every Python."""
    if isinstance(node, list):
        return [m for item in node if (m := _meaning(item)) is not None]
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return None
    if isinstance(node, ast.AST):
        fields = (value for _, value in ast.iter_fields(node) if value not in (None, []))
        return [type(node).__name__, *map(_meaning, fields)]
    return repr(node)


@cache
def file_hash(file: Path) -> str:
    return digest(_meaning(_parse(file.read_bytes())))


def numerical_files(*entries: Path) -> dict[str, str]:
    """A hash of each file that runs when the protocol calls `entries`."""
    start = [PACKAGE / "fitting" / "trial.py", PACKAGE / "fitting" / "call.py", *entries]
    files = with_imports(start, PACKAGE.parent, lambda f: any(map(f.is_relative_to, _NUMERICAL)))
    return {file.relative_to(PACKAGE).as_posix(): file_hash(file) for file in sorted(files)}


def entries(trial: Trial) -> tuple[Path, ...]:
    method, baselines = trial.method, PACKAGE / "methods" / "baselines"
    files = [method.file if PACKAGE in method.file.parents else baselines / "gcn.py"]
    files += [baselines / "skipgram.py"] if method.embedding else []
    files += [PACKAGE / "fitting" / "pooled.py"] if trial.dataset.budget.pooled else []
    return (*files, trial.mask.file) if trial.mask else tuple(files)


@cache
def _state(*entries: Path) -> tuple[str, bool]:
    hashes = numerical_files(*entries)
    return digest(hashes), hashes.items() <= json.loads(CHECKED_FILE.read_bytes()).items()


def source(trial: Trial) -> str:
    """For its record: the word `checked`, or else a hash of the code."""
    hashed, is_checked = _state(*entries(trial))
    return "checked" if is_checked else hashed


def may_differ(trial: Trial, recorded: str) -> bool:
    hashed, is_checked = _state(*entries(trial))
    return recorded != hashed and not (is_checked and recorded in CHECKED)
