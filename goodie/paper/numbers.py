"""The published numbers. They are never shown as measured here."""

from collections import defaultdict

import pandas as pd

from goodie.data.datasets import DATASETS
from goodie.paper.grid import LAMBDAS
from goodie.paths import PUBLISHED

CREDIT = "Values marked “paper” are published ones (Yun et al., KDD 2025), not measured here."
LOSS_WITHOUT_FEATURES = (0.7, 4.8)  # the manuscript's range, in percent of GOODIE's accuracy


def published(name: str) -> pd.DataFrame:
    return pd.read_csv(PUBLISHED / f"{name}.csv")


def headline_accuracies(dataset: str, mask: str) -> dict[str, float]:
    """By method. The λ heat map has some of GOODIE's that the table lacks."""
    sweep, table = published("lambda_sensitivity"), published("node_classification")
    default = DATASETS[dataset].defaults("node", mask)["lambda"] if dataset in DATASETS else None
    rows = pd.concat([sweep[sweep["lambda"] == default].assign(method="goodie"), table])
    rows = rows[(rows["dataset"] == dataset) & (rows["mask"] == mask)]
    return dict(zip(rows["method"], rows["mean"], strict=True))


def lambda_cells() -> dict[str, dict[tuple[str, float], str]]:
    """The heat maps' legible cells, in brackets: by mask, and then by dataset and λ."""
    cells = defaultdict[str, dict[tuple[str, float], str]](dict)
    for row in published("lambda_sensitivity").to_dict("records"):
        cells[row["mask"]][row["dataset"], row["lambda"]] = f"[{row['mean']:.1f}]"
    return cells


def lambda_ranges() -> pd.Series:
    """The best λ minus the worst, where the heat maps are legible in full."""
    rows = published("lambda_sensitivity").groupby(["dataset", "mask"], sort=False)["mean"]
    return (rows.max() - rows.min())[rows.size() == len(LAMBDAS)].round(1)
