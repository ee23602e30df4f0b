"""The leaderboard: every method on the same cells, against GOODIE."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from goodie.analysis.runs import NOT_MEASURED, Runs, dataset_title, method_title
from goodie.analysis.statistics import Difference, paired
from goodie.analysis.table import Table
from goodie.analysis.tables import accuracy_by_rate
from goodie.methods.registry import METHODS
from goodie.methods.settings import MASKS

_FROM_THE_PAPER = ("goodie", "fp", "lp", "gcn")
_COLUMNS = ["mask", "missing_rate", "method", "rank", "accuracy", "difference", "margin", "outcome"]
_COLUMNS += ["seconds", "datasets", "seeds", "by_dataset"]


def entrants(runs: Runs) -> list[str]:
    """The rivals, the controls and the user's methods, with four of the paper's."""
    run = set(runs.where(task="node", variant="")["method"])
    return [
        m
        for m in runs.methods
        if m in run and (m in _FROM_THE_PAPER or m not in METHODS or not METHODS[m].in_paper)
    ]


def _is_ranked(method: str) -> bool:
    return method not in METHODS or METHODS[method].ranked


def _regime(runs: Runs, methods: list[str], mask: str, rate: float) -> Iterator[dict[str, Any]]:
    cells = {
        method: pd.concat({name: runs.cell(name, method, mask, rate) for name in runs.datasets})
        for method in methods
    }
    ranked = pd.concat(
        {m: cells[m]["test_accuracy"] for m in methods if _is_ranked(m)}, axis=1, join="inner"
    )
    # Every dataset weighs the same in every seed, so seeds are paired as wholes.
    common = ranked.iloc[:, 0].unstack(0).dropna()
    if common.empty:
        return
    kept = list(product(common.columns, common.index))
    rows = {m: cell.loc[kept] for m, cell in cells.items() if set(kept) <= set(cell.index)}
    by_seed = {m: cell["test_accuracy"].groupby(level=1).mean() for m, cell in rows.items()}
    gaps = {m: paired(by_seed[m], by_seed["goodie"]) if "goodie" in rows else None for m in rows}
    standing = pd.Series({m: by_seed[m].mean() for m in rows if _is_ranked(m)}).round(9)
    ranks = standing.rank(method="min", ascending=False)
    for method in sorted(rows, key=lambda m: (ranks.get(m, len(rows)), -by_seed[m].mean())):
        gap, used = gaps[method], rows[method]
        yield {
            "mask": mask,
            "missing_rate": rate,
            "method": method,
            "rank": ranks.get(method),
            "accuracy": by_seed[method].mean(),
            "seconds": used["cpu_seconds"].where(used["device"] == "cpu", used["seconds"]).mean(),
            "datasets": ", ".join(map(dataset_title, common.columns)),
            "seeds": len(common),
            "by_dataset": used["test_accuracy"].groupby(level=0, sort=False).mean().to_dict(),
        } | _against_goodie(method, gap)


def _against_goodie(method: str, gap: Difference | None) -> dict[str, Any]:
    if gap is None or method == "goodie":
        return {"outcome": ""}
    return {
        "difference": gap.mean,
        "margin": gap.margin,
        "outcome": gap.outcome if _is_ranked(method) else "more labels",
    }


def standings(runs: Runs) -> pd.DataFrame:
    methods = entrants(runs)
    rows: list[dict[str, Any]] = []
    if any(map(_is_ranked, methods)):
        for mask in MASKS:
            for rate in runs.rates(mask=mask):
                rows += _regime(runs, methods, mask, rate)
    return pd.DataFrame(rows, columns=_COLUMNS)


def leaderboard(runs: Runs) -> Table:
    data, parts = standings(runs), {}
    for (mask, rate, datasets, seeds), rows in data.groupby(
        ["mask", "missing_rate", "datasets", "seeds"], sort=False
    ):
        parts[f"{mask.title()} mask, missing rate {rate:g}: {datasets}; {seeds} seeds"] = (
            pd.DataFrame(
                {
                    "Rank": "unranked" if pd.isna(row.rank) else f"{row.rank:.0f}",
                    "Method": method_title(row.method),
                    **{dataset_title(name): f"{mean:.1f}" for name, mean in row.by_dataset.items()},
                    "Mean": f"{row.accuracy:.2f}",
                    "Minus GOODIE": Difference(row.difference, row.margin, seeds).text()
                    if row.outcome
                    else "",
                    "Outcome": row.outcome,
                    "Seconds a trial": f"{row.seconds:.2f}",
                }
                for row in rows.itertuples()
            )
        )
    notes = [] if parts else [f"A cell that every ranked method has: {NOT_MEASURED}."]
    rivals = [name for name, method in METHODS.items() if not method.in_paper]
    for heading, part in accuracy_by_rate(runs, rivals).parts.items():
        parts[f"All cells of the rivals and controls: {heading}"] = part
    if "lp-all-labels" in set(data["method"]):
        notes.append("LP, all labels also propagates the validation labels, so it is never ranked.")
    return Table(data.drop(columns="by_dataset"), parts, notes)
