"""GOODIE's variants, selected once for every figure, table and test of them."""

from collections.abc import Iterable, Sequence

import pandas as pd

from goodie.analysis.runs import Runs, seconds
from goodie.analysis.selection import USUAL_RATE


def ablation(
    runs: Runs, dataset: str, mask: str, key: str, values: Sequence[str]
) -> dict[float, pd.DataFrame]:
    """For each rate that has the first value and another, the accuracy by seed and value.

    Only on shared seeds: the default has often run on more, which would shift its mean.
    """
    by_rate = {}
    for rate in runs.rates(task="node", dataset=dataset, mask=mask):
        found = {value: runs.goodie_with(dataset, {key: value}, mask, rate) for value in values}
        first = found[values[0]]
        # The dataset's own loss has two names, such as pseudocon and exact.
        others = {v: rows for v, rows in found.items() if len(rows) and rows is not first}
        if len(first) and others:
            scores = {v: rows["test_accuracy"] for v, rows in ({values[0]: first} | others).items()}
            by_rate[rate] = pd.concat(scores, axis=1, join="inner")
    return {rate: frame for rate, frame in by_rate.items() if len(frame)}


def over_rates(
    by_rate: dict[float, pd.DataFrame], values: Iterable[str]
) -> tuple[pd.DataFrame, list[float]]:
    """Each seed's mean over the rates that have all the values, and those rates."""
    whole = {rate: frame for rate, frame in by_rate.items() if set(values) <= set(frame)}
    first, *rest = whole.values() or [pd.DataFrame()]
    return (sum(rest, first) / (1 + len(rest))).dropna(), list(whole)


def lambdas(runs: Runs, **changes: str) -> list[float]:
    """Those that GOODIE ran with at the usual rate, with these settings."""
    used = runs.where(task="node", method="goodie", missing_rate=USUAL_RATE)["settings"]
    values = (one["lambda"] for one in used if changes.items() <= one.items())
    return sorted({value for value in values if not isinstance(value, list)})  # or folds chose it


def by_lambda(
    runs: Runs,
    dataset: str,
    values: Sequence[float],
    mask: str = "uniform",
    column: str = "test_accuracy",
    **changes: str,
) -> pd.DataFrame:
    """By seed and λ."""
    found = {v: runs.goodie_with(dataset, changes | {"lambda": v}, mask)[column] for v in values}
    return pd.concat(found, axis=1).sort_index() if found else pd.DataFrame()


def best_lambda(runs: Runs, dataset: str, values: Sequence[float], contrast: str) -> float | None:
    """On validation, once some seed has the whole sweep."""
    sweep = by_lambda(runs, dataset, values, column="val_accuracy", contrast=contrast).dropna()
    return float(sweep.mean().idxmax()) if len(sweep) else None


def epoch_milliseconds(runs: Runs, dataset: str, values: Sequence[float]) -> pd.DataFrame:
    """By seed, for both forms on like hardware: the median over the λ that ran there."""
    times = {}
    for form in ("exact", "scaled"):
        found = (runs.goodie_with(dataset, {"contrast": form, "lambda": v}) for v in values)
        rows = pd.concat(found, ignore_index=True)
        each = 1000 * seconds(rows, "train_").astype(float) / rows["epochs"].astype(float)
        times[form] = each.groupby([rows["hardware"], rows["seed"]]).median()
    return pd.concat(times, axis=1).dropna().groupby("seed").mean()
