"""Link prediction by each of its metrics, since an AUC alone flatters."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from goodie.analysis import marked, style
from goodie.analysis.runs import Runs
from goodie.analysis.table import Table
from goodie.analysis.titles import NOT_MEASURED, missing_title, regime_title
from goodie.spec.metrics import METRICS

SHOWN = ("auc", "linked_auc", "mrr", "hits10")


def _by_metric(runs: Runs) -> Iterator[tuple[str, Runs]]:
    """The link records alone, with that metric as their score."""
    rows = runs.where(task="link", variant="")
    for metric in SHOWN:
        scored = rows.assign(score=100 * rows[f"test_{metric}"], measure=metric)
        about = replace(runs.about, measure=metric)
        yield metric, replace(runs, everything=scored, about=about)


def methods_of(runs: Runs) -> list[str]:
    run = set(runs.where(task="link", variant="")["method"])
    return [method for method in runs.methods if method in run]


def figure(runs: Runs, methods: list[str]) -> Figure:
    methods, metrics = runs.known(methods), dict(_by_metric(runs))
    rows = runs.where(task="link", variant="", method=methods)
    rated = rows[rows["mask"] != ""].sort_values("missing_rate", kind="stable")
    regimes = list(dict.fromkeys(zip(rated["mask"], rated["missing_rate"], strict=True)))
    places = list(product(rows["dataset"].unique(), metrics))
    titles = [f"{metrics[m].column_title(dataset)}\n{METRICS[m].heading}" for dataset, m in places]
    size = (2.6, 1 + 0.24 * len(methods))
    figure, axes = style.panels(
        titles, len(metrics), size, legend_rows=2, sharey=True, sharex="col"
    )
    for ax, (dataset, metric) in zip(axes, places, strict=True):
        for at, method in enumerate(methods):
            mine = metrics[metric].where(dataset=dataset, method=method).dropna(subset="score")
            if mine.empty:
                how: dict[str, Any] = {"va": "center", "size": 8, "c": style.FAINT}
                ax.text(0.03, at, NOT_MEASURED, transform=ax.get_yaxis_transform(), **how)
            for (mask, rate), seeds in mine.groupby(["mask", "missing_rate"], dropna=False):
                number = regimes.index((mask, rate)) if mask else len(regimes)
                look = style.nth_look(number) if mask else {"color": "black", "marker": "o"}
                shift = 0.6 * ((number + 0.5) / len(regimes) - 0.5) if mask else 0
                label = regime_title(mask, rate) if mask else "sees no features"
                spread = seeds["score"].std(ddof=0)
                ax.errorbar(
                    seeds["score"].mean(),
                    at + shift,
                    xerr=spread,
                    label=label,
                    ms=4,
                    lw=0.8,
                    ls="",
                    **look,
                )
        ax.set_yticks(range(len(methods)), map(runs.title, methods))
        ax.set_ylim(len(methods) - 0.5, -0.5)
        ax.tick_params(labelbottom=True)
        ax.set_xlabel("Test score (%)" if dataset == places[-1][0] else "")
    return style.finish(figure, columns=3)


def table(runs: Runs, methods: list[str]) -> Table:
    """A table for each metric, whose tests are corrected together."""
    methods, tables = runs.known(methods), []
    for metric, scored in _by_metric(runs):
        grid = scored.grid(methods).dropna(how="all")
        columns = [
            marked.Column(
                {"dataset": dataset, "mask": mask, "missing_rate": rate if mask else None}
                | {"metric": metric},
                (scored.column_title(dataset), mask, missing_title(rate) if mask else ""),
                scores.droplevel(list(range(4))).dropna(axis=1, how="all"),
            )
            for (dataset, mask, rate), scores in grid.groupby(
                ["dataset", "mask", "missing_rate"], sort=False
            )
        ]
        tables.append((METRICS[metric].heading, marked.table(scored, methods, columns)))

    def joined(field: str) -> dict[str, Any]:
        return {
            heading.replace("Continued", f"{title}, continued"): value
            for title, one in tables
            for heading, value in getattr(one, field).items()
        }

    data = pd.concat([one.data for _, one in tables])
    each = (
        f"{title}: {note}" if "↑" in note or not one.parts else note
        for title, one in tables
        for note in one.notes
    )
    notes = [*dict.fromkeys(each), "A dataset has no column for a metric that it has no score in."]
    return Table(data, joined("parts"), notes, joined("bold"), underlined=joined("underlined"))
