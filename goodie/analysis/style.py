"""What the figures share: a look for each method, the rate axis, and grids of panels."""

import math
import textwrap
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter, NullLocator

from goodie.analysis.pointing import ANY_RATE, Trace
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import deviation, plus_minus, seed_count
from goodie.analysis.titles import NOT_MEASURED, dataset_title, percent
from goodie.methods import METHODS
from goodie.spec.colours import GREEN, INDIGO, OLIVE, PALETTE, PINK, SKY, WINE

WIDTH = 9.5  # inches, at which 10-point text still reads in a README
MARKERS = "os^Dv<>PXph"
FAINT = "#555555"
_TICKS = [0, 0.0001, 0.001, 0.01, 0.1, 0.5, 1]
# The observed rate: 0 apart, then decades up to 0.1, then linear.
_RATE_KNOTS = ([0, 1e-6, 1e-4, 1e-3, 1e-2, 0.1, 1], [0, 0.5, 1.1, 2.2, 3.2, 4.2, 7])


def look(runs: Runs, method: str) -> dict[str, Any]:
    declared = {name: one.look for name, one in METHODS.items() if one.look}
    if method in declared:
        return dict(zip(("color", "marker"), declared[method], strict=True))
    number = sorted({*runs.methods, method} - set(declared)).index(method)
    taken = {declared[name][0] for name in runs.methods if name in declared}
    free = ["#AA00CC", *(colour for colour in PALETTE if colour not in taken), "#661100", "#6699CC"]
    return {"color": free[number % len(free)], "marker": "d8H*"[number % 4]}


def nth_look(number: int) -> dict[str, Any]:
    return {"color": PALETTE[number % len(PALETTE)], "marker": MARKERS[number % len(MARKERS)]}


def variant_look(number: int) -> dict[str, Any]:
    """In colours that GOODIE, LP and FP don't have."""
    colours = (INDIGO, SKY, OLIVE, PINK, GREEN, WINE)
    return {"color": colours[number % 6], "marker": "v^PXsDo"[number % 7]}


def interval_look(number: int) -> dict[str, Any]:
    return variant_look(number) | {"linestyle": "", "markersize": 4.5, "linewidth": 1}


def panels(
    titles: list[str],
    columns: int,
    size: tuple[float, float] = (4.75, 3.0),
    legend_rows: int = 1,
    **shared: Any,
) -> tuple[Figure, list[Axes]]:
    """At most `columns` across, and each at most of that `size`."""
    import seaborn as sns  # slow, and a notebook of tables does without it

    rc = {"grid.color": "#eeeeee", "axes.edgecolor": "#bbbbbb", "text.parse_math": False}
    rc |= {"axes.spines.top": False, "axes.spines.right": False, "axes.titlelocation": "left"}
    sns.set_theme(
        "paper", "whitegrid", font="DejaVu Sans", font_scale=1.05, rc=rc | {"pdf.fonttype": 42}
    )
    columns = max(1, min(columns, len(titles)))
    rows = math.ceil(len(titles) / columns)
    width = min(WIDTH, max(6.5, size[0] * columns))
    figure = Figure((width, size[1] * rows + 0.6 + 0.2 * legend_rows), layout="constrained")
    axes = list(figure.subplots(max(1, rows), columns, squeeze=False, **shared).flat)
    for spare in axes[len(titles) :]:
        spare.remove()
    for ax, title in zip(axes, titles, strict=False):
        ax.set_title(title)
    return figure, axes[: len(titles)]


def place_title(dataset: str, mask: str, masks: Sequence[str]) -> str:
    return dataset_title(dataset) + (f", {mask}" if len(masks) > 1 else "")


def absent_datasets(datasets: Iterable[str], drawn: Container[str]) -> list[str]:
    return [dataset_title(name) for name in datasets if name not in drawn]


def absent_places(
    datasets: Sequence[str], masks: Sequence[str], drawn: Iterable[tuple[str, str]]
) -> list[str]:
    """A graph by its name alone if it has none of the masks."""
    drawn, names = set(drawn), []
    for dataset in datasets:
        lacking = [mask for mask in masks if (dataset, mask) not in drawn]
        some = f" ({', '.join(lacking)})" if len(lacking) < len(masks) else ""
        names += [dataset_title(dataset) + some] if lacking else []
    return names


def rate_position(missing_rates: Iterable[float]) -> np.ndarray:
    observed = 1 - np.array(list(missing_rates), dtype=float)
    knots, places = _RATE_KNOTS
    decades = np.interp(np.log(np.maximum(observed, 1e-9)), np.log(knots[1:6]), places[1:6])
    return np.where((observed > 0) & (observed < 0.1), decades, np.interp(observed, knots, places))


def time_axis(ax: Axes, xlabel: str) -> None:
    """Logarithmic, in plain numbers: the default labels are TeX, which `panels` doesn't parse."""
    ax.set(xscale="log", xlabel=xlabel)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(LogFormatter())


def rate_axis(ax: Axes, ylabel: str = "Test accuracy (%)", rates: Iterable[float] = ()) -> None:
    """Over the whole range, or over these missing rates."""
    observed = sorted(1 - rate for rate in rates) or _TICKS
    x, ticks = rate_position(1 - share for share in observed), dict[float, str]()
    for position, share in zip(x, observed, strict=True):
        if position - max(ticks, default=-np.inf) > np.ptp(x) / 11:  # else the labels would touch
            ticks[position] = percent(share)
    ax.set_xticks(list(ticks), ticks.values())
    ax.xaxis.set_minor_locator(NullLocator())
    edge = np.ptp(x) / 28 or 1
    ax.set(xlim=(x[0] - edge, x[-1] + edge), xlabel="Features observed (%)")
    _label_first_column(ax, ylabel)


def _label_first_column(ax: Axes, ylabel: str) -> None:
    ax.set_ylabel(ylabel if ax.get_subplotspec().is_first_col() else "")  # type: ignore[union-attr]


def _runs_of_points(x: np.ndarray) -> list[np.ndarray]:
    """Split where a line would pass a decade that wasn't measured."""
    decades = rate_position(1 - tick for tick in _TICKS[1:5])
    skips = [((decades > a + 1e-6) & (decades < b - 1e-6)).any() for a, b in pairwise(x)]
    return np.split(np.arange(len(x)), np.flatnonzero(skips) + 1)


def _value(mean: float, spread: float) -> str:
    return plus_minus(mean, spread, 1 if abs(mean) >= 10 else 2)


def curve(
    ax: Axes,
    by_rate: dict[float, pd.Series],
    label: str,
    band: bool = True,
    spreads: Mapping[float, float] | None = None,
    **how: Any,
) -> None:
    """The mean over seeds, in a band of their standard deviation or else of `spreads`.

    It is dotted where it skips a decade.
    """
    known = {rate: values for rate, values in sorted(by_rate.items())[::-1] if len(values)}
    if not known:
        return
    x, mean = rate_position(known), np.array([values.mean() for values in known.values()])
    spread = np.array([spreads[r] if spreads else deviation(v) for r, v in known.items()])
    texts = {percent(1 - r): _value(m, s) for r, m, s in zip(known, mean, spread, strict=True)}
    ax.add_artist(Trace(label, how["color"], x, mean, texts))
    how = {"markersize": 4, "linewidth": 1.5, **how}
    parts = _runs_of_points(x)
    for before, after in pairwise(parts):
        gap = [before[-1], after[0]]
        ax.plot(x[gap], mean[gap], ":", color=how["color"], linewidth=min(1.5, how["linewidth"]))
    for part in parts:
        ax.plot(x[part], mean[part], label=label, **how)
        low, high = (mean - spread)[part], (mean + spread)[part]
        if band and np.isfinite(low).sum() > 1:
            ax.fill_between(x[part], low, high, color=how["color"], alpha=0.15, linewidth=0)
        elif band:
            ax.vlines(x[part], low, high, color=how["color"], alpha=0.25, linewidth=6)


def level(ax: Axes, values: pd.Series, label: str, band: bool = True, **how: Any) -> None:
    """For what doesn't depend on the axis."""
    mean, spread = values.mean(), deviation(values)
    how = {"markersize": 6.5, "linewidth": 1.5, "linestyle": "--", **how}
    x, y, across = [0.02, 0.98], [mean, mean], ax.get_yaxis_transform()
    ax.plot(x, y, transform=across, label=label, **how)
    trace = Trace(label, how["color"], x, y, {ANY_RATE: _value(mean, spread)})
    ax.add_artist(trace).set_transform(across)
    if band and spread > 0:
        ax.axhspan(mean - spread, mean + spread, color=how["color"], alpha=0.08, linewidth=0)


def point(
    ax: Axes, at: int, rate: float, mean: float, spread: float, label: str, **how: Any
) -> None:
    """In place of a curve that would have one rate. `points_axis` names the places."""
    look = {"color": how["color"], "marker": how["marker"]}
    ax.plot(at, mean, label=label, linestyle="", markersize=7, **look)
    if spread > 0:
        ax.vlines(at, mean - spread, mean + spread, color=how["color"], linewidth=1.2)
    ax.add_artist(
        Trace(label, how["color"], [at], [mean], {percent(1 - rate): _value(mean, spread)})
    )


def points_axis(ax: Axes, names: Sequence[str], ylabel: str, xlabel: str) -> None:
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(names)), names, **(slant if len("".join(names)) > 30 else {}))
    ax.set(xlim=(-0.6, len(names) - 0.4), xlabel=xlabel)
    ax.xaxis.grid(False)
    _label_first_column(ax, ylabel)


def bars(
    ax: Axes, at: np.ndarray, scores: pd.DataFrame, horizontal: bool = False, **how: Any
) -> None:
    """A bar from 0 for each column's mean over seeds, with its standard deviation and its value."""
    means, spreads = scores.mean().astype(float), scores.std(ddof=0).astype(float)
    how |= {"xerr" if horizontal else "yerr": spreads, "error_kw": {"ecolor": FAINT, "lw": 0.8}}
    drawn = (ax.barh if horizontal else ax.bar)(at, means, 0.4, linewidth=0, **how)
    ax.bar_label(drawn, [f"{mean:.1f}" for mean in means], padding=2, size=8.5)


def seeds_title(ax: Axes, counts: Iterable[int], note: str = "") -> None:
    ax.set_title(seed_count(counts) + note, loc="right", size=9, color=FAINT)


def wrapped(line: str, inches: float) -> str:
    return textwrap.fill(line, int(13 * inches))


def footer(figure: Figure, line: str, **how: Any) -> None:
    lines = filter(None, [figure.get_supxlabel(), wrapped(line, figure.get_figwidth())])
    figure.supxlabel("\n".join(lines), **{"size": 9, "color": FAINT} | how)


def _entries(figure: Figure) -> dict[str, Any]:
    found = (ax.get_legend_handles_labels() for ax in figure.axes)
    return {label: one for both in found for one, label in zip(*both, strict=True)}


def grouped_legend(figure: Figure, groups: Mapping[str, Sequence[str]]) -> None:
    """A column for each group, under its name, with those of its labels that were drawn."""
    entries, nothing = _entries(figure), Line2D([], [], linestyle="")
    columns = {group: [n for n in names if n in entries] for group, names in groups.items()}
    if not (columns := {group: names for group, names in columns.items() if names}):
        return
    height = max(map(len, columns.values()))
    labels = [n for g, names in columns.items() for n in (g, *names, *[""] * (height - len(names)))]
    handles = [entries.get(label, nothing) for label in labels]
    how = {"frameon": False, "handlelength": 2.6, "columnspacing": 0.6, "ncols": len(columns)}
    legend = figure.legend(handles, labels, loc="outside upper center", **how)
    for heading in legend.get_texts()[:: height + 1]:
        heading.set(weight="bold", color=FAINT)


def finish(figure: Figure, absent: Iterable[str] = (), columns: int = 7, **how: Any) -> Figure:
    """Add one legend, and name what has no records. That line is also the figure's label."""
    if not figure.legends and (entries := _entries(figure)):
        how |= {"frameon": False, "columnspacing": 1.2}
        grid = figure.axes[0].get_gridspec()
        if grid and grid.nrows * grid.ncols > len(figure.axes):  # the last row has room
            spare = figure.add_subplot(grid[-1, -1])
            spare.set_axis_off()
            spare.legend(entries.values(), entries, loc="center", labelspacing=0.9, **how)
        else:
            how |= {"ncols": min(columns, int(figure.get_figwidth() / 1.2))}
            figure.legend(entries.values(), entries, loc="outside upper center", **how)
    if (names := ", ".join(absent)) or not figure.axes:
        line = NOT_MEASURED.capitalize() + (f": {names}" if names else "") + "."
        figure.set_label(line)
        footer(figure, line)
    return figure
