"""Declarations are read from the syntax tree where that gives what an import would."""

import runpy
from types import SimpleNamespace

import pytest

from goodie.spec import declared
from goodie.spec.method import Method

FILE = """
import math
from goodie.spec.method import Method
{}

@Method("mine", "Mine", grid=GRID)
def fit(problem, settings): ...
"""


@pytest.mark.parametrize(
    ("constants", "is_imported"),
    [
        ("GRID = {'k': [2**n for n in range(1, 3)]}", False),
        ("KS = (2, 4)\nGRID: dict[str, Other] = {name: list(KS) for name in 'k'}", False),
        ("GRID = {'k': list(a * b for a, b in ((1, 2), (2, 2)))}\nX = math.log(len(GRID))", False),
        ("GRID = {'k': [2, math.isqrt(16)]}", True),
        ("def ks(): return [2, 4]\nGRID = {'k': ks()}", True),
        ("GRID = {'k': [2]}\nGRID['k'] += [4]", True),
        ("GRID = {'k': []}\nfor k in (2, 4): GRID['k'].append(k)", True),
        ("GRID = {}\nGRID['k'] = [2, math.isqrt(16)]", True),
    ],
)
def test_a_constant_may_be_any_python(constants, is_imported, tmp_path, monkeypatch):
    imported = []

    def module(file):
        imported.append(file)
        return SimpleNamespace(**runpy.run_path(file))

    monkeypatch.setattr(declared, "_module", module)
    (tmp_path / "mine.py").write_text(FILE.format(constants))
    assert declared.declared(Method, tmp_path)["mine"].grid == {"k": [2, 4]}
    assert bool(imported) == is_imported
