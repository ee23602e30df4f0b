"""A study's tables of scores."""

from itertools import product

import pandas as pd

from goodie.analysis.paired import Pair, paired_note, paired_table
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import FULL_SEEDS, moments, seed_count, summary, summary_note
from goodie.analysis.table import Table, best_cells
from goodie.analysis.titles import NOT_MEASURED, dataset_title, regime_title


def _regimes(runs: Runs, task: str) -> list[tuple[str, float]]:
    found = [(m, rate) for m in runs.masks for rate in runs.rates(task=task, mask=m)[::-1]]
    return found or [("", float("nan"))]  # only methods that see no features were run


def table(runs: Runs, task: str, methods: list[str] | None = None) -> Table:
    """For each mask and rate, the methods by the datasets."""
    runs, tidy, parts, bold = runs.measured_for(task), [], {}, {}
    methods = runs.known(methods or runs.methods)
    rows = runs.where(task=task, method=methods)
    rows = rows[
        (rows["variant"] == "") | ~rows["method"].isin(rows["method"][rows["variant"] == ""])
    ]
    entries = [(m, v) for m in methods for v in rows["variant"][rows["method"] == m].unique()]
    # A method with no record at all has failed, and keeps its row.
    entries += [(m, "") for m in methods if m not in set(runs.frame["method"])]
    for mask, rate in _regimes(runs, task):
        here = set(runs.where(task=task, mask=mask, missing_rate=rate)["dataset"])
        datasets = [name for name in runs.datasets if name in here]
        cells = {
            (entry, name): runs.scores(name, entry[0], mask, rate, entry[1], task)
            for entry, name in product(entries, datasets)
        }
        if not any(map(len, cells.values())):
            continue
        for ((method, variant), name), scores in cells.items():
            place = {"dataset": name, "method": method, "mask": mask, "missing_rate": rate}
            tidy.append(
                place | {"metric": runs.measure(name, task), **moments(scores), "variant": variant}
            )
        most = max(map(len, cells.values()))
        text = [
            [summary(cells[one, name], runs.digits, most) for name in datasets] for one in entries
        ]
        grid = pd.DataFrame(text, columns=[runs.column_title(name, task) for name in datasets])
        grid.insert(0, "Method", [f"{runs.title(m)} {v}".strip() for m, v in entries], True)
        means = pd.DataFrame([[cells[one, name].mean() for name in datasets] for one in entries])
        means[[bool(runs.unranked(*entry)) for entry in entries]] = float("nan")
        heading = f"{runs.label(task)}, {regime_title(mask, rate)}; {seed_count([most])}"
        parts[heading], bold[heading] = grid, best_cells(runs.sign * means, runs.digits, 1)
    columns = ["dataset", "method", "mask", "missing_rate", "metric", "mean", "std", "seeds"]
    data = pd.DataFrame(tidy, columns=[*columns, "variant"])
    notes = [f"{summary_note(data['seeds'])}, with the best in bold."]
    # The user's methods or, if the reference is one of them, all the others.
    compared = methods if runs.reference in runs.user_methods else runs.user_methods
    if len(found := differences(runs, task, compared, runs.reference)):
        parts[f"Differences from {runs.title(runs.reference)}"] = found
        notes.append(paired_note(runs, "all the rows of differences"))
    if len(runs.where(task=task)) > len(rows):
        notes.append("Variants are in the table accuracy_by_rate. List one by a name to rank it.")
    return Table(data, parts, notes, bold)


def differences(runs: Runs, task: str, methods: list[str], reference: str) -> pd.DataFrame:
    pairs = {
        (dataset_title(name), runs.title(method), mask, f"{rate:g}" if mask else ""): Pair(
            runs.scores(name, method, mask, rate, task=task),
            runs.scores(name, reference, mask, rate, task=task),
            (runs.title(method), runs.title(reference)),
        )
        for name, method, (mask, rate) in product(runs.datasets, methods, _regimes(runs, task))
        if method != reference
    }
    columns = ["Dataset", "Method", "Mask", "Missing rate"]
    return paired_table(runs, columns, pairs, f"Minus {runs.title(reference)}")


def by_rate(runs: Runs, methods: list[str]) -> Table:
    """Every score of the main task, variants included."""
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
                    line.append(summary(ours, runs.digits - 1, FULL_SEEDS))
                    tidy.append((dataset, method, variant, mask, rate, *moments(ours).values()))
                grid.append(line)
                means.append(
                    [None if runs.unranked(method, variant) else ours.mean() for ours in found]
                )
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
    absent = ", ".join(runs.title(m) for m in methods if runs.where(method=m).empty)
    notes = [f"{absent}: {NOT_MEASURED}.", f"{runs.label()}."] if absent else [f"{runs.label()}."]
    return Table(pd.DataFrame(tidy, columns=columns).query("seeds > 0"), parts, notes, bold)
