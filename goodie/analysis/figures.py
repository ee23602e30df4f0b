"""Figures that compare methods."""

import numpy as np
from matplotlib.figure import Figure

from goodie.analysis import style
from goodie.analysis.ranking import is_ranked, standings
from goodie.analysis.runs import Runs, method_title


def by_rate(
    runs: Runs, methods: list[str], datasets: list[str], masks: list[str], lead: str = ""
) -> Figure:
    """Accuracy, in a panel for each dataset and mask. `lead` and the user's methods stand out."""
    figure, axes = style.mask_panels(datasets, masks, 3 if len(masks) == 1 else 2, (4.1, 3.5))
    for (dataset, mask), ax in axes.items():
        rates = runs.rates(dataset=dataset, mask=mask, variant="", method=methods)
        for method in methods:
            how = style.look(runs, method)
            if method == lead or method in runs.own_methods:
                how |= {"linewidth": 2, "markersize": 5.5, "zorder": 5}
            scores = {rate: runs.accuracy(dataset, method, mask, rate) for rate in rates}
            if len(level := runs.accuracy(dataset, method, "", -1)):
                scores, how = {1: level, 0: level}, how | {"linestyle": "--"}
            style.curve(ax, scores, method_title(method), **how)
        style.rate_axis(ax)
    return style.finish(figure, map(method_title, methods), columns=4 if len(axes) < 3 else 7)


def leaderboard(runs: Runs) -> Figure:
    data = standings(runs)
    data = data[data["outcome"] != ""]
    regimes = list(data.groupby(["mask", "missing_rate"], sort=False))
    titles = [f"{mask}, missing {rate:g}" for (mask, rate), _ in regimes]
    methods = [method for method in runs.methods if method in set(data["method"])]
    methods.sort(key=is_ranked, reverse=True)
    size = (2.5, 0.9 + 0.2 * len(methods))
    columns = min(5, max(data.groupby("mask")["missing_rate"].nunique(), default=1))
    figure, axes = style.panels(titles or ["Leaderboard"], columns, size, sharey=True)
    for ax, (_, rows) in zip(axes, regimes, strict=False):
        ax.axvline(0, color=style.look(runs, "goodie")["color"], linewidth=1, label="GOODIE")
        for row in rows.itertuples():
            how = style.look(runs, row.method)
            how["markerfacecolor"] = "white" if row.outcome == "tie" else how["color"]
            margin = row.margin if np.isfinite(row.margin) else None
            ax.errorbar(row.difference, methods.index(row.method), xerr=margin, linewidth=1, **how)
        names = [method_title(m) + " (unranked)" * (not is_ranked(m)) for m in methods]
        ax.set_yticks(range(len(methods)), names)
        ax.set(ylim=(len(methods) - 0.5, -0.5), xlabel="Points above GOODIE")
    return style.finish(figure)
