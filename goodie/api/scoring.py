"""Scores on held-out labels, their uncertainty, and the answer that a metric asks for."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn import metrics

from goodie.training.folds import HeldOut

GROUPS = 30  # of the jackknife
# Folds share their training labels, so their errors vary a fifth more than a sample's.
Z = 1.96 * 1.2
ALMOST_ONE = 0.999  # as a power: a node with no evidence still gets the commonest class


@dataclass(frozen=True)
class Metric:
    title: str
    function: Callable[[np.ndarray, np.ndarray], float]  # of the truth and the answers
    # The answer is the class with the largest probability / share^power. Of several powers, it
    # takes the one with the best macro-F1 that the probabilities themselves expect.
    powers: tuple[float, ...] = (0,)
    ranks: bool = False  # it reads the probabilities, and not the answers
    is_error: bool = False  # of a number, in its units

    def factors(self, probabilities: np.ndarray, shares: np.ndarray) -> np.ndarray:
        def expected_f1(factors: np.ndarray) -> float:
            said = np.eye(len(shares))[(probabilities * factors).argmax(axis=1)]
            sizes = said.sum(axis=0) + probabilities.sum(axis=0)
            return float(((said * probabilities).sum(axis=0) / sizes.clip(1e-12)).mean())

        return max((shares.clip(1e-12) ** -power for power in self.powers), key=expected_f1)

    def spell(self, value: float) -> str:
        if self.is_error:
            return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
        return f"{value:.3f}" if self.ranks else f"{value:z.1%}"


def _auc(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean over the classes of each against the rest."""
    if len(classes := np.unique(truth)) < 2:
        return 0.5
    classes = classes[1:] if probabilities.shape[1] == 2 else classes
    return float(np.mean([metrics.roc_auc_score(truth == c, probabilities[:, c]) for c in classes]))


def _macro_f1(truth: np.ndarray, answers: np.ndarray) -> float:
    return metrics.f1_score(truth, answers, labels=np.unique(truth), average="macro")


def _brier(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """1 less the Brier score, so that more is better."""
    right = probabilities[np.arange(len(truth)), truth]
    return float(np.mean(2 * right - np.square(probabilities).sum(axis=1)))


METRICS = {
    "accuracy": Metric("Accuracy", lambda truth, answers: float(np.mean(truth == answers))),
    "balanced-accuracy": Metric(
        "Balanced accuracy", metrics.balanced_accuracy_score, (ALMOST_ONE,)
    ),
    "macro-f1": Metric("Macro-F1", _macro_f1, tuple(np.linspace(0, ALMOST_ONE, 11))),
    "auc": Metric("AUC", _auc, (ALMOST_ONE,), ranks=True),
}
BRIER = Metric("Brier score", _brier, ranks=True)
ERROR = Metric("Root mean square error", metrics.root_mean_squared_error, is_error=True)


@dataclass(frozen=True)
class Score:
    metric: Metric
    held: HeldOut
    labels: np.ndarray  # of all nodes, negative or NaN where unknown

    @cached_property
    def truth(self) -> np.ndarray:
        return self.labels[self.held.rows]

    @cached_property
    def factors(self) -> np.ndarray:
        counts = np.bincount(self.labels[self.labels >= 0], minlength=self.held.answers.shape[1])
        return self.metric.factors(self.held.answers, counts / counts.sum())

    def decide(self, answers: np.ndarray) -> np.ndarray:
        """The one rule for the output and for the held-out labels."""
        return answers if self.metric.is_error else (answers * self.factors).argmax(axis=1)

    @cached_property
    def _values(self) -> np.ndarray:
        """On all the labels, and then without each of some random groups."""
        answers = self.held.answers if self.metric.ranks else self.decide(self.held.answers)
        groups = np.random.default_rng(0).permutation(len(answers)) % GROUPS
        parts = [groups != group for group in range(-1, min(GROUPS, len(groups)))]
        with warnings.catch_warnings(action="ignore"):  # of classes that a part lacks
            return np.array(
                [self.metric.function(self.truth[p], answers[p]) for p in parts if p.any()]
            )

    @property
    def value(self) -> float:
        return float(self._values[0])

    @property
    def interval(self) -> tuple[float, float]:
        """At 95%. For a share it is Wilson's, on as many labels as its deviation implies."""
        p, deviation = self.value, _deviation(self._values)
        if self.metric.is_error:
            factor = np.exp(Z * deviation / p) if p else 1
            return p / factor, p * factor
        sizes = np.unique(self.truth, return_counts=True)[1]
        n = float(len(self.truth))
        if self.metric is not METRICS["accuracy"]:
            # The jackknife sees no doubt in a rare class that is all right or all wrong.
            n = len(sizes) ** 2 / (1 / sizes).sum()
            n = min(n, p * (1 - p) / deviation**2) if deviation and 0 < p < 1 else n
        half = Z * np.sqrt(p * (1 - p) * n + Z**2 / 4)
        return (p * n + Z**2 / 2 - half) / (n + Z**2), (p * n + Z**2 / 2 + half) / (n + Z**2)

    def beats(self, other: "Score", deviations: float) -> bool:
        """By that many, on the labels that both held out."""
        rows = np.intersect1d(self.held.rows, other.held.rows)
        ours, theirs = (replace(self, held=one.held.at(rows))._values for one in (self, other))
        gains = theirs - ours if self.metric.is_error else ours - theirs
        return bool(gains[0] > deviations * _deviation(gains) + 1e-12)


def _deviation(values: np.ndarray) -> float:
    """The jackknife's standard error."""
    return float(np.sqrt((len(values) - 2) * values[1:].var())) if len(values) > 2 else 0.0
