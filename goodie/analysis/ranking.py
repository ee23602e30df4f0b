"""The leaderboard: every method on the same cells, against GOODIE."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from goodie.analysis import paper
from goodie.analysis.runs import NOT_MEASURED, Runs, dataset_title, method_title, seconds
from goodie.analysis.statistics import Difference, paired
from goodie.analysis.table import Table
from goodie.analysis.tables import accuracy_by_rate
from goodie.methods import METHODS

_KEPT = ("goodie", "fp", "lp", "gcn")
_COLUMNS = ["mask", "missing_rate", "method", "rank", "accuracy", "difference", "margin", "outcome"]
_COLUMNS += ["seconds", "datasets", "seeds", "by_dataset"]


def is_ranked(method: str) -> bool:
    return method not in METHODS or not METHODS[method].unranked


def _regime(runs: Runs, methods: list[str], mask: str, rate: float) -> Iterator[dict[str, Any]]:
    cells = {m: pd.concat({d: runs.rows(d, m, mask, rate) for d in runs.datasets}) for m in methods}
    scores = [cells[method]["test_accuracy"] for method in methods if is_ranked(method)]
    # Every dataset weighs the same in every seed, so seeds are paired as wholes.
    common = pd.concat(scores, axis=1, join="inner").iloc[:, 0].unstack(0).dropna()
    if common.empty:
        return
    kept = list(product(common.columns, common.index))
    rows = {m: cell.loc[kept] for m, cell in cells.items() if set(kept) <= set(cell.index)}
    by_seed = {m: cell["test_accuracy"].groupby(level=1).mean() for m, cell in rows.items()}
    reference = by_seed.get("goodie", pd.Series(dtype=float))
    standing = pd.Series({m: by_seed[m].mean() for m in rows if is_ranked(m)}).round(9)
    ranks = standing.rank(method="min", ascending=False)
    for method in sorted(rows, key=lambda m: (ranks.get(m, len(rows)), -by_seed[m].mean())):
        used = rows[method]
        row = {
            "mask": mask,
            "missing_rate": rate,
            "method": method,
            "rank": ranks.get(method),
            "accuracy": by_seed[method].mean(),
            "seconds": seconds(used).mean(),
            "datasets": ", ".join(map(dataset_title, common.columns)),
            "seeds": len(common),
            "by_dataset": used["test_accuracy"].groupby(level=0, sort=False).mean().to_dict(),
            "outcome": "",
        }
        if method != "goodie" and (gap := paired(by_seed[method], reference)):
            outcome = gap.outcome if is_ranked(method) else "more labels"
            row |= {"difference": gap.mean, "margin": gap.margin, "outcome": outcome}
        yield row


def entrants(runs: Runs) -> list[str]:
    """The rivals, the controls and the user's methods, with four of the paper's."""
    run = set(runs.where(task="node", variant="")["method"]) - set(paper.METHODS).difference(_KEPT)
    return [method for method in runs.methods if method in run]


def standings(runs: Runs) -> pd.DataFrame:
    methods = entrants(runs)
    regimes = ((mask, rate) for mask in runs.masks for rate in runs.rates(mask=mask))
    rows = (row for regime in regimes for row in _regime(runs, methods, *regime))
    return pd.DataFrame(rows if any(map(is_ranked, methods)) else [], columns=_COLUMNS)


def _shown(row: Any) -> dict[str, str]:
    return {
        "Rank": "unranked" if pd.isna(row.rank) else f"{row.rank:.0f}",
        "Method": method_title(row.method),
        **{dataset_title(name): f"{mean:.1f}" for name, mean in row.by_dataset.items()},
        "Mean": f"{row.accuracy:.2f}",
        "Minus GOODIE": row.outcome and Difference(row.difference, row.margin, row.seeds).text(),
        "Outcome": row.outcome,
        "Seconds a trial": f"{row.seconds:.2f}",
    }


def leaderboard(runs: Runs) -> Table:
    data, parts = standings(runs), {}
    regimes = data.groupby(["mask", "missing_rate", "datasets", "seeds"], sort=False)
    for (mask, rate, datasets, seeds), rows in regimes:
        heading = f"{mask.title()} mask, missing rate {rate:g}: {datasets}; {seeds} seeds"
        parts[heading] = pd.DataFrame(map(_shown, rows.itertuples()))
    notes = [] if parts else [f"A cell that every ranked method has: {NOT_MEASURED}."]
    rivals = [name for name in METHODS if name not in (*paper.METHODS, "quilt")]  # with the curves
    for heading, part in accuracy_by_rate(runs, rivals).parts.items():
        parts[f"All cells of the rivals and controls: {heading}"] = part
    for method in (METHODS[name] for name in data["method"].unique() if not is_ranked(name)):
        notes.append(f"{method.title} {method.unranked}, so it is never ranked.")
    return Table(data.drop(columns="by_dataset"), parts, notes)
