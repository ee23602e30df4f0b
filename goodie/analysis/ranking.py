"""The leaderboard: every method on the same cells, against the reference."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from goodie.analysis.paired import Compared, compare, pair, paired_note
from goodie.analysis.runs import Runs, seconds, timed_on
from goodie.analysis.statistics import Difference, seed_count
from goodie.analysis.table import Table, best_cells
from goodie.analysis.titles import NOT_MEASURED, dataset_title, regime_title

_COLUMNS = ["mask", "missing_rate", "method", "rank", "accuracy", "difference", "margin", "outcome"]
_COLUMNS += ["seconds", "datasets", "seeds", "holm_p", "timed_on", "by_dataset"]


def _scored(runs: Runs, method: str, mask: str, rate: float) -> pd.DataFrame:
    """The scores and times, by dataset and seed."""
    found = {dataset: runs.rows(dataset, method, mask, rate) for dataset in runs.datasets}
    needed = ["score", "device", "seconds", "cpu_seconds"]
    return pd.concat({name: rows[needed] for name, rows in found.items()}).dropna(subset="score")


def _regime(runs: Runs, methods: list[str], mask: str, rate: float) -> list[dict[str, Any]]:
    cells = {method: _scored(runs, method, mask, rate) for method in methods}
    cells = {method: cell for method, cell in cells.items() if len(cell)}
    if not (ranked := [method for method in cells if not runs.unranked(method)]):
        return []
    # Every dataset weighs the same in every seed, so seeds are paired as wholes.
    scores = pd.concat([cells[method]["score"] for method in ranked], axis=1, join="inner")
    if (common := scores.iloc[:, 0].unstack(0).dropna()).empty:
        return []
    kept = list(product(common.columns, common.index))
    used = {m: cell.loc[kept] for m, cell in cells.items() if set(kept) <= set(cell.index)}
    by_seed = pd.DataFrame({m: cell["score"].groupby(level=1).mean() for m, cell in used.items()})
    standing = runs.sign * by_seed.mean()
    ranks = standing[ranked].round(9).rank(method="min", ascending=False)
    order = sorted(used, key=lambda m: (ranks.get(m, len(used)), -standing[m]))
    rows, others = [], [m for m in order if m != runs.reference and runs.reference in used]
    compared = compare(runs, {m: pair(runs, by_seed, m, runs.reference) for m in others})
    for method in order:
        row = {
            "mask": mask,
            "missing_rate": rate,
            "method": method,
            "rank": ranks.get(method),
            "accuracy": by_seed[method].mean(),
            "seconds": seconds(used[method]).mean(),
            "timed_on": timed_on(used[method]),
            "datasets": ", ".join(map(dataset_title, common.columns)),
            "seeds": len(common),
            "by_dataset": used[method]["score"].groupby(level=0, sort=False).mean().to_dict(),
            "outcome": "",
        }
        if one := compared.get(method):
            row |= {
                "difference": one.difference.mean,
                "margin": one.difference.margin,
                "outcome": one.outcome if method in ranks else "more labels",
                "holm_p": one.holm_p,
            }
        rows.append(row)
    return rows


def contenders(runs: Runs) -> list[str]:
    """The methods of the main task, and those that have no record at all."""
    run = set(runs.where(task=runs.task, variant="")["method"])
    return [method for method in runs.methods if method in run or method in runs.ranked]


def standings(runs: Runs) -> pd.DataFrame:
    methods = contenders(runs)
    regimes = [(mask, rate) for mask in runs.masks for rate in runs.rates(mask=mask)]
    rows = (row for regime in regimes or [("", 0)] for row in _regime(runs, methods, *regime))
    return pd.DataFrame(rows if len(runs.frame) else [], columns=_COLUMNS)


def _shown(runs: Runs, row: Any) -> dict[str, str]:
    names = runs.title(row.method), runs.title(runs.reference)
    difference, digits = Difference(row.difference, row.margin, row.seeds), runs.digits
    cells = Compared(difference, row.outcome, row.holm_p, names).cells(f"Minus {names[1]}", digits)
    return {
        "Rank": "unranked" if pd.isna(row.rank) else f"{row.rank:.0f}",
        "Method": runs.title(row.method),
        **{runs.column_title(d): f"{mean:.{digits - 1}f}" for d, mean in row.by_dataset.items()},
        "Mean": f"{row.accuracy:.{digits}f}",
        **(cells if row.outcome else dict.fromkeys(cells, "")),
        "Seconds a trial": f"{row.seconds:.2f}{row.timed_on}",
    }


def leaderboard(runs: Runs) -> Table:
    data, parts, bold, notes = standings(runs), {}, {}, []
    regimes = data.groupby(["mask", "missing_rate", "datasets", "seeds"], sort=False)
    for (mask, rate, datasets, seeds), rows in regimes:
        regime = regime_title(mask, rate).capitalize()
        heading = f"{regime}: {datasets}; {seed_count([seeds])}"
        parts[heading] = pd.DataFrame(_shown(runs, row) for row in rows.itertuples())
        means = runs.sign * pd.DataFrame(list(rows["by_dataset"]))
        means[rows["rank"].isna().to_numpy()] = float("nan")
        first = {(int(row), 2 + means.shape[1]) for row in np.flatnonzero(rows["rank"] == 1)}
        bold[heading] = {*best_cells(means, runs.digits - 1, 2), *first}
        absent = [runs.title(m) for m in contenders(runs) if m not in set(rows["method"])]
        run = runs.where(task=runs.task, mask=mask, missing_rate=rate)["dataset"].unique()
        partial = (name for name in run if name not in rows["by_dataset"].iloc[0])
        absent += [f"some method on {dataset_title(name)}" for name in partial]
        if absent:
            notes.append(f"{regime}: {', '.join(absent)} {NOT_MEASURED}.")
    key = paired_note(runs, "the rows of one mask and rate")
    notes.insert(
        0,
        f"{runs.label()}. {key}"
        if parts
        else f"A condition that every ranked method has: {NOT_MEASURED}.",
    )
    notes += runs.unranked_notes(data["method"].unique())
    if data["timed_on"].any():
        notes.append("A time from a GPU includes any wait for other jobs on its card.")
    data["timed_on"] = data["timed_on"].astype(str).str.strip(" ()").replace("", "CPU")
    return Table(data.drop(columns="by_dataset"), parts, notes, bold)
