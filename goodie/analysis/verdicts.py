"""A verdict on each published number."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from goodie.analysis.runs import NOT_MEASURED, Runs, published

FULL_SEEDS = 10
_ROUNDING = 1e-9
REPRODUCED, MISSED = "reproduced", "not reproduced"


def judge(ours: pd.Series, mean: float, std: float, floor: float) -> dict[str, Any]:
    """Within two standard errors of the difference, or within `floor` if that is wider.

    With no published deviation, only `floor` applies.
    """
    if ours.empty:
        return {"seeds": 0, "verdict": NOT_MEASURED}
    error = math.sqrt(ours.var(ddof=0) / len(ours) + std**2 / FULL_SEEDS)
    tolerance, gap = floor if math.isnan(error) else max(floor, 2 * error), ours.mean() - mean
    verdict = REPRODUCED if abs(gap) <= tolerance + _ROUNDING else MISSED
    return {
        "mean": ours.mean(),
        "std": ours.std(ddof=0),
        "seeds": len(ours),
        "difference": gap,
        "tolerance": tolerance,
        "verdict": verdict if len(ours) >= FULL_SEEDS else f"{verdict} (provisional)",
    }


def _judged(runs: Runs) -> Iterator[dict[str, Any]]:
    for table in ("node_classification", "link_prediction", "lambda_sensitivity"):
        for row in published(table).to_dict("records"):
            cell = {"table": table, "method": "goodie", "metric": "accuracy", **row}
            mean, std = cell.pop("mean"), cell.pop("std", math.nan)
            place, is_link = (row["mask"], row["missing_rate"]), table == "link_prediction"
            if "lambda" in row:
                ours = runs.goodie_with(row["dataset"], "lambda", row["lambda"], *place)
            else:
                ours = runs.cell(
                    row["dataset"], row["method"], *place, task="link" if is_link else "node"
                )
            verdict = judge(ours[f"test_{cell['metric']}"], mean, std, 0.02 if is_link else 1)
            yield cell | {"paper_mean": mean, "paper_std": std} | verdict


def verdicts(runs: Runs) -> pd.DataFrame:
    cell = ["table", "dataset", "method", "mask", "missing_rate", "lambda", "metric"]
    numbers = ["mean", "std", "seeds", "paper_mean", "paper_std", "difference", "tolerance"]
    return pd.DataFrame(_judged(runs), columns=[*cell, *numbers, "verdict"])


def tally(judged: pd.DataFrame) -> pd.DataFrame:
    """For each published table, its cells by verdict. A provisional one counts as neither kind."""
    kinds = judged["verdict"].mask(judged["verdict"].str.endswith("(provisional)"), "provisional")
    counts = pd.crosstab(judged["table"], kinds)
    order = [REPRODUCED, MISSED, "provisional", NOT_MEASURED]
    return counts.reindex(index=judged["table"].unique(), columns=order, fill_value=0)
