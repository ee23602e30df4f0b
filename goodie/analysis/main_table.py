"""The one table for a paper: every method, dataset and condition of a study."""

from dataclasses import replace

import pandas as pd

from goodie.analysis import listings, marked
from goodie.analysis.across import revealing_masks
from goodie.analysis.marked import Column
from goodie.analysis.runs import Runs
from goodie.analysis.table import Table
from goodie.analysis.titles import missing_title
from goodie.spec.budget import Budget

# What may be averaged so that the table fits a page, the least loss first.
_AVERAGED = {
    ("missing_rate",): "missing rates",
    ("mask", "missing_rate"): "masks and missing rates",
}


def _budget_headings(runs: Runs) -> dict[str, tuple[str, str]]:
    """By dataset: its training labels and its validation labels, if the study sets any."""
    splits = runs.where(task=runs.task).groupby("dataset")["split"].first()
    if not any(str(listings.budget(split)) for split in splits):
        return dict.fromkeys(splits.index, ("", ""))
    return {str(name): _labels(Budget.read(split)) for name, split in splits.items()}


def _labels(budget: Budget) -> tuple[str, str]:
    training = str(Budget(budget.per_class)) or "the training set"
    rest = str(budget).removeprefix(training).strip(", ")
    return training, rest or "all to validate"


def _mean(scores: pd.DataFrame) -> pd.DataFrame:
    """By seed and method. A seed that lacks one of the conditions has no mean."""
    conditions = len(scores.index.droplevel("seed").unique())
    return (scores.groupby("seed").sum(min_count=conditions) / conditions).dropna(axis=1, how="all")


def _columns(runs: Runs, grid: pd.DataFrame, averaged: tuple[str, ...]) -> list[Column]:
    budgets, columns = _budget_headings(runs), []
    axes = [axis for axis in ("graph", "dataset", "mask", "missing_rate") if axis not in averaged]
    for values, scores in grid.groupby(axes, sort=False):
        place = dict(zip(axes, values, strict=True))
        dataset, mask, rate = place["dataset"], place.get("mask"), place.get("missing_rate")
        if not mask:  # it is averaged, or no method there sees features
            place["missing_rate"] = rate = None
        headings = (
            runs.column_title(dataset, with_budget=False),
            *budgets[dataset],
            f"{mask} mask" if mask else "",
            "" if rate is None else missing_title(rate),
            f"mean over the {_AVERAGED[averaged]}" if averaged else "",
        )
        if len((means := _mean(scores)).columns):
            columns.append(Column(place | {"metric": runs.measure(dataset)}, headings, means))
    graphs = list(grid.index.unique("graph"))
    return sorted(columns, key=lambda column: graphs.index(column.place["graph"]))


def table(runs: Runs, methods: list[str]) -> Table:
    methods = runs.known(methods)
    grid = runs.grid(methods).dropna(how="all")
    each = columns = _columns(runs, grid, ())
    for averaged in _AVERAGED:
        if not columns or marked.fits_a_page(columns, len(methods)):
            break
        if 0 < len(fewer := _columns(runs, grid, averaged)) < len(columns):
            columns = fewer
    found = marked.table(runs, methods, columns)
    if columns is each:
        return found
    note = (
        f"The {len(each)} columns don't fit a page, so each seed's scores are averaged over the "
        "conditions that their dataset was run with. A seed that lacks one of them is left out."
    )
    if "mask" not in columns[0].place and (revealing := " and ".join(revealing_masks(runs))):
        note += f" They include {revealing}, whose missing values give the class away."
    return replace(found, notes=[note, *found.notes])
