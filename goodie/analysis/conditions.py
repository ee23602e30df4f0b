"""How the methods fare under each kind of gap and each label budget, and what searches picked."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from goodie.analysis import style
from goodie.analysis.runs import NOT_MEASURED, Runs, dataset_title, regime_title
from goodie.analysis.statistics import moments, paired, seed_count, summary
from goodie.analysis.table import Table, best_cells
from goodie.spec.budget import Budget
from goodie.spec.listing import SEARCH
from goodie.spec.settings import TASKS
from goodie.spec.trial import parse_variant, spell_variant

_PLACE = ["dataset", "mask", "missing_rate"]
DARKEST = 15  # times the margin for a tie


def _cells(runs: Runs, methods: list[str]) -> dict[tuple[str, str, float], pd.DataFrame]:
    """By seed and method, on the seeds that all the methods of a cell have."""
    grid = runs.grid(methods).groupby(_PLACE, sort=False)
    cells = {place: cell.dropna(axis=1, how="all").dropna() for place, cell in grid}
    return {place: cell for place, cell in cells.items() if cell.size}


def _means(runs: Runs, methods: list[str]) -> dict[str, pd.DataFrame]:
    """For each dataset, by method and by mask and rate."""
    found: dict[str, dict[tuple[str, float], pd.Series]] = {}
    for (dataset, mask, rate), cell in _cells(runs, methods).items():
        found.setdefault(dataset, {})[mask, rate] = cell.mean()
    return {name: pd.DataFrame(means).reindex(runs.known(methods)) for name, means in found.items()}


def by_mask(runs: Runs, methods: list[str]) -> Figure:
    found = _means(runs, methods)
    width = max((means.shape[1] for means in found.values()), default=1)
    size = (1.6 + 0.36 * width, 0.75 + 0.19 * len(methods))
    figure, axes = style.panels(
        list(map(runs.column_title, found)), 1 + (width <= 16), size, sharey=True
    )
    limits = {"vmin": 0, "vmax": DARKEST * runs.tie_within or None}
    for ax, means in zip(axes, found.values(), strict=True):
        behind = (runs.sign * means).max() - runs.sign * means
        sns.heatmap(behind.to_numpy(), ax=ax, cmap="YlOrBr", cbar=False, linewidths=0.5, **limits)
        dark = 0.62 * ax.collections[0].get_clim()[1]
        for (row, column), mean in np.ndenumerate(means):
            gap, text = behind.iloc[row, column], f"{mean:.{2 * (runs.sign < 0)}f}"
            how: dict[str, Any] = {
                "c": "white" if gap > dark else "black",
                "weight": "bold" if gap == 0 else None,
            }
            ax.text(
                column + 0.5,
                row + 0.55,
                text.replace("nan", "–"),
                ha="center",
                va="center",
                size=8,
                **how,
            )
        ax.set_yticks(np.arange(len(means)) + 0.5, map(runs.title, means.index), rotation=0)
        rates = (style.percent(rate) for _, rate in means.columns)
        ax.set_xticks(np.arange(means.shape[1]) + 0.5, rates, rotation=0, size=7.5)
        masks = pd.Series(np.arange(means.shape[1]), means.columns).groupby(level=0, sort=False)
        names = ax.secondary_xaxis(0)
        names.set_xticks(masks.mean() + 0.5, list(masks.groups), size=7)
        names.tick_params(length=0, pad=16)
        names.spines[:].set_visible(False)
        ax.vlines(masks.min()[1:], 0, len(means), color="white", linewidth=3)
        ax.tick_params(pad=0)
        ax.grid(False)
    if axes:
        label = f"{runs.label()}: behind the column's best"
        figure.colorbar(
            axes[0].collections[0],
            ax=axes,
            location="top",
            shrink=0.4,
            aspect=40,
            extend="max",
            label=label,
        )
        counts = seed_count(map(len, _cells(runs, methods).values()))
        style.footer(figure, f"Columns give the mask and the percent missing. Means over {counts}.")
    return style.finish(figure)


def _winner(runs: Runs, cell: pd.DataFrame) -> str:
    """The best mean, and its lead over the reference if that is another method."""
    means = (runs.sign * cell.mean()).round(9)
    first, reference = str(means.idxmax()), runs.reference
    if reference not in cell or means[reference] == means[first]:
        return runs.title(reference if reference in cell else first)
    gap = paired(cell[first], cell[reference])
    assert gap
    is_clear = gap.judged(runs.tie_within, runs.sign) == "better"
    return f"{runs.title(first)} {gap.mean:+.{runs.digits - 1}f}" + "*" * is_clear


def by_mask_table(runs: Runs, methods: list[str]) -> Table:
    cells, parts, bold = _cells(runs, methods), {}, {}
    tidy = [
        dict(zip(_PLACE, place, strict=True)) | {"method": method} | moments(scores)
        for place, cell in cells.items()
        for method, scores in cell.items()
    ]
    winners: dict[tuple[str, str], dict[str, str]] = {}
    for (dataset, mask, rate), cell in cells.items():
        winners.setdefault((mask, f"{rate:g}"), {})[dataset_title(dataset)] = _winner(runs, cell)
    if winners:
        grid = pd.DataFrame(winners).T.fillna(NOT_MEASURED)
        parts["The best method"] = grid.reset_index(names=["Mask", "Missing rate"])
    for dataset, means in _means(runs, methods).items():
        text = means.T.map(lambda mean: f"{mean:.{runs.digits - 1}f}".replace("nan", NOT_MEASURED))
        text = text.rename(columns=runs.title).rename(index="{:g}".format, level=1)
        heading = runs.column_title(dataset)
        parts[heading] = text.reset_index(names=["Mask", "Missing rate"])
        bold[heading] = best_cells(runs.sign * means.T, runs.digits - 1, 2, in_rows=True)
    key = (
        f"{runs.label()}, as means over seeds. A number beside the best method is its lead over "
        f"{runs.title(runs.reference)}, with * where the 95% t interval excludes 0. The stars "
        "aren't corrected for the number of cells, or for picking the best."
    )
    return Table(pd.DataFrame(tidy), parts, [key], bold)


def _by_budget(runs: Runs, methods: list[str]) -> tuple[str, dict[str, dict[int, pd.DataFrame]]]:
    """The axis, which is the labels a class if those vary, and each panel's cells along it."""
    first = runs.where(task=runs.task).drop_duplicates("dataset").set_index("dataset")
    budgets = first["split"].map(Budget.read)
    is_labels = len({budget.per_class for budget in budgets}) > 1
    panels: dict[str, dict[int, pd.DataFrame]] = {}
    for (dataset, mask, rate), cell in _cells(runs, methods).items():
        row, budget = first.loc[dataset], budgets[dataset]
        labels = budget.per_class or round(row["train_size"] / row["classes"])
        rest = Budget(None, budget.validation) if is_labels else Budget(budget.per_class)
        title = f"{dataset_title(row['graph'])}, {regime_title(mask, rate)}\n{rest}".strip()
        panels.setdefault(title, {})[labels if is_labels else row["val_size"]] = cell
    ordered = {title: dict(sorted(cells.items())) for title, cells in panels.items()}
    return "Training labels a class" if is_labels else "Validation labels", ordered


def label_budget(runs: Runs, methods: list[str]) -> Figure:
    axis, panels = _by_budget(runs, methods)
    figure, axes = style.panels(list(panels), 2, (4.75, 3.3))
    for ax, cells in zip(axes, panels.values(), strict=True):
        for number, method in enumerate(runs.known(methods)):
            if points := {x: cell[method] for x, cell in cells.items() if method in cell}:
                x = np.array([*points]) * 1.025 ** (number - (len(methods) - 1) / 2)  # side by side
                means, errors = zip(*((s.mean(), s.sem()) for s in points.values()), strict=True)
                how = style.look(runs, method)
                how |= {"ms": 5, "elinewidth": 0.8, "lw": 2.2 if method == runs.reference else 1.2}
                ax.errorbar(x, means, np.nan_to_num(errors), label=runs.title(method), **how)
        ax.set(xscale="log", xlabel=axis, ylabel=runs.label())
        ax.set_xticks([*cells], map(str, cells))
        ax.xaxis.set_minor_locator(NullLocator())
        style.seeds_title(ax, map(len, cells.values()))
    return style.finish(figure, columns=4)


def label_budget_table(runs: Runs, methods: list[str]) -> Table:
    (axis, panels), parts, bold, tidy = _by_budget(runs, methods), {}, {}, []
    methods = runs.known(methods)
    for title, cells in panels.items():
        scores = [[cell.get(m, pd.Series()) for cell in cells.values()] for m in methods]
        text = pd.DataFrame(
            [[summary(s, runs.digits) for s in row] for row in scores], columns=[*cells]
        )
        text.insert(0, axis, list(map(runs.title, methods)))
        heading = title.replace("\n", ", ")
        means = pd.DataFrame([[s.mean() for s in row] for row in scores], dtype=float)
        parts[heading], bold[heading] = text, best_cells(runs.sign * means, runs.digits, 1)
        for method, (size, cell) in product(methods, cells.items()):
            if method in cell:
                tidy.append(
                    {"place": heading, "method": method, "labels": size} | moments(cell[method])
                )
    key = f"{runs.label()}: mean ± standard deviation over seeds, with the best mean in bold."
    return Table(pd.DataFrame(tidy), parts, [key], bold)


def searches(runs: Runs) -> Table:
    """Every candidate's mean on validation, and each search's pick."""
    tidy, picks = [], []
    found = dict(iter(runs.part(SEARCH).frame.groupby(["task", "dataset", "method"])))
    datasets = dict.fromkeys([*runs.datasets, *(dataset for _, dataset, _ in found)])
    for task, dataset, method in product(TASKS, datasets, runs.methods):
        if (rows := found.get((task, dataset, method))) is None:
            continue
        tried = dict(iter(rows.groupby("variant", sort=False)["val_score"]))
        used = runs.where(task=task, dataset=dataset, method=method, variant="")["settings"][:1]
        keys = parse_variant(next(iter(tried)))
        picked = next((spell_variant({key: one.get(key) for key in keys}) for one in used), "")
        place = {"task": task, "dataset": dataset, "method": method}
        for variant, scores in tried.items():
            row = {"candidate": variant, "validation": scores.mean(), "trials": len(scores)}
            tidy.append(place | row | {"picked": variant == picked})
        means = [scores.mean() for scores in tried.values()]
        picks.append(
            {
                "Dataset": dataset_title(dataset) + ", links" * (task == "link"),
                "Method": runs.title(method),
                "Candidates": len(tried),
                "Picked": picked.replace(",", ", ") or "not yet",
                "Validation, worst to best": f"{min(means):.1f} to {max(means):.1f}",
            }
        )
    untuned = [m for m in runs.methods if m not in {row["method"] for row in tidy}]
    notes = [f"No search, as there is no grid: {', '.join(map(runs.title, untuned))}."]
    return Table(
        pd.DataFrame(tidy), {"": pd.DataFrame(picks)} if picks else {}, notes * bool(untuned)
    )
