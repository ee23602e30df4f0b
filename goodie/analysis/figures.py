"""Figures that compare methods."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goodie.analysis import paper, style
from goodie.analysis.ranking import entrants, standings
from goodie.analysis.runs import Runs, published
from goodie.analysis.statistics import seed_count
from goodie.analysis.titles import NOT_MEASURED
from goodie.data.datasets import DATASETS
from goodie.spec.colours import GREEN

MOST_NAMED = 6  # lines in a panel
_LEAD: dict[str, Any] = {"linewidth": 2.2, "markersize": 4.5, "zorder": 5}
_BEST: dict[str, Any] = {"color": GREEN, "marker": "^", "zorder": 3, "markersize": 5}
_BEST |= {"markerfacecolor": "white", "linewidth": 1.1}  # tells it from GOODIE in grey
_OTHER: dict[str, Any] = {"color": "#c4c4c4", "linewidth": 0.7, "linestyle": "-", "zorder": 1.5}
_RING: dict[str, Any] = {"marker": "o", "markersize": 11, "fillstyle": "none", "linestyle": ""}

Curves = dict[str, dict[float, pd.DataFrame]]  # the records by method and missing rate


def _curves(runs: Runs, methods: list[str], dataset: str, mask: str) -> Curves:
    rates = runs.rates(dataset=dataset, mask=mask, variant="", method=methods)
    rates = paper.on_grid(rates) if runs.is_paper and not runs.own_methods else rates
    if not runs.rates(dataset=dataset):  # only methods that see no features were run
        rates = [paper.HEADLINE_RATE]
    found = {
        m: {r: runs.rows(dataset, m, mask, r).dropna(subset="score") for r in rates}
        for m in methods
    }
    kept = {m: {r: rows for r, rows in curve.items() if len(rows)} for m, curve in found.items()}
    return {method: curve for method, curve in kept.items() if curve}


def best_of(curves: Curves) -> dict[float, pd.Series]:
    """At each rate that most of them have, the test score of the best on validation."""
    best = {}
    for rate in {rate for curve in curves.values() for rate in curve}:
        rivals = [curve[rate] for curve in curves.values() if rate in curve]
        if 2 * len(rivals) > len(curves):
            best[rate] = max(rivals, key=lambda rows: rows["val_score"].mean())["score"]
    return best


def _draw(ax: Axes, curve: dict[float, pd.DataFrame], label: str, **how: Any) -> None:
    scores = {rate: rows["score"] for rate, rows in curve.items()}
    if (first := next(iter(curve.values())))["mask"].iloc[0]:
        style.curve(ax, scores, label, **how)
    else:
        style.level(ax, first["score"], label, **how)


def _quoted(dataset: str, mask: str) -> dict[str, float]:
    """The published accuracies at the headline rate. The λ heat map has some more of GOODIE's."""
    sweep, table = published("lambda_sensitivity"), published("node_classification")
    default = DATASETS[dataset].defaults("node", mask)["lambda"] if dataset in DATASETS else None
    rows = pd.concat([sweep[sweep["lambda"] == default].assign(method="goodie"), table])
    rows = rows[(rows["dataset"] == dataset) & (rows["mask"] == mask)]
    return dict(zip(rows["method"], rows["mean"], strict=True))


def by_rate(
    runs: Runs,
    methods: list[str],
    datasets: list[str],
    masks: list[str],
    rest: list[str] | None = None,
    lead: str = "goodie",
) -> Figure:
    """The score, in a panel for each dataset and mask that has records.

    `methods` are drawn in their colours, `lead` in bold. Of `rest`, the best at each rate is one
    line and all are thin grey ones, unless they are few enough to name.
    """
    methods, datasets = runs.known(methods), runs.known_datasets(datasets)
    rest = [method for method in runs.known(rest or []) if method not in methods]
    places = {place: _curves(runs, methods + rest, *place) for place in product(datasets, masks)}
    places = {place: curves for place, curves in places.items() if curves}
    measured = {method for curves in places.values() for method in curves}
    absent = [runs.title(method) for method in methods if places and method not in measured]
    named = [
        m for m in methods + rest if m in measured and (m in methods or len(measured) <= MOST_NAMED)
    ]

    titles = [runs.column_title(name) + f", {mask}" * (len(masks) > 1) for name, mask in places]
    figure, axes = style.panels(titles, 2 if len(places) in (2, 4) else 3, (4.75, 3.3))
    for ax, (place, curves) in zip(axes, places.items(), strict=True):
        for method in (method for method in named if method in curves):
            how = style.look(runs, method) | (_LEAD if method == lead else {"zorder": 4})
            _draw(ax, curves[method], runs.title(method), **how)
        others = {method: curve for method, curve in curves.items() if method not in named}
        style.curve(ax, best_of(others), "Best of the rest", **_BEST)
        for curve in others.values():
            _draw(ax, curve, "The rest", band=False, **_OTHER)
        for method, mean in _quoted(*place).items():
            if method in named and runs.is_paper:
                colour = style.look(runs, method)["color"]
                ax.plot(style.rate_position([paper.HEADLINE_RATE]), mean, color=colour, **_RING)
                ax.plot([], color=style.FAINT, label="Published", **_RING)
        if lacking := [runs.title(method) for method in named if method not in curves]:
            text = f"{', '.join(lacking)}: {NOT_MEASURED}"
            ax.text(1, 0.02, text, transform=ax.transAxes, ha="right", size=9, c=style.FAINT)
        style.seeds_title(ax, (len(rows) for curve in curves.values() for rows in curve.values()))
        rates = {rate for curve in curves.values() for rate in curve}
        style.rate_axis(ax, runs.label(), () if runs.is_paper else rates)
    title = f"{masks[0].capitalize()} mask" if len(masks) == 1 else None
    # In an own study, a dataset that lacks a mask wasn't asked for under it.
    asked = datasets if runs.is_paper or not places else [name for name, _ in places]
    absent = style.absent_places(asked, masks, places) + absent
    return style.finish(figure, absent, 7 if runs.is_paper else 4, title=title)


def leaderboard(runs: Runs, methods: list[str] | None = None) -> Figure:
    data, asked = standings(runs), runs.known(methods or entrants(runs))
    absent = [f"{runs.title(m)} in these regimes" for m in asked if m not in set(data["method"])]
    data = data[(data["outcome"] != "") & data["method"].isin(asked)]
    regimes = list(data.groupby(["mask", "missing_rate"], sort=False))
    titles = [
        f"{mask.capitalize()},\n{style.percent(1 - r)}% observed" if mask else "Structure only"
        for (mask, r), _ in regimes
    ]
    methods = [method for method in runs.methods if method in set(data["method"])]
    methods.sort(key=lambda method: bool(runs.unranked(method)))
    names = [runs.title(m) + " (unranked)" * bool(runs.unranked(m)) for m in methods]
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
            how["markerfacecolor"] = how["color"] if abs(row.difference) > row.margin else "white"
            margin = row.margin if np.isfinite(row.margin) else None
            ax.errorbar(row.difference, methods.index(row.method), xerr=margin, linewidth=1, **how)
        ax.set_yticks(range(len(methods)), names)
        ax.set_ylim(len(methods) - 0.5, -0.5)
        _gap_axis(ax, data, 1 if runs.sign > 0 else 0.02)
    for ax in axes[-columns:]:
        ax.tick_params(labelbottom=True)
        ax.set_xlabel("Points above" if runs.sign > 0 else "Above (lower is better)")
    if regimes:
        graphs = " or ".join(data["datasets"].unique())
        style.footer(
            figure, f"{runs.label()}: means over {graphs}, with {seed_count(data['seeds'])}."
        )
    return style.finish(figure, absent if regimes else [])


def _gap_axis(ax: Axes, data: pd.DataFrame, point: float) -> None:
    """Linear within a point, and logarithmic beyond it as far as the means reach."""
    ax.set_xscale("symlog", linthresh=point, linscale=0.7)
    low, high = min(data["difference"].min(), -point), max(data["difference"].max(), point)
    ticks = [point * tick for tick in (-50, -5, -1, 1, 5, 50)]
    ax.set_xticks(ticks, [f"{tick:g}".replace("-", "−") for tick in ticks], size=8)
    ax.set_xlim(2 * low, 2 * high)
