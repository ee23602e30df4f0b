"""Scores by observed rate."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goodie.analysis import style
from goodie.analysis.runs import Runs
from goodie.analysis.selection import USUAL_RATE
from goodie.analysis.statistics import deviation
from goodie.analysis.titles import NOT_MEASURED, observed_title

Curves = dict[str, dict[float, pd.DataFrame]]  # the records by method and missing rate
LEAD: dict[str, Any] = {"linewidth": 2.2, "markersize": 4.5, "zorder": 5}


def rates_of(runs: Runs, methods: list[str], dataset: str, mask: str, task: str) -> list[float]:
    if not runs.rates(task=task, dataset=dataset):  # only methods that see no features were run
        return [USUAL_RATE]
    return runs.rates(task=task, dataset=dataset, mask=mask, variant="", method=methods)


def curves_of(
    runs: Runs, methods: list[str], dataset: str, mask: str, task: str, rates: list[float]
) -> Curves:
    found = {
        m: {r: runs.rows(dataset, m, mask, r, task=task).dropna(subset="score") for r in rates}
        for m in methods
    }
    kept = {m: {r: rows for r, rows in curve.items() if len(rows)} for m, curve in found.items()}
    return {method: curve for method, curve in kept.items() if curve}


def draw(ax: Axes, curve: dict[float, pd.DataFrame], label: str, **how: Any) -> None:
    scores = {rate: rows["score"] for rate, rows in curve.items()}
    if (first := next(iter(curve.values())))["mask"].iloc[0]:
        style.curve(ax, scores, label, **how)
    else:
        style.level(ax, first["score"], label, **how)


def rates_in(curves: Curves) -> set[float]:
    return {rate for curve in curves.values() for rate in curve}


def side_by_side(
    ax: Axes,
    curves: Curves,
    ylabel: str,
    title: Callable[[str], str],
    look: Callable[[str], dict[str, Any]],
) -> None:
    """One rate makes no curve, so each method gets a place on the axis."""
    (rate,) = rates_in(curves)
    for at, (method, curve) in enumerate(curves.items()):
        scores = curve[rate]["score"]
        style.point(ax, at, rate, scores.mean(), deviation(scores), title(method), **look(method))
    is_masked = any(curve[rate]["mask"].any() for curve in curves.values())
    xlabel = observed_title(rate) if is_masked else "Structure only"
    style.points_axis(ax, list(map(title, curves)), ylabel, xlabel)


def annotate(ax: Axes, curves: Curves, lacking: Iterable[str]) -> None:
    """The panel's seeds, and the names of the methods that it has no line for."""
    style.seeds_title(ax, (len(rows) for curve in curves.values() for rows in curve.values()))
    if names := ", ".join(lacking):
        how: dict[str, Any] = {"ha": "right", "size": 9, "c": style.FAINT, "in_layout": False}
        ax.text(
            1, 0.02, style.wrapped(f"{names}: {NOT_MEASURED}", 3), transform=ax.transAxes, **how
        )


def by_rate(runs: Runs, methods: list[str], datasets: list[str], mask: str) -> Figure:
    """A panel for each dataset that has records under that mask, with the reference in bold."""
    methods, panels = runs.known(methods), {}
    for place in product(runs.known_datasets(datasets), [mask], [runs.task]):
        if curves := curves_of(runs, methods, *place, rates_of(runs, methods, *place)):
            panels[place[0]] = curves
    measured = [m for m in methods if any(m in curves for curves in panels.values())]
    titles = list(map(runs.column_title, panels))
    figure, axes = style.panels(titles, 2 if len(panels) in (2, 4) else 3, (4.75, 3.3))
    for ax, curves in zip(axes, panels.values(), strict=True):
        if len(rates := rates_in(curves)) == 1:
            side_by_side(ax, curves, runs.label(), runs.title, partial(style.look, runs))
        else:
            for method, curve in curves.items():
                weight = LEAD if method == runs.reference else {"zorder": 4}
                draw(ax, curve, runs.title(method), **style.look(runs, method) | weight)
            style.rate_axis(ax, runs.label(), rates)
        annotate(ax, curves, (runs.title(method) for method in measured if method not in curves))
    absent = [runs.title(method) for method in methods if panels and method not in measured]
    return style.finish(figure, absent, columns=4, title=f"{mask.capitalize()} mask")
