"""Scores by the total number of labels, which each method gets as one set."""

from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from goodie.analysis import budgets, marked, style
from goodie.analysis.runs import Runs
from goodie.analysis.table import Table
from goodie.analysis.titles import missing_title, regime_title
from goodie.spec.budget import NONE, Budget
from goodie.spec.task import TASKS


class Point(NamedTuple):
    labels: int  # the mean over seeds, as a small class gives what it can
    per_class: int | None  # if that says how all of them were drawn
    dataset: str
    scores: pd.DataFrame  # by seed and method


def _panels(runs: Runs, methods: list[str]) -> dict[tuple[str, str, float], list[Point]]:
    """By graph, mask and rate, from the fewest labels to the most."""
    panels: dict[tuple[str, str, float], list[Point]] = {}
    for (dataset, mask, rate), cell in runs.cells(methods).items():
        rows = runs.where(task=runs.task, dataset=dataset).drop_duplicates("seed")
        budget = Budget.read(rows["split"].iloc[0])
        if budget.pooled and TASKS[runs.task].on_labels:  # a link record counts its edges
            per_class = budget.per_class if budget.validation == NONE else None
            point = Point(round(rows["train_size"].mean()), per_class, dataset, cell)
            panels.setdefault((rows["graph"].iloc[0], mask, rate), []).append(point)
    graphs = [graph for graph, *_ in panels]
    places = sorted(panels, key=lambda place: graphs.index(place[0]))
    return {place: sorted(panels[place], key=lambda one: one.labels) for place in places}


def _tick(point: Point) -> str:
    return f"{point.labels:,}" + (f"\n{point.per_class} a class" if point.per_class else "")


def curves(runs: Runs, methods: list[str]) -> Figure:
    panels = _panels(runs, methods)
    titles = [
        f"{runs.column_title(points[0].dataset, with_budget=False)}\n{regime_title(mask, rate)}"
        for (_, mask, rate), points in panels.items()
    ]
    figure, axes = style.panels(titles, 2, (4.75, 2.9))
    for ax, points in zip(axes, panels.values(), strict=True):
        budgets.lines(ax, runs, runs.known(methods), [(one.labels, one.scores) for one in points])
        ax.set_xticks([one.labels for one in points], map(_tick, points))
        ax.set_xlabel("Labels in all")
    return style.finish(figure)


def table(runs: Runs, methods: list[str]) -> Table:
    columns = [
        marked.Column(
            {"graph": graph, "mask": mask, "missing_rate": rate if mask else None}
            | {"labels": one.labels, "metric": runs.measure(one.dataset)},
            (
                runs.column_title(one.dataset, with_budget=False),
                f"{mask} mask" if mask else "",
                missing_title(rate) if mask else "",
                f"{one.labels:,} labels",
            ),
            one.scores,
        )
        for (graph, mask, rate), points in _panels(runs, methods).items()
        for one in points
    ]
    return marked.table(runs, runs.known(methods), columns)
