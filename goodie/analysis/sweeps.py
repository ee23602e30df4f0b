"""GOODIE's variants, selected once for both the claims and the figures."""

from collections.abc import Sequence

import pandas as pd

from goodie.analysis import paper
from goodie.analysis.runs import Runs, seconds


def ablation(
    runs: Runs, dataset: str, key: str, values: Sequence[str]
) -> dict[float, pd.DataFrame]:
    """For each rate that has the first value and another, the accuracy by seed and value.

    Only on shared seeds: the default has often run on more, which would shift its mean.
    """
    by_rate = {}
    for rate in runs.rates(dataset=dataset, mask="uniform"):
        found = {value: runs.goodie_with(dataset, {key: value}, rate=rate) for value in values}
        scores = {value: rows["test_accuracy"] for value, rows in found.items() if len(rows)}
        if values[0] in scores and len(scores) > 1:
            by_rate[rate] = pd.concat(scores, axis=1, join="inner")
    return {rate: frame for rate, frame in by_rate.items() if len(frame)}


def over_rates(by_rate: dict[float, pd.DataFrame], width: int) -> tuple[pd.DataFrame, int]:
    """Each seed's mean over the rates that have all `width` values, and their number."""
    whole = [frame for frame in by_rate.values() if frame.shape[1] == width]
    means = (sum(whole[1:], whole[0]) / len(whole)).dropna() if whole else pd.DataFrame()
    return means, len(whole)


def by_lambda(
    runs: Runs, dataset: str, mask: str = "uniform", column: str = "test_accuracy", **changes: str
) -> pd.DataFrame:
    """By seed and λ."""
    found = {v: runs.goodie_with(dataset, changes | {"lambda": v}, mask) for v in paper.LAMBDAS}
    return pd.concat({value: rows[column] for value, rows in found.items()}, axis=1).sort_index()


def scaled_lambda(runs: Runs, dataset: str) -> float | None:
    """The scaled loss's best λ on validation, once some seed has the whole sweep."""
    sweep = by_lambda(runs, dataset, column="val_accuracy", contrast="scaled").dropna()
    return float(sweep.mean().idxmax()) if len(sweep) else None


def epoch_milliseconds(runs: Runs, dataset: str) -> pd.DataFrame:
    """By seed, for both forms on like hardware: the median over the λ that ran there."""
    times = {}
    for form in ("exact", "scaled"):
        found = (runs.goodie_with(dataset, {"contrast": form, "lambda": v}) for v in paper.LAMBDAS)
        rows = pd.concat(found, ignore_index=True)
        each = 1000 * seconds(rows, "train_").astype(float) / rows["epochs"].astype(float)
        times[form] = each.groupby([rows["hardware"], rows["seed"]]).median()
    return pd.concat(times, axis=1).dropna().groupby("seed").mean()
