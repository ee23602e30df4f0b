"""How the methods fare with fewer training labels, or fewer validation labels."""

import sys
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from goodie.analysis import style
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import moments, summary, summary_note
from goodie.analysis.table import Table, best_cells
from goodie.analysis.titles import dataset_title, regime_title
from goodie.spec.budget import Budget
from goodie.spec.task import TASKS

ALL = sys.maxsize  # of a given split's labels: a link record counts its edges instead


def _name(size: int) -> int | str:
    return "all" if size == ALL else size


def _by_budget(runs: Runs, methods: list[str]) -> tuple[str, dict[str, dict[int, pd.DataFrame]]]:
    """The axis, which is the labels a class if those vary, and each panel's cells along it."""
    first = runs.where(task=runs.task).drop_duplicates("dataset").set_index("dataset")
    budgets = {name: Budget.read(split) for name, split in first["split"].items()}
    budgets = {name: budget for name, budget in budgets.items() if not budget.pooled}
    is_labels = not TASKS[runs.task].on_labels or len({b.per_class for b in budgets.values()}) > 1
    panels: dict[str, dict[int, pd.DataFrame]] = {}
    for (dataset, mask, rate), cell in runs.cells(methods).items():
        if dataset not in budgets:
            continue
        row, budget = first.loc[dataset], budgets[dataset]
        given = ALL if not TASKS[runs.task].on_labels else round(row["train_size"] / row["classes"])
        labels = budget.per_class or given
        rest = Budget(None, budget.validation) if is_labels else Budget(budget.per_class)
        title = f"{dataset_title(row['graph'])}, {regime_title(mask, rate)}\n{rest}".strip()
        panels.setdefault(title, {})[labels if is_labels else row["val_size"]] = cell
    ordered = {title: dict(sorted(cells.items())) for title, cells in panels.items()}
    return "Training labels a class" if is_labels else "Validation labels", ordered


def lines(ax: Axes, runs: Runs, methods: list[str], cells: list[tuple[int, pd.DataFrame]]) -> None:
    """Each method's mean ± its standard error, on a logarithmic axis of the cells' sizes."""
    for number, method in enumerate(methods):
        if points := [(size, cell[method]) for size, cell in cells if method in cell]:
            sizes, means, errors = np.array([(size, s.mean(), s.sem()) for size, s in points]).T
            x = sizes * 1.025 ** (number - (len(methods) - 1) / 2)  # side by side
            how = style.look(runs, method)
            how |= {"ms": 5, "elinewidth": 0.8, "lw": 2.2 if method == runs.reference else 1.2}
            ax.errorbar(x, means, np.nan_to_num(errors), label=runs.title(method), **how)
    ax.set(xscale="log", ylabel=runs.label())
    ax.xaxis.set_minor_locator(NullLocator())
    style.seeds_title(ax, (len(cell) for _, cell in cells))


def curves(runs: Runs, methods: list[str]) -> Figure:
    axis, panels = _by_budget(runs, methods)
    figure, axes = style.panels(list(panels), 2, (4.75, 3.3))
    for ax, cells in zip(axes, panels.values(), strict=True):
        last = 4 * max(cells.keys() - {ALL}, default=1)
        at = {size: min(size, last) for size in cells}
        lines(ax, runs, runs.known(methods), [(at[size], cell) for size, cell in cells.items()])
        ax.set_xticks([*at.values()], [str(_name(size)) for size in at])
        ax.set_xlabel(axis)
    return style.finish(figure, columns=4)


def table(runs: Runs, methods: list[str]) -> Table:
    (axis, panels), parts, bold, tidy = _by_budget(runs, methods), {}, {}, []
    methods = runs.known(methods)
    for title, cells in panels.items():
        scores = [[cell.get(m, pd.Series()) for cell in cells.values()] for m in methods]
        text = pd.DataFrame(
            [[summary(s, runs.digits) for s in row] for row in scores], columns=[*map(_name, cells)]
        )
        text.insert(0, axis, list(map(runs.title, methods)))
        heading = title.replace("\n", ", ")
        means = pd.DataFrame([[s.mean() for s in row] for row in scores], dtype=float)
        parts[heading], bold[heading] = text, best_cells(runs.sign * means, runs.digits, 1)
        for method, (size, cell) in product(methods, cells.items()):
            if method in cell:
                tidy.append(
                    {"place": heading, "method": method, "labels": _name(size)}
                    | moments(cell[method])
                )
    seeds = (len(cell) for cells in panels.values() for cell in cells.values())
    key = f"{runs.label()}. {summary_note(seeds)}, with the best in bold."
    return Table(pd.DataFrame(tidy), parts, [key, *runs.unranked_notes(runs.methods)], bold)
