"""What the figures share: a look for each method, the rate axis, and grids of panels."""

import math
from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from goodie.analysis.runs import NOT_MEASURED, Runs, dataset_title
from goodie.methods import METHODS
from goodie.spec.colours import PALETTE

MARKERS = "os^Dv<>PXph*"
# The observed rate: 0 apart, then decades up to 0.1, then linear.
_RATE_KNOTS = ([0, 1e-6, 1e-4, 1e-3, 1e-2, 0.1, 1], [0, 0.5, 1.1, 2.3, 3.3, 4.2, 7])


def look(runs: Runs, method: str) -> dict[str, Any]:
    declared = {name: one.look for name, one in METHODS.items() if one.look}
    if method in declared:
        return dict(zip(("color", "marker"), declared[method], strict=True))
    number = sorted({*runs.methods, method} - set(declared)).index(method)
    return {"color": ("#AA00CC", "#117733", "#661100")[number % 3], "marker": "*d8H"[number % 4]}


def nth_look(number: int) -> dict[str, Any]:
    return {"color": PALETTE[number % len(PALETTE)], "marker": MARKERS[number % 11]}


def panels(
    titles: list[str], columns: int, size: tuple[float, float] = (3.9, 3.0), **shared: Any
) -> tuple[Figure, list[Axes]]:
    rc = {"grid.color": "#ebebeb", "axes.edgecolor": "#bbbbbb", "text.parse_math": False}
    sns.set_theme("paper", "whitegrid", font="DejaVu Sans", rc=rc | {"pdf.fonttype": 42})
    columns = max(1, min(columns, len(titles)))
    rows = max(1, math.ceil(len(titles) / columns))
    figure = Figure((max(6.5, size[0] * columns), size[1] * rows + 0.8), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[len(titles) :]:
        spare.remove()
    for ax, title in zip(axes, titles, strict=False):
        ax.set_title(title)
    return figure, axes[: len(titles)]


def mask_panels(
    datasets: list[str], masks: list[str], *layout: Any
) -> tuple[Figure, dict[tuple[str, str], Axes]]:
    places = list(product(datasets, masks))
    figure, axes = panels([f"{dataset_title(d)}, {mask} mask" for d, mask in places], *layout)
    return figure, dict(zip(places, axes, strict=True))


def not_measured(ax: Axes) -> None:
    ax.text(0.5, 0.5, NOT_MEASURED, transform=ax.transAxes, ha="center", va="center", c="#666666")
    ax.grid(False)
    ax.tick_params(labelbottom=False, labelleft=False)
    ax.set(xlabel="", ylabel="", facecolor="#f7f7f7")


def rate_position(missing_rates: Iterable[float]) -> np.ndarray:
    observed = 1 - np.array(list(missing_rates), dtype=float)
    knots, places = _RATE_KNOTS
    decades = np.interp(np.log(np.maximum(observed, 1e-9)), np.log(knots[1:6]), places[1:6])
    return np.where((observed > 0) & (observed < 0.1), decades, np.interp(observed, knots, places))


def rate_axis(ax: Axes, ylabel: str = "Test accuracy (%)") -> None:
    ticks = [0, 0.0001, 0.001, 0.01, 0.1, 0.5, 1]
    ax.set_xticks(rate_position(1 - tick for tick in ticks), [f"{tick:g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set(xlim=(-0.25, 7.25), xlabel="Observed rate (logarithmic below 0.1)", ylabel=ylabel)


def curve(ax: Axes, by_rate: dict[float, pd.Series], label: str, **how: Any) -> None:
    """The mean over seeds, in a band of one standard deviation."""
    if known := {rate: values for rate, values in by_rate.items() if len(values)}:
        x = rate_position(known)
        mean, spread = np.array([(v.mean(), v.std(ddof=0)) for v in known.values()]).T
        how = {"markersize": 4, "linewidth": 1.1, **how}
        ax.plot(x, mean, label=label, **how)
        if len(known) > 1:
            ax.fill_between(x, mean - spread, mean + spread, color=how["color"], alpha=0.1, lw=0)
        else:
            ax.errorbar(x, mean, spread, color=how["color"], linewidth=0.8)


def finish(figure: Figure, expected: Iterable[str] = (), columns: int = 5, **how: Any) -> Figure:
    """Mark the empty panels, and add one legend, which also names the lines that are absent."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if not ax.has_data():
            not_measured(ax)
    order = list(dict.fromkeys([*expected, *entries]))
    if present := [label for label in order if label in entries]:
        absent = [label for label in order if label not in entries]
        lines = [", ".join(absent[start : start + 5]) for start in range(0, len(absent), 5)]
        title = f"{NOT_MEASURED.capitalize()}: " + ",\n".join(lines) if absent else None
        handles = [entries[label] for label in present]
        how |= {"loc": "outside lower center", "frameon": False}
        figure.legend(handles, present, ncols=columns, title=title, **how)
    return figure
