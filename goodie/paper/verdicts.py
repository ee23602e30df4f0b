"""A verdict on each published number."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from goodie.analysis.runs import Runs
from goodie.analysis.statistics import FULL_SEEDS, moments
from goodie.analysis.table import Table
from goodie.analysis.titles import NOT_MEASURED, dataset_title, method_title
from goodie.paper.numbers import CREDIT, published
from goodie.spec.metrics import METRICS

_ROUNDING = 1e-9
WIDE = 3  # times a metric's floor: a tolerance above that would pass almost any method
REPRODUCED, VAGUE, MISSED = "reproduced", "too noisy to tell", "not reproduced"
PROVISIONAL = "provisional"
_TABLES = {
    "node_classification": "Node classification",
    "link_prediction": "Link prediction",
    "lambda_sensitivity": "λ sweep",
}


def qualified(verdict: str, is_final: bool) -> str:
    return verdict if is_final else f"{verdict} ({PROVISIONAL})"


def judge(ours: pd.Series, mean: float, std: float, floor: float) -> dict[str, Any]:
    """Within two standard errors of the difference, or within `floor` if that is wider.

    With no published deviation, only `floor` applies.
    """
    if ours.empty:
        return {"seeds": 0, "verdict": NOT_MEASURED}
    error = math.sqrt(ours.var(ddof=0) / len(ours) + std**2 / FULL_SEEDS)
    tolerance, difference = (
        floor if math.isnan(error) else max(floor, 2 * error),
        ours.mean() - mean,
    )
    # Equal in every printed digit is no luck, however much the seeds differ.
    is_equal = max(abs(difference), abs(ours.std(ddof=0) - std)) <= floor / 200
    verdict = REPRODUCED if tolerance <= WIDE * floor or is_equal else VAGUE
    verdict = qualified(
        verdict if abs(difference) <= tolerance + _ROUNDING else MISSED, len(ours) >= FULL_SEEDS
    )
    return moments(ours) | {"difference": difference, "tolerance": tolerance, "verdict": verdict}


def _each(runs: Runs) -> Iterator[dict[str, Any]]:
    for name in _TABLES:
        for quote in published(name).to_dict("records"):
            row = {"table": name, "method": "goodie", "metric": "accuracy", **quote}
            mean, std = row.pop("mean"), row.pop("std", math.nan)
            place, metric = (row["mask"], row["missing_rate"]), METRICS[row["metric"]]
            if "lambda" in row:
                ours = runs.goodie_with(row["dataset"], {"lambda": row["lambda"]}, *place)
            else:
                ours = runs.rows(row["dataset"], row["method"], *place, task=metric.task)
            verdict = judge(ours[f"test_{row['metric']}"], mean, std, metric.floor)
            yield row | {"paper_mean": mean, "paper_std": std} | verdict


def _shown(row: dict[str, Any]) -> dict[str, Any]:
    what = row["metric"] if pd.isna(row["lambda"]) else f"λ = {row['lambda']:g}"
    text = {"Dataset": dataset_title(row["dataset"]), "Method": method_title(row["method"])}
    text |= {"Mask": row["mask"], "Condition": what, "Paper": f"{row['paper_mean']:g}"}
    for title, name in (("Ours", "mean"), ("Difference", "difference"), ("Tolerance", "tolerance")):
        text[title] = f"{row[name]:z.{METRICS[row['metric']].digits}f}" if row["seeds"] else ""
    return text | {"Seeds": row["seeds"], "Verdict": row["verdict"]}


def judged(runs: Runs) -> pd.DataFrame:
    place = ["table", "dataset", "method", "mask", "missing_rate", "lambda", "metric"]
    numbers = ["mean", "std", "seeds", "paper_mean", "paper_std", "difference", "tolerance"]
    return pd.DataFrame(_each(runs), columns=[*place, *numbers, "verdict"])


def counts(cells: pd.DataFrame) -> pd.DataFrame:
    """By table and verdict. A provisional one is of no other kind."""
    kinds = cells["verdict"].replace(rf".*\(({PROVISIONAL})\)", r"\1", regex=True)
    order = [REPRODUCED, VAGUE, MISSED, PROVISIONAL, NOT_MEASURED]
    return pd.crosstab(cells["table"], kinds).reindex(index=_TABLES, columns=order, fill_value=0)


def table(runs: Runs) -> Table:
    cells = judged(runs)
    total = counts(cells).rename(index=_TABLES, columns=str.capitalize)
    each = pd.DataFrame(map(_shown, cells.to_dict("records")))
    parts = {"Counts": total.reset_index(names="Published numbers"), "Each number": each}
    return Table(cells, parts, [CREDIT])
