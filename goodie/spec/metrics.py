"""The metrics. Each gives the records a column for each of its parts, such as `test_accuracy`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from goodie.errors import choose


@dataclass(frozen=True)
class Metric:
    task: str
    function: str  # in `sklearn.metrics`
    title: str
    reads: Literal["classes", "ranking", "probabilities"] = "classes"
    parts: tuple[str, ...] = ("val", "test")
    scale: int = 1
    digits: int = 3
    floor: float = 0.02  # a mean this near to a published one is reproduced
    # Other kernels round differently. Early stopping can then pick another epoch, as a seed would.
    drift: float | None = 0.03  # how far a trial may move on other hardware; None for any way
    options: Mapping[str, Any] = field(default_factory=dict)
    two_classes: bool = False  # a node task has it too, if it has two classes
    is_loss: bool = False

    def applies(self, task: str, classes: int) -> bool:
        return task == self.task or (self.two_classes and classes == 2)


_PERCENT: dict[str, Any] = {"scale": 100, "digits": 2, "floor": 1}
_MACRO: dict[str, Any] = {"drift": None, "options": {"average": "macro", "zero_division": 0}}
# A task's first metric is its headline, unless the dataset has its own.
METRICS = {
    "accuracy": Metric("node", "accuracy_score", "accuracy", drift=3, **_PERCENT),
    "macro_f1": Metric("node", "f1_score", "macro-F1", **_MACRO, **_PERCENT),
    "auc": Metric("link", "roc_auc_score", "AUC", "ranking", two_classes=True),
    "ap": Metric("link", "average_precision_score", "AP", "ranking", ("test",)),
    "log_loss": Metric(
        "node", "log_loss", "log loss", "probabilities", ("test",), drift=None, is_loss=True
    ),
}
MEASURES = {f"{part}_{name}": metric for name, metric in METRICS.items() for part in metric.parts}
STOPPING = [name for name, metric in METRICS.items() if "val" in metric.parts]  # a dataset's choice


def headline(task: str) -> str:
    return next(name for name, metric in METRICS.items() if metric.task == task)


def choose_metric(kind: str, text: str, names: list[str] | None = None) -> str:
    """Also as macro-F1, ROC AUC or test_accuracy."""
    spelled = "_".join(text.lower().replace("-", " ").split())
    return choose(kind, spelled.removeprefix("test_").removeprefix("roc_"), names or METRICS)
