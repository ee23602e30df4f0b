"""A user's method: a Python file, and the files beside it that it imports."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from goodie.errors import UserError
from goodie.files import digest
from goodie.paths import PACKAGE
from goodie.spec.method import Method
from goodie.study.code import with_imports

# What a version may have after the revision: see `ScriptMethod.version`.
MARKS = ("", " shares", " decays", " shares decays")


def files_of(file: Path) -> list[Path]:
    return with_imports([file], file.parent, lambda one: PACKAGE not in one.parents)


def revision_of(file: Path) -> str:
    return digest(*(one.read_bytes() for one in files_of(file)))


def load_script(file: Path, revision: str) -> Callable[..., Any]:
    """Its function `fit`. This runs the user's code, so only `isolation`'s processes call it."""
    if revision_of(file) != revision:
        raise UserError(f"{file} changed while its job ran. Run again.")
    sys.path.append(str(file.parent))
    sys.dont_write_bytecode = True  # cached bytecode can outlive a quick edit
    sys.modules["goodie_method"] = module = ModuleType("goodie_method")
    module.__file__ = str(file)
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module.fit


@dataclass(frozen=True)
class ScriptMethod(Method):
    """Its revision is a hash of its files."""

    @property
    def version(self) -> str:
        """The kind of its scores shapes the AUC, and `goodie.train` once ignored a weight_decay."""
        marks = {" shares": self.scores == "shares", " decays": "weight_decay" in self.settings}
        return self.revision + "".join(mark for mark, applies in marks.items() if applies)
