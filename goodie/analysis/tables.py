"""Tables of results, ours beside the published values."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from goodie.analysis import paper, scores, verdicts
from goodie.analysis.paper import CREDIT, HEADLINE_RATE
from goodie.analysis.runs import Runs, published
from goodie.analysis.statistics import moments, paired, summary
from goodie.analysis.table import Cells, Table, best_cells
from goodie.analysis.titles import NOT_MEASURED, dataset_title, regime_title
from goodie.spec.metrics import METRICS

_MARKS = {verdicts.REPRODUCED: " ✓", verdicts.VAGUE: " ≈", verdicts.MISSED: " ✗"}
_KEY = ",".join(f"{mark} {verdict}" for verdict, mark in _MARKS.items()).strip()
_KEY += f". A cell with n under 10 seeds is provisional. {CREDIT}"


def _marked(ours: pd.Series, digits: int, verdict: str = "") -> str:
    mark = _MARKS.get(verdict.partition(" (")[0], "")
    seeds = f" (n={len(ours)})" * (0 < len(ours) < verdicts.FULL_SEEDS)
    return summary(ours, digits) + mark + seeds


def _beside_paper(
    runs: Runs, name: str, methods: list[str], mask: str, measure: str
) -> tuple[list[dict[str, Any]], pd.DataFrame, Cells]:
    """Tidy rows, a grid with our row and the paper's for each dataset, and our best cells."""
    quotes, metric = published(name), METRICS[measure]
    datasets = runs.shown(list(quotes["dataset"].unique()))
    quotes = quotes[(quotes["mask"] == mask) & (quotes.get("metric", measure) == measure)]
    quotes = quotes.set_index(["dataset", "method"])
    place = {"mask": mask, "missing_rate": HEADLINE_RATE, "metric": measure}
    tidy, grid, bold = [], list[list[str]](), set[tuple[int, int]]()
    for dataset in datasets:
        ours_row, paper_row = [dataset_title(dataset), "ours"], ["", "paper"]
        for method in methods:
            ours = runs.rows(dataset, method, mask, task=metric.task)[f"test_{measure}"]
            row = {"dataset": dataset, "method": method} | place | moments(ours)
            verdict, quoted = "" if len(ours) else NOT_MEASURED, ""
            if (dataset, method) in quotes.index:
                mean, std = quotes.loc[(dataset, method), ["mean", "std"]]
                verdict = verdicts.judge(ours, mean, std, metric.floor)["verdict"]
                quoted = f"{mean:.2f} ± {std:.2f}"
                row |= {"paper_mean": mean, "paper_std": std}
            tidy.append(row | {"verdict": verdict})
            ours_row.append(_marked(ours, metric.digits, verdict))
            paper_row.append(quoted)
        means = pd.DataFrame([[row["mean"] for row in tidy[-len(methods) :]]], dtype=float)
        bold |= {(len(grid), c) for _, c in best_cells(means, metric.digits, 2, in_rows=True)}
        grid += [ours_row, paper_row] if any(paper_row[2:]) else [ours_row]
    return tidy, pd.DataFrame(grid, columns=["Dataset", "", *map(runs.title, methods)]), bold


def node_classification(runs: Runs, methods: list[str] | None = None) -> Table:
    if not runs.is_paper:
        return scores.table(runs, "node", methods)
    quoted = published("node_classification")["method"].unique()
    methods = runs.known(methods or [*quoted, *runs.own_methods])
    tidy, grid, best = _beside_paper(runs, "node_classification", methods, "uniform", "accuracy")
    parts = {f"Test accuracy in percent, uniform mask, missing rate {HEADLINE_RATE}": grid}
    own, notes, bold = [], [_KEY], dict.fromkeys(parts, best)
    for dataset, method, mask in product(runs.datasets, runs.own_methods, runs.masks):
        for rate in runs.rates(dataset=dataset, mask=mask):
            ours, theirs = (runs.accuracy(dataset, one, mask, rate) for one in (method, "goodie"))
            if gap := paired(ours, theirs):
                place = (dataset_title(dataset), method, mask, f"{rate:g}")
                own.append((*place, summary(ours), gap.text(), gap.judged(runs.tie_within)))
    if own:
        columns = ["Dataset", "Method", "Mask", "Missing rate", "Accuracy", "Minus GOODIE", ""]
        heading = "Your methods, paired over seeds, with 95% t intervals"
        parts[heading] = pd.DataFrame(own, columns=columns)
    if len(runs.frame) and not any(row["seeds"] for row in tidy):
        notes.append(
            "Only default settings at this mask and rate enter here. The other results are in "
            "the tables accuracy_by_rate, link_prediction and leaderboard."
        )
    return Table(pd.DataFrame(tidy), parts, notes, bold)


def _at_the_cap(rows: pd.DataFrame) -> int:
    """The trials that `max_epochs` ended, and not validation."""
    return sum(row.epochs == row.settings.get("max_epochs") for row in rows.itertuples())


def _link_variants(runs: Runs) -> Iterator[dict[str, Any]]:
    """Beside the paper's value at the same rate, but with no verdict: they aren't the protocol."""
    keys = ["dataset", "method", "mask", "missing_rate"]
    quotes = published("link_prediction").set_index([*keys, "metric"])["mean"]
    for (variant, *place), seeds in runs.where(task="link").groupby(
        ["variant", *keys], dropna=False
    ):
        dataset, method, mask, rate = place
        if variant or (mask and rate != HEADLINE_RATE) or method not in paper.METHODS:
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
    if not runs.is_paper:
        return scores.table(runs, "link", methods)
    tidy, parts, bold, methods = [], {}, {}, runs.known(methods)
    for metric, mask in product(("auc", "ap"), runs.masks):
        rows, grid, best = _beside_paper(runs, "link_prediction", methods, mask, metric)
        tidy += rows
        heading = f"{metric.upper()}, {regime_title(mask, HEADLINE_RATE)}"
        parts[heading], bold[heading] = grid, best
    if others := list(_link_variants(runs)):
        parts["Variants, controls and other rates"] = pd.DataFrame(others)
    trials = runs.where(task="link", variant="")
    capped = f"{_at_the_cap(trials)} of {len(trials)} default trials reached the cap on epochs."
    return Table(pd.DataFrame(tidy), parts, [_KEY] + [capped] * bool(len(trials)), bold)


def accuracy_by_rate(runs: Runs, methods: list[str]) -> Table:
    tidy, parts, bold = [], {}, {}
    for dataset, mask in product(runs.datasets, runs.masks):
        rows, grid, means = runs.where(task=runs.task, dataset=dataset, mask=[mask, ""]), [], []
        if not (rates := runs.rates(dataset=dataset, mask=mask)):
            if runs.rates(dataset=dataset) or mask != runs.masks[0]:
                continue
            mask, rates = "", [float("nan")]  # only methods that see no features were run
        for method in methods:
            for variant in sorted(rows["variant"][rows["method"] == method].unique()):
                line = [f"{runs.title(method)} {variant}"]
                found = [runs.scores(dataset, method, mask, rate, variant) for rate in rates]
                for rate, ours in zip(rates, found, strict=True):
                    line.append(_marked(ours, runs.digits - 1))
                    tidy.append((dataset, method, variant, mask, rate, *moments(ours).values()))
                grid.append(line)
                means.append([None if runs.unranked(method) else ours.mean() for ours in found])
        if grid:
            header = [f"{1 - rate:.4g}" if mask else "any" for rate in rates]
            heading = (
                f"{runs.column_title(dataset)}, {f'{mask} mask' if mask else 'structure only'}"
            )
            bold[heading] = best_cells(
                runs.sign * pd.DataFrame(means, dtype=float), runs.digits - 1, 1
            )
            parts[heading] = pd.DataFrame(grid, columns=["Observed rate", *header])
    columns = ["dataset", "method", "variant", "mask", "missing_rate", "mean", "std", "seeds"]
    absent = [dataset_title(name) for name in runs.shown() if name not in runs.datasets]
    absent += [runs.title(m) for m in methods if not (runs.is_paper or len(runs.where(method=m)))]
    notes = [f"{', '.join(absent)}: {NOT_MEASURED}."] * bool(absent)
    notes += [f"{runs.label()}."] * (not runs.is_paper)
    return Table(pd.DataFrame(tidy, columns=columns).query("seeds > 0"), parts, notes, bold)
