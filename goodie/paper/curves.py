"""Accuracy by observed rate, with the methods named and grouped as in the paper."""

from functools import partial
from itertools import product
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goodie.analysis import curves, style
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import paired
from goodie.analysis.titles import dataset_title
from goodie.paper import grid
from goodie.paper.numbers import headline_accuracies
from goodie.spec import colours

_TITLES = {
    "node2vec-feat": "Node2Vec+Feat",
    "node2vec-gnn": "Node2Vec+GNN",
    "correct-smooth": "C&S",
}
# A group has one kind of dash and one family of colours, and a method has a marker of its own.
_DASHES = {
    "Features only": ":",
    "GNN-based": (0, (4, 1.5)),
    "Structure-based": (0, (1, 1)),
    "Hybrid": (0, (5, 1.5, 1, 1.5)),
}
_LOOKS = {
    "mlp": (colours.GREY, "x"),
    "gcn": (colours.SKY, "v"),
    "gcn-nm": (colours.BLUE, "^"),
    "gcnmf": (colours.INDIGO, "<"),
    "pagnn": ("#7F77DD", ">"),
    "deepwalk": (colours.PINK, "d"),
    "node2vec": (colours.WINE, "P"),
    "node2vec-feat": (colours.TEAL, "h"),
    "node2vec-gnn": ("#115522", "*"),
    "gcn-lpa": (colours.OLIVE, "X"),
    "correct-smooth": (colours.GREEN, "p"),
    "lp": (colours.BLACK, "D"),
    "fp": (colours.ORANGE, "s"),
    "goodie": (colours.VERMILION, "o"),
}
_RING: dict[str, Any] = {"marker": "o", "markersize": 10, "fillstyle": "none", "linestyle": ""}
_PUBLISHED = "Paper's value"


def _title(runs: Runs, method: str) -> str:
    return _TITLES.get(method) or runs.title(method)


def _look(runs: Runs, method: str) -> dict[str, Any]:
    if method not in _LOOKS:
        return style.look(runs, method) | {"linestyle": "-", "zorder": 4}
    colour, marker = _LOOKS[method]
    dashes = _DASHES.get(grid.GROUP_OF[method], "-")
    look = {"color": colour, "marker": marker, "linestyle": dashes, "linewidth": 1.2}
    look |= {"markersize": {"*": 6.5, "D": 3.5}.get(marker, 4.5), "markeredgewidth": 0.7}
    return look | (curves.LEAD if method == "goodie" else {"zorder": 3 + (dashes == "-")})


def _curves(runs: Runs, methods: list[str], dataset: str, mask: str) -> curves.Curves:
    rates = curves.rates_of(runs, methods, dataset, mask, "node")
    rates = grid.on_grid(rates) if set(methods) <= set(grid.METHODS) else rates
    return curves.curves_of(runs, methods, dataset, mask, "node", rates)


def _ring_published(ax: Axes, runs: Runs, dataset: str, mask: str, at: dict[str, float]) -> None:
    for method, mean in headline_accuracies(dataset, mask).items():
        if method in at:
            colour = _look(runs, method)["color"]
            ax.plot(at[method], mean, color=colour, **_RING)
            ax.plot([], color=style.FAINT, label=_PUBLISHED, **_RING)


def by_rate(
    runs: Runs, methods: list[str], datasets: list[str], masks: list[str], band: bool = False
) -> Figure:
    """A panel for each dataset and mask that has records. A ring is a published value."""
    methods, datasets = runs.known(methods), runs.known_datasets(datasets)
    found = {place: _curves(runs, methods, *place) for place in product(datasets, masks)}
    panels = {place: lines for place, lines in found.items() if lines}
    measured = [m for m in methods if any(m in lines for lines in panels.values())]
    titles = [style.place_title(*place, masks) for place in panels]
    figure, axes = style.panels(titles, 2, (9.5 / min(2, len(panels) or 1), 3.3), legend_rows=4)
    label = runs.label("node")
    for ax, (place, lines) in zip(axes, panels.items(), strict=True):
        if len(rates := curves.rates_in(lines)) == 1:
            curves.side_by_side(ax, lines, label, partial(_title, runs), partial(_look, runs))
            at = {m: float(x) for x, m in enumerate(lines) if grid.HEADLINE_RATE in rates}
        else:
            for method, line in lines.items():
                scores = {rate: rows["score"] for rate, rows in line.items()}
                style.curve(ax, scores, _title(runs, method), band, **_look(runs, method))
            style.rate_axis(ax, label)
            at = dict.fromkeys(lines, style.rate_position([grid.HEADLINE_RATE])[0])
        _ring_published(ax, runs, *place, at)
        curves.annotate(ax, lines, (_title(runs, m) for m in measured if m not in lines))
    groups = {name: [_title(runs, m) for m in some] for name, some in grid.GROUPS.items()}
    others = [_title(runs, method) for method in measured if method not in grid.METHODS]
    groups["Others" if others else "Published"] = [*others, _PUBLISHED]
    style.grouped_legend(figure, groups)
    absent = [_title(runs, method) for method in methods if panels and method not in measured]
    return style.finish(figure, style.absent_places(datasets, masks, panels) + absent)


def best_of(lines: curves.Curves) -> dict[float, pd.Series]:
    """At each rate that most of them have, the test score of the best on validation."""
    best = {}
    for rate in {rate for line in lines.values() for rate in line}:
        rivals = [line[rate] for line in lines.values() if rate in line]
        if 2 * len(rivals) > len(lines):
            best[rate] = max(rivals, key=lambda rows: rows["val_score"].mean())["score"]
    return best


def lead_by_rate(runs: Runs, baselines: list[str], datasets: list[str]) -> Figure:
    """GOODIE minus the best baseline at each rate, in a panel for each dataset."""
    datasets, panels = runs.known_datasets(datasets), dict[str, Any]()
    for dataset, mask in product(datasets, grid.MASKS):
        lines = _curves(runs, ["goodie", *runs.known(baselines)], dataset, mask)
        goodie = lines.pop("goodie", {})
        for rate, best in best_of(lines).items():
            if rate in goodie and (lead := paired(goodie[rate]["score"], best)):
                panels.setdefault(dataset, {}).setdefault(mask, {})[rate] = lead
    figure, axes = style.panels(list(map(dataset_title, panels)), 2, (4.75, 2.4))
    for ax, by_mask in zip(axes, panels.values(), strict=True):
        ax.axhline(0, color=colours.VERMILION, linewidth=1)
        for mask, leads in by_mask.items():
            number = grid.MASKS.index(mask)
            x = style.rate_position(leads) + 0.12 * (number - 0.5)  # side by side
            means = [lead.mean for lead in leads.values()]
            margins = [lead.margin if lead.seeds > 1 else 0 for lead in leads.values()]
            how = style.interval_look(number)
            ax.errorbar(x, means, margins, label=f"{mask.capitalize()} mask", **how)
        style.seeds_title(ax, (one.seeds for leads in by_mask.values() for one in leads.values()))
        style.rate_axis(ax, "GOODIE's lead, in points")
    return style.finish(figure, style.absent_datasets(datasets, panels))
