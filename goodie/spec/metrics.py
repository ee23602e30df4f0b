"""Every metric, for studies and for users' graphs. A new one needs only its line here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from goodie.errors import choose


@dataclass(frozen=True)
class Metric:
    task: str
    function: str  # in `goodie.tasks.metrics`, or else in `sklearn.metrics`
    title: str
    # A "linked ranking" leaves out the pairs with a node that has no training edge. "ranks" are
    # those of the held-out edges among all non-neighbours.
    reads: Literal["answers", "ranking", "probabilities", "linked ranking", "ranks"] = "answers"
    parts: tuple[str, ...] = ("val", "test")  # a record has a column for each, as `test_accuracy`
    scale: int = 1
    digits: int = 3
    floor: float = 0.02  # a mean this near to a published one is reproduced
    # Other kernels round differently. Early stopping can then pick another epoch, as a seed would.
    drift: float | None = 0.03  # how far a trial may move on other hardware; None for any way
    options: Mapping[str, Any] = field(default_factory=dict)
    two_classes: bool = False  # a node task has it too, if it has two classes
    is_loss: bool = False
    # `predict` offers a metric that has these. It answers with the class of the largest
    # probability / share^power, for the power at which the probabilities expect the best macro-F1.
    powers: tuple[float, ...] = ()

    def applies(self, task: str, classes: int) -> bool:
        return task == self.task or (self.two_classes and classes == 2)

    @property
    def heading(self) -> str:
        return self.title[0].upper() + self.title[1:]

    def spell(self, value: float) -> str:
        """Of a value that isn't scaled."""
        if self.is_loss:
            return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
        return f"{value:z.1%}" if self.reads == "answers" else f"{value:.3f}"


_PERCENT: dict[str, Any] = {"scale": 100, "digits": 2, "floor": 1}
_MACRO: dict[str, Any] = {"drift": None, "options": {"average": "macro", "zero_division": 0}}
_LOSS: dict[str, Any] = {"drift": None, "is_loss": True}
_EVEN = (0.999,)  # not 1, so that a node with no evidence still gets the commonest class
_ANY = tuple(step * (_EVEN[0] / 10) for step in range(11))
# A task's first metric is its headline, unless the dataset has its own.
METRICS = {
    "accuracy": Metric("node", "accuracy", "accuracy", drift=3, powers=(0,), **_PERCENT),
    "balanced_accuracy": Metric(
        "node", "balanced_accuracy_score", "balanced accuracy", parts=(), powers=_EVEN
    ),
    "macro_f1": Metric("node", "f1_score", "macro-F1", powers=_ANY, **_MACRO, **_PERCENT),
    "auc": Metric("link", "auc", "AUC", "ranking", two_classes=True, powers=_EVEN),
    "ap": Metric("link", "average_precision_score", "AP", "ranking", ("test",)),
    "linked_auc": Metric("link", "auc", "AUC without lone nodes", "linked ranking", ("test",)),
    "mrr": Metric("link", "mrr", "MRR", "ranks", ("test",)),
    "hits10": Metric("link", "hits", "Hits@10", "ranks", ("test",), options={"top": 10}),
    "log_loss": Metric("node", "log_loss", "log loss", "probabilities", ("test",), **_LOSS),
    "brier": Metric("node", "one_less_brier", "1 − Brier score", "probabilities", ()),
    "rmse": Metric(
        "number", "root_mean_squared_error", "root mean square error", parts=(), **_LOSS
    ),
}
MEASURES = {f"{part}_{name}": metric for name, metric in METRICS.items() for part in metric.parts}
RECORDED = [name for name, metric in METRICS.items() if metric.parts]
STOPPING = [name for name, metric in METRICS.items() if "val" in metric.parts]  # a dataset's choice


def headline(task: str) -> str:
    return next(name for name, metric in METRICS.items() if metric.task == task)


def choose_metric(kind: str, text: str, names: Iterable[str] = RECORDED) -> str:
    """Also as macro-F1, ROC AUC, Hits@10 or test_accuracy."""
    spelled = "_".join(text.lower().replace("-", " ").replace("@", "").split())
    return choose(kind, spelled.removeprefix("test_").removeprefix("roc_"), names)
