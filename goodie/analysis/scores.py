"""A study's own tables of scores, with its methods and datasets and nothing of the paper's."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from goodie.analysis.runs import Runs
from goodie.analysis.statistics import holm, moments, p_text, paired, seed_count, summary
from goodie.analysis.table import Table, best_cells
from goodie.analysis.titles import dataset_title, regime_title

PAIRED_KEY = (
    "Differences are paired over seeds, with 95% t intervals. Only Holm's p corrects for all the "
    "rows. A tie needs its interval within ±{:g}, and a wider one that includes 0 is inconclusive."
)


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
    entrants = [(m, v) for m in methods for v in rows["variant"][rows["method"] == m].unique()]
    # A method with no record at all has failed, and keeps its row.
    entrants += [(m, "") for m in methods if m not in set(runs.frame["method"])]
    for mask, rate in _regimes(runs, task):
        here = set(runs.where(task=task, mask=mask, missing_rate=rate)["dataset"])
        datasets = [name for name in runs.datasets if name in here]
        cells = {
            (entrant, name): runs.scores(name, entrant[0], mask, rate, entrant[1], task)
            for entrant, name in product(entrants, datasets)
        }
        if not any(map(len, cells.values())):
            continue
        for ((method, variant), name), scores in cells.items():
            place = {"dataset": name, "method": method, "mask": mask, "missing_rate": rate}
            tidy.append(
                place | {"metric": runs.measure(name, task), **moments(scores), "variant": variant}
            )
        most = max(map(len, cells.values()))
        text = [[_cell(runs, cells[one, name], most) for name in datasets] for one in entrants]
        grid = pd.DataFrame(text, columns=[runs.column_title(name, task) for name in datasets])
        grid.insert(0, "Method", [f"{runs.title(m)} {v}".strip() for m, v in entrants], True)
        means = pd.DataFrame([[cells[one, name].mean() for name in datasets] for one in entrants])
        means[[bool(runs.unranked(method)) for method, _ in entrants]] = float("nan")
        heading = f"{runs.label(task)}, {regime_title(mask, rate)}; {seed_count([most])}"
        parts[heading], bold[heading] = grid, best_cells(runs.sign * means, runs.digits, 1)
    notes = ["Mean ± standard deviation over seeds, with the best mean in bold."]
    if len(differences := pd.DataFrame(_differences(runs, task, methods))):
        differences["Holm's p"] = list(map(p_text, holm(differences["Holm's p"])))
        parts[f"Differences from {runs.title(runs.reference)}"] = differences
        notes.append(PAIRED_KEY.format(runs.tie_within))
    if len(runs.where(task=task)) > len(rows):
        notes.append("Variants are in the table accuracy_by_rate. List one by a name to rank it.")
    columns = ["dataset", "method", "mask", "missing_rate", "metric", "mean", "std", "seeds"]
    return Table(pd.DataFrame(tidy, columns=[*columns, "variant"]), parts, notes, bold)


def _cell(runs: Runs, scores: pd.Series, most: int) -> str:
    return summary(scores, runs.digits) + f" (n={len(scores)})" * (0 < len(scores) < most)


def _differences(runs: Runs, task: str, methods: list[str]) -> Iterator[dict[str, Any]]:
    """Of the user's methods or, if the reference is one of them, of all the others."""
    reference = runs.reference
    compared = methods if reference in runs.own_methods else runs.own_methods
    for name, method, (mask, rate) in product(runs.datasets, compared, _regimes(runs, task)):
        ours, theirs = (runs.scores(name, m, mask, rate, task=task) for m in (method, reference))
        if method != reference and (gap := paired(ours, theirs)):
            yield {
                "Dataset": dataset_title(name),
                "Method": runs.title(method),
                "Mask": mask,
                "Missing rate": f"{rate:g}" if mask else "",
                f"Minus {runs.title(reference)}": gap.text(runs.digits),
                "Outcome": gap.judged(runs.tie_within, runs.sign),
                "Holm's p": gap.p,
            }
