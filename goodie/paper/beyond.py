"""The parts of a reproduction's records that are drawn apart from the paper.

Any other study's records are left as they are.
"""

from dataclasses import replace

import pandas as pd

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
    # An unranked control that was run at one rate would confine the others to it.
    rates = rows.groupby("method")["missing_rate"].nunique()
    methods = [m for m in methods if not (runs.unranked(m) and rates.get(m) == 1 < rates.max())]
    rows = rows[rows["method"].isin(methods)]
    sighted = rows["method"].where(rows["mask"] != "")
    present = sighted.groupby([rows["mask"], rows["missing_rate"]]).transform("nunique")
    rows = rows[sighted.isna() | (present == sighted.nunique())]
    return replace(runs, everything=rows, about=replace(runs.about, methods=methods))


def headline(runs: Runs) -> Runs:
    """The mask and rate of the paper's headline table, if they were run."""
    rated = runs.where(task=runs.task, variant="", mask="uniform", missing_rate=grid.HEADLINE_RATE)
    if rated.empty or not grid.is_reproduction(runs):
        return runs
    blind = runs.where(task=runs.task, variant="", mask="", dataset=list(rated["dataset"].unique()))
    rows = pd.concat([rated, blind]).sort_index()
    left_out = set(runs.frame["method"]) - set(rows["method"])
    methods = [method for method in runs.methods if method not in left_out]
    return replace(runs, everything=rows, about=replace(runs.about, methods=methods))
