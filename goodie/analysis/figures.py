"""Figures that compare methods."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goodie.analysis import style
from goodie.analysis.ranking import standings
from goodie.analysis.runs import PAPER_METHODS, Runs, dataset_title, method_title
from goodie.methods.settings import MASKS

_MOTIVATION = ["gcnmf", "pagnn", "deepwalk", "node2vec", "node2vec-gnn"]


def _draw_methods(
    ax: Axes, runs: Runs, dataset: str, mask: str, methods: list[str], lead: str
) -> None:
    rates = runs.rates(dataset=dataset, mask=mask, variant="", method=methods)
    for method in methods:
        how = style.look(runs, method)
        if method == lead or method in runs.own_methods:
            how |= {"linewidth": 2, "markersize": 5.5, "zorder": 5}
        by_rate = {rate: runs.accuracy(dataset, method, mask, rate) for rate in rates}
        if len(level := runs.accuracy(dataset, method, "", -1)):
            by_rate, how = {1: level, 0: level}, how | {"linestyle": "--"}
        style.curve(ax, by_rate, method_title(method), **how)
    style.rate_axis(ax)


def _on_citeseer(runs: Runs, methods: list[str]) -> Figure:
    places = list(product(runs.shown(["citeseer"]), MASKS))
    figure, axes = style.panels([f"{dataset_title(d)}, {mask} mask" for d, mask in places], 2)
    for ax, place in zip(axes, places, strict=True):
        _draw_methods(ax, runs, *place, methods, lead="lp")
    return style.finish(figure, map(method_title, methods), columns=6)


def motivation(runs: Runs) -> Figure:
    return _on_citeseer(runs, _MOTIVATION)


def lp_revisited(runs: Runs) -> Figure:
    return _on_citeseer(runs, [*_MOTIVATION, "lp"])


def accuracy_by_rate(runs: Runs, mask: str) -> Figure:
    datasets, methods = runs.shown(), PAPER_METHODS + runs.own_methods
    titles = [f"{dataset_title(name)}, {mask} mask" for name in datasets]
    figure, axes = style.panels(titles, 3, (4.1, 3.5))
    for ax, dataset in zip(axes, datasets, strict=True):
        _draw_methods(ax, runs, dataset, mask, methods, lead="goodie")
    return style.finish(figure, map(method_title, methods), columns=4 if len(axes) < 3 else 7)


def leaderboard(runs: Runs) -> Figure:
    data = standings(runs)
    data = data[data["outcome"] != ""]
    regimes = list(data.groupby(["mask", "missing_rate"], sort=False))
    titles = [f"{mask}, missing {rate:g}" for (mask, rate), _ in regimes]
    methods = sorted(
        data["method"].unique(), key=lambda m: (m == "lp-all-labels", runs.methods.index(m))
    )
    size = (2.5, 0.9 + 0.2 * len(methods))
    columns = min(5, max(data.groupby("mask")["missing_rate"].nunique(), default=1))
    figure, axes = style.panels(titles or ["Leaderboard"], columns, size, sharey=True)
    for ax, (_, rows) in zip(axes, regimes, strict=False):
        ax.axvline(0, color=style.VERMILION, linewidth=1, label="GOODIE")
        for row in rows.itertuples():
            how = style.look(runs, row.method)
            how["markerfacecolor"] = "white" if row.outcome == "tie" else how["color"]
            margin = row.margin if np.isfinite(row.margin) else None
            ax.errorbar(row.difference, methods.index(row.method), xerr=margin, linewidth=1, **how)
        names = [method_title(m) + " (unranked)" * (m == "lp-all-labels") for m in methods]
        ax.set_yticks(range(len(methods)), names)
        ax.set(ylim=(len(methods) - 0.5, -0.5), xlabel="Points above GOODIE")
    return style.finish(figure)
