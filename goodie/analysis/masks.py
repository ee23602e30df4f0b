"""How the methods fare under each mask."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from goodie.analysis import style
from goodie.analysis.paired import Compared, against_reference, corrected_test, count_tests
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import moments, seed_count
from goodie.analysis.table import Table, best_cells
from goodie.analysis.titles import NOT_MEASURED, dataset_title, percent

_PLACE = ["dataset", "mask", "missing_rate"]
Place = tuple[str, str, float]
DARKEST = 15  # times the margin for a tie


def _means(runs: Runs, methods: list[str]) -> dict[str, pd.DataFrame]:
    """For each dataset, by method and by mask and rate."""
    found: dict[str, dict[tuple[str, float], pd.Series]] = {}
    for (dataset, mask, rate), cell in runs.cells(methods).items():
        found.setdefault(dataset, {})[mask, rate] = cell.mean()
    return {name: pd.DataFrame(means).reindex(runs.known(methods)) for name, means in found.items()}


def heat_maps(runs: Runs, methods: list[str]) -> Figure:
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
            difference, text = behind.iloc[row, column], f"{mean:.{2 * (runs.sign < 0)}f}"
            how: dict[str, Any] = {
                "c": "white" if difference > dark else "black",
                "weight": "bold" if difference == 0 else None,
            }
            ax.text(
                column + 0.5,
                row + 0.55,
                text.replace("nan", "–"),
                ha="center",
                va="center",
                size=8,
                in_layout=False,  # measuring each one would double the time to draw
                **how,
            )
        ax.set_yticks(np.arange(len(means)) + 0.5, map(runs.title, means.index), rotation=0)
        rates = (percent(rate) for _, rate in means.columns)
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
        counts = seed_count(map(len, runs.cells(methods).values()))
        style.footer(figure, f"Columns give the mask and the percent missing. Means over {counts}.")
    return style.finish(figure)


def _winner(runs: Runs, cell: pd.DataFrame, compared: Mapping[str, Compared]) -> str:
    """The best mean. It is compared with the reference or, if it is that, with the second."""
    means = (runs.sign * cell.mean()).round(9)
    first, *rest = sorted(cell, key=lambda method: (-means[method], method != runs.reference))
    other, side = (rest[0], -1) if first == runs.reference and rest else (first, 1)
    if not (one := compared.get(other)):
        return runs.title(first)
    lead = f"{side * one.difference.mean:+z.{runs.digits - 1}f}"
    return f"{runs.title(first)} {lead}" + ("*" if one.is_significant else "")


def _winners(runs: Runs, cells: Mapping[Place, pd.DataFrame]) -> tuple[dict[Place, str], int]:
    """And the number of tests. Any method could have come first, so each counts."""
    compared = against_reference(runs, cells)
    best = {place: _winner(runs, cell, compared[place]) for place, cell in cells.items()}
    return best, count_tests(compared)


def table(runs: Runs, methods: list[str]) -> Table:
    cells, parts, bold = runs.cells(methods), {}, {}
    tidy = [
        dict(zip(_PLACE, place, strict=True)) | {"method": method} | moments(scores)
        for place, cell in cells.items()
        for method, scores in cell.items()
    ]
    winners: dict[tuple[str, str], dict[str, str]] = {}
    best, tests = _winners(runs, cells)
    for dataset, mask, rate in cells:
        winners.setdefault((mask, f"{rate:g}"), {})[dataset_title(dataset)] = best[
            dataset, mask, rate
        ]
    if winners:
        grid = pd.DataFrame(winners).T.fillna(NOT_MEASURED)
        parts["The best method"] = grid.reset_index(names=["Mask", "Missing rate"])
    for dataset, means in _means(runs, methods).items():
        text = means.T.map(lambda mean: f"{mean:.{runs.digits - 1}f}".replace("nan", NOT_MEASURED))
        text = text.rename(columns=runs.title).rename(index="{:g}".format, level=1)
        heading = runs.column_title(dataset)
        parts[heading] = text.reset_index(names=["Mask", "Missing rate"])
        bold[heading] = best_cells(runs.sign * means.T, runs.digits - 1, 2, in_rows=True)
    reference = runs.title(runs.reference)
    test = corrected_test(f"every method against {reference} in every cell ({tests} in all)")
    key = (
        f"{runs.label()}, as means over seeds. A number beside the best method is its lead over "
        f"{reference}, or {reference}'s over the second. It has a * if it passes {test}."
    )
    return Table(pd.DataFrame(tidy), parts, [key], bold)
