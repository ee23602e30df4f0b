"""The metrics. Each gives the records a column for each of its parts, such as `test_accuracy`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Metric:
    task: str
    function: str  # in `sklearn.metrics`
    parts: tuple[str, ...] = ("val", "test")
    scale: int = 1
    digits: int = 3
    floor: float = 0.02  # a mean this near to a published one is reproduced
    # Other kernels round differently. Early stopping can then pick another epoch, as a seed would.
    drift: float | None = 0.03  # how far a trial may move on other hardware; None for any way
    options: Mapping[str, Any] = field(default_factory=dict)


_PERCENT: dict[str, Any] = {"scale": 100, "digits": 2, "floor": 1}
_MACRO = {"average": "macro", "zero_division": 0}
# A task's first metric is its headline.
METRICS = {
    "accuracy": Metric("node", "accuracy_score", drift=3, **_PERCENT),
    "macro_f1": Metric("node", "f1_score", ("test",), drift=None, options=_MACRO, **_PERCENT),
    "auc": Metric("link", "roc_auc_score"),
    "ap": Metric("link", "average_precision_score", ("test",)),
}
MEASURES = {f"{part}_{name}": metric for name, metric in METRICS.items() for part in metric.parts}


def headline(task: str) -> str:
    return next(name for name, metric in METRICS.items() if metric.task == task)
