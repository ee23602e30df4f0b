"""The parts of a reproduction's records that are drawn apart from the paper.

Any other study's records are left as they are.
"""

from dataclasses import replace

from goodie.analysis.ranking import contenders
from goodie.analysis.runs import Runs
from goodie.paper import grid

KEPT = ("goodie", "fp", "lp", "gcn")


def benchmark(runs: Runs) -> Runs:
    """The rivals and four of the paper's methods, where all that see features were run."""
    if not grid.is_reproduction(runs):
        return runs
    left_out = set(grid.METHODS).difference(KEPT, [runs.reference])
    methods = [method for method in contenders(runs) if method not in left_out]
    rows = runs.where(task=runs.task, variant="", method=methods)
    sighted = rows["method"].where(rows["mask"] != "")
    present = sighted.groupby([rows["mask"], rows["missing_rate"]]).transform("nunique")
    rows = rows[sighted.isna() | (present == sighted.nunique())]
    return replace(runs, everything=rows, about=replace(runs.about, methods=methods))


def appendix(runs: Runs, name: str) -> Runs:
    part = runs.part(name)
    return part if grid.is_reproduction(runs) and len(part.frame) else runs
