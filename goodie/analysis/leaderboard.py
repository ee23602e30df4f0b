"""The leaderboard's figures: differences from the reference, and scores against time."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goodie.analysis import style
from goodie.analysis.paired import BETTER, WORSE, corrected_test
from goodie.analysis.ranking import contenders, standings
from goodie.analysis.runs import Runs, seconds, timed_on
from goodie.analysis.statistics import seed_count
from goodie.analysis.titles import dataset_title, observed_title


def leaderboard(runs: Runs, methods: list[str] | None = None) -> Figure:
    data, asked = standings(runs), runs.known(methods or contenders(runs))
    absent = [f"{runs.title(m)} in these regimes" for m in asked if m not in set(data["method"])]
    data = data[(data["outcome"] != "") & data["method"].isin(asked)]
    regimes = list(data.groupby(["mask", "missing_rate"], sort=False))
    titles = [
        f"{mask.capitalize()},\n{observed_title(r)}" if mask else "Structure only"
        for (mask, r), _ in regimes
    ]
    methods = [method for method in runs.methods if method in set(data["method"])]
    methods.sort(key=lambda method: bool(runs.unranked(method)))
    names = [runs.title(m) + (" (unranked)" if runs.unranked(m) else "") for m in methods]
    rates = max(data.groupby("mask")["missing_rate"].nunique(), default=1)
    columns = rates if rates in (3, 5) or (rates == 2 and len(regimes) < 7) else 4
    size, reference = (3.5, 1 + 0.2 * len(methods)), runs.title(runs.reference)
    figure, axes = style.panels(titles, columns, size, sharex=True, sharey=True)
    for ax, (_, rows) in zip(axes, regimes, strict=True):
        tie, colour = runs.tie_within, style.look(runs, runs.reference)["color"]
        ax.axvline(0, color=colour, linewidth=1, label=reference)
        ax.axvspan(-tie, tie, color=colour, alpha=0.1, linewidth=0, label=f"Within {tie:g} of it")
        for row in rows.itertuples():
            how = style.look(runs, row.method)
            how["markerfacecolor"] = how["color"] if row.outcome in (BETTER, WORSE) else "white"
            margin = row.margin if np.isfinite(row.margin) else None
            ax.errorbar(row.difference, methods.index(row.method), xerr=margin, linewidth=1, **how)
        ax.set_yticks(range(len(methods)), names)
        ax.set_ylim(len(methods) - 0.5, -0.5)
        _difference_axis(ax, data, 1 if runs.sign > 0 else 0.02)
    for ax in axes[-columns:]:
        ax.tick_params(labelbottom=True)
        ax.set_xlabel("Points above" if runs.sign > 0 else "Above (lower is better)")
    if regimes:
        graphs = " or ".join(data["datasets"].unique())
        style.footer(
            figure, f"{runs.label()}: means over {graphs}, with {seed_count(data['seeds'])}."
        )
        test = corrected_test("its panel")
        style.footer(figure, f"A marker is filled if a ranked method differs by {test}.")
    return style.finish(figure, absent if regimes else [])


def _difference_axis(ax: Axes, data: pd.DataFrame, point: float) -> None:
    """Linear within a point, and logarithmic beyond it as far as the means reach."""
    ax.set_xscale("symlog", linthresh=point, linscale=0.7)
    low, high = min(data["difference"].min(), -point), max(data["difference"].max(), point)
    ticks = [point * tick for tick in (-50, -5, -1, 1, 5, 50)]
    ax.set_xticks(ticks, [f"{tick:g}".replace("-", "−") for tick in ticks], size=8)
    ax.set_xlim(2 * low, 2 * high)


def accuracy_by_time(
    runs: Runs, methods: list[str], places: list[tuple[str, str, float]]
) -> Figure:
    """A point for each method, on the seeds that all the methods of its panel have."""
    methods, points = runs.known(methods), {}
    for place in places:
        rows = {method: runs.rows(place[0], method, *place[1:]) for method in methods}
        rows = {method: found for method, found in rows.items() if len(found)}
        if rows and (seeds := sorted(set.intersection(*(set(r.index) for r in rows.values())))):
            points[place] = {method: found.loc[seeds] for method, found in rows.items()}
    titles = {p: f"{dataset_title(p[0])}, {p[1]}, {observed_title(p[2])}" for p in places}
    figure, axes = style.panels([titles[place] for place in points], 2, (4.75, 3.6))
    for ax, rows in zip(axes, points.values(), strict=True):
        best = max(rows, key=lambda method: runs.sign * rows[method]["score"].mean())
        for method, found in rows.items():
            point = (max(seconds(found).mean(), 1e-3), found["score"].mean())
            how = style.look(runs, method)
            how |= {"markersize": 6, "alpha": 0.85, "linestyle": ""}
            if method in (best, runs.reference):
                how |= {"markersize": 10, "alpha": 1, "zorder": 3}
                name = runs.title(method)
                ax.annotate(name, point, (0, 8), textcoords="offset points", ha="center", size=9)
            ax.plot(*point, label=runs.title(method) + timed_on(found), **how)
        style.time_axis(ax, "Seconds a trial")
        ax.set_ylabel(runs.label())
        ax.margins(0.12)
        style.seeds_title(ax, map(len, rows.values()))
    return style.finish(figure, [titles[p] for p in places if p not in points], columns=5)
