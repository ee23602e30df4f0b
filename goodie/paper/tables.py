"""The paper's tables of results, each measured row above the published one."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from goodie.analysis import scores
from goodie.analysis.headings import GROUPED
from goodie.analysis.paired import Pair, paired_note, paired_table
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import FULL_SEEDS, moments, summary
from goodie.analysis.table import Table, best_cells
from goodie.analysis.titles import NOT_MEASURED, dataset_title
from goodie.paper import grid, verdicts
from goodie.paper.grid import HEADLINE_RATE
from goodie.paper.numbers import CREDIT, published
from goodie.spec.metrics import METRICS

_MARKS = {verdicts.REPRODUCED: " ✓", verdicts.VAGUE: " ≈", verdicts.MISSED: " ✗"}
_KEY = ",".join(f"{mark} {verdict}" for verdict, mark in _MARKS.items()).strip()
_KEY += f". A cell with n under 10 seeds is provisional. {CREDIT}"


class Row(NamedTuple):
    """One dataset and metric, under one mask."""

    tidy: list[dict[str, Any]]
    ours: list[str]
    paper: list[str]

    def best(self, row: int, offset: int) -> set[tuple[int, int]]:
        means = pd.DataFrame([[cell["mean"] for cell in self.tidy]], dtype=float)
        digits = METRICS[self.tidy[0]["metric"]].digits
        return {(row, column) for _, column in best_cells(means, digits, offset, in_rows=True)}


def _row(runs: Runs, name: str, dataset: str, mask: str, measure: str, methods: list[str]) -> Row:
    quotes, metric, row = published(name), METRICS[measure], Row([], [], [])
    quotes = quotes[(quotes["mask"] == mask) & (quotes.get("metric", measure) == measure)]
    quotes = quotes[quotes["dataset"] == dataset].set_index("method")
    for method in methods:
        ours = runs.rows(dataset, method, mask, task=metric.task)[f"test_{measure}"]
        cell = {"dataset": dataset, "method": method, "mask": mask, "missing_rate": HEADLINE_RATE}
        cell |= {"metric": measure} | moments(ours)
        verdict, quoted = "" if len(ours) else NOT_MEASURED, ""
        if method in quotes.index:
            mean, std = quotes.loc[method, ["mean", "std"]]
            verdict = verdicts.judge(ours, mean, std, metric.floor)["verdict"]
            quoted = f"{mean:.2f} ± {std:.2f}"
            cell |= {"paper_mean": mean, "paper_std": std}
        mark = _MARKS.get(verdict.partition(" (")[0], "")
        row.tidy.append(cell | {"verdict": verdict})
        row.ours.append(summary(ours, metric.digits, FULL_SEEDS, mark))
        row.paper.append(quoted)
    return row


def averages(data: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """By method, `mean` and `paper_mean` over the graphs on which both sides have every method."""
    quoted = data.reindex(columns=["dataset", "method", "mean", "paper_mean"])
    quoted = quoted.astype({"mean": float}).dropna(subset="paper_mean")
    is_whole = quoted["mean"].notna().groupby(quoted["dataset"], sort=False).all()
    both = list(is_whole.index[is_whole])
    rows = data[data["dataset"].isin(both)].reindex(columns=["method", "mean", "paper_mean"])
    by_method = rows.set_index("method").astype(float).groupby("method", sort=False)
    return by_method.mean().where(by_method.count() == len(both)), both


def _average_rows(data: pd.DataFrame, methods: list[str]) -> tuple[list[list[str]], list[str]]:
    means, both = averages(data)
    if "paper_mean" not in data:
        return [], []

    def text(values: pd.Series, absent: str = "") -> list[str]:
        return [absent if pd.isna(v) else f"{v:.2f}" for v in values.reindex(methods)]

    slides = published("average").set_index("method")["mean"]
    rows = [[f"Average of {len(both)}", "ours", *text(means["mean"], NOT_MEASURED)]]
    rows += [["", "paper", *text(means["paper_mean"])]]
    last = [f"Average of all {len(grid.DATASETS)}", "paper", *text(slides)]
    note = "The first average is over the graphs that both sides have, and the last is the slides'."
    note += " Their PaGNN column averages 37.78, and not 38.78."
    return ([*rows, last], [note]) if both else ([last], [])


def node_classification(runs: Runs, methods: list[str]) -> Table:
    methods, tidy, lines = runs.known(methods), [], list[list[str]]()
    bold = set[tuple[int, int]]()
    for dataset in (datasets := grid.graphs(runs)):
        row = _row(runs, "node_classification", dataset, "uniform", "accuracy", methods)
        tidy += row.tidy
        bold |= row.best(len(lines), 2)
        lines.append([dataset_title(dataset), "ours", *row.ours])
        lines += [["", "paper", *row.paper]] if any(row.paper) else []
    last, notes = _average_rows(data := pd.DataFrame(tidy), methods)
    names = [f"{grid.GROUP_OF.get(m, 'Others')}{GROUPED}{runs.title(m)}" for m in methods]
    heading = f"Test accuracy in percent, uniform mask, missing rate {HEADLINE_RATE}"
    parts = {heading: pd.DataFrame(lines + last, columns=["Dataset", "", *names])}
    others = {
        "GOODIE's lead over each method": _leads(runs, "node", datasets, ["uniform"], methods),
        "Your methods": scores.differences(runs, "node", grid.user_methods(runs), "goodie"),
    }
    parts |= {name: part for name, part in others.items() if len(part)}
    notes += [paired_note(runs, "a part's rows")] if len(parts) > 1 else []
    if len(runs.frame) and not data["seeds"].any():
        notes.append(
            "Only default settings at this mask and rate enter here. The other results are in "
            "the tables accuracy_by_rate, link_prediction and leaderboard."
        )
    return Table(data, parts, [_KEY, *notes], {heading: bold})


def _leads(
    runs: Runs, task: str, datasets: list[str], masks: list[str], methods: list[str]
) -> pd.DataFrame:
    pairs = {
        (dataset_title(dataset), mask, runs.title(method)): Pair(
            runs.scores(dataset, "goodie", mask, task=task),
            runs.scores(dataset, method, mask, task=task),
            (runs.title("goodie"), runs.title(method)),
        )
        for dataset, mask, method in product(datasets, masks, methods)
        if method != "goodie"
    }
    heading = "GOODIE minus it" + (", in points of AUC out of 100" if task == "link" else "")
    return paired_table(runs, ["Dataset", "Mask", "Method"], pairs, heading)


def _at_the_cap(rows: pd.DataFrame) -> int:
    """The trials that `max_epochs` ended, and not validation."""
    return sum(row.epochs == row.settings.get("max_epochs") for row in rows.itertuples())


def _link_variants(runs: Runs, methods: list[str]) -> Iterator[dict[str, Any]]:
    """Beside the paper's value at the same rate, but with no verdict: they aren't the protocol."""
    keys = ["dataset", "method", "mask", "missing_rate"]
    quotes = published("link_prediction").set_index([*keys, "metric"])["mean"]
    for (variant, *place), seeds in runs.where(task="link").groupby(
        ["variant", *keys], dropna=False
    ):
        dataset, method, mask, rate = place
        if variant or (mask and rate != HEADLINE_RATE) or method not in methods:
            row = {
                "Variant": variant,
                "Dataset": dataset_title(dataset),
                "Method": runs.title(method),
            }
            row |= {"Mask": mask, "Missing rate": rate if mask else ""}
            for metric in ("auc", "ap"):
                quote = quotes.get((*place, metric))
                row[metric.upper()] = summary(seeds[f"test_{metric}"], 3)
                row[f"Paper's {metric.upper()}"] = f"{quote:.2f}" if quote else ""
            yield row | {"Seeds": len(seeds), "At the cap": _at_the_cap(seeds)}


def link_prediction(runs: Runs, methods: list[str]) -> Table:
    """`methods` make the paper's table. Its CSV also has LP, the label branch alone."""
    name, methods = "link_prediction", runs.known(methods)
    datasets = grid.graphs(runs, list(published(name)["dataset"].unique()))
    masks = list(dict.fromkeys([*grid.MASKS, *filter(None, runs.where(task="link")["mask"])]))
    tidy, lines, bold = [], list[list[str]](), set[tuple[int, int]]()
    for dataset, metric in product(datasets, ("auc", "ap")):
        rows = [_row(runs, name, dataset, mask, metric, methods) for mask in masks]
        for number, (mask, row) in enumerate(zip(masks, rows, strict=True)):
            control = (
                [] if "lp" in methods else _row(runs, name, dataset, mask, metric, ["lp"]).tidy
            )
            tidy += row.tidy + control
            bold |= row.best(len(lines), 3 + number * len(methods))
        title = dataset_title(dataset) if metric == "auc" else ""
        lines.append([title, metric.upper(), "ours", *(c for row in rows for c in row.ours)])
        if any(quoted := [cell for row in rows for cell in row.paper]):
            lines.append(["", "", "paper", *quoted])
    names = [f"{k.capitalize()}{GROUPED}{runs.title(m)}" for k, m in product(masks, methods)]
    heading = f"Test AUC and average precision (AP), missing rate {HEADLINE_RATE}"
    parts = {heading: pd.DataFrame(lines, columns=["Dataset", "Metric", "", *names])}
    compared = list(dict.fromkeys([*methods, "lp"]))
    others = {
        "GOODIE's lead over each method": _leads(runs, "link", datasets, masks, compared),
        "Controls, variants and other rates": pd.DataFrame(_link_variants(runs, methods)),
    }
    parts |= {name: part for name, part in others.items() if len(part)}
    notes = [_KEY]
    if len(trials := runs.where(task="link", variant="")):
        capped = f"{_at_the_cap(trials)} of {len(trials)} default trials reached the cap on epochs."
        notes += [paired_note(runs, "a part's rows"), capped]
    return Table(pd.DataFrame(tidy), parts, notes, {heading: bold})
