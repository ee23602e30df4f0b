"""Scores on held-out labels, their uncertainty, and the answer that a metric asks for."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from goodie.fitting.folds import HeldOut
from goodie.spec.metrics import METRICS, Metric
from goodie.tasks.metrics import evaluate
from goodie.tasks.number import conformal

GROUPS = 30  # of the jackknife
# Folds share their training labels, so their errors vary a fifth more than a sample's.
Z = 1.96 * 1.2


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
        """On the classes' probabilities: see `Metric.powers`."""
        p = self.held.answers
        counts = np.bincount(self.labels[self.labels >= 0], minlength=p.shape[1])

        def expected_f1(factors: np.ndarray) -> float:
            said = np.eye(len(counts))[(p * factors).argmax(axis=1)]
            sizes = said.sum(axis=0) + p.sum(axis=0)
            return float(((said * p).sum(axis=0) / sizes.clip(1e-12)).mean())

        shares = (counts / counts.sum()).clip(1e-12)
        return max((shares**-power for power in self.metric.powers), key=expected_f1)

    @property
    def of_numbers(self) -> bool:
        return self.held.answers.ndim == 1

    def decide(self, answers: np.ndarray) -> np.ndarray:
        """The one rule for the output and for the held-out labels."""
        return answers if self.of_numbers else (answers * self.factors).argmax(axis=1)

    @cached_property
    def _values(self) -> np.ndarray:
        """On all the labels, and then without each of some random groups."""
        answers = self.held.answers
        answers = self.decide(answers) if self.metric.reads == "answers" else answers
        groups = np.random.default_rng(0).permutation(len(answers)) % GROUPS
        parts = [groups != group for group in range(-1, min(GROUPS, len(groups)))]
        with warnings.catch_warnings(action="ignore"):  # of classes that a part lacks
            return np.array([self._on(self.truth[p], answers[p]) for p in parts if p.any()])

    def _on(self, truth: np.ndarray, answers: np.ndarray) -> float:
        """A mean over classes leaves out those that no held-out label has."""
        options = {"labels": np.unique(truth)} if "average" in self.metric.options else {}
        return evaluate(self.metric, truth, answers, **options)

    @property
    def value(self) -> float:
        return float(self._values[0])

    @property
    def interval(self) -> tuple[float, float]:
        """At 95%. For a share it is Wilson's, on as many labels as its deviation implies."""
        p, deviation = self.value, _deviation(self._values)
        if self.metric.is_loss:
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

    def around(self, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ends of an interval for each number. If no label is negative, no end is."""
        low, high = conformal(predictions, self.held.answers, self.truth)
        return low.clip(0 if np.nanmin(self.labels) >= 0 else -np.inf), high

    def beats(self, other: "Score", deviations: float) -> bool:
        """By that many, on the labels that both held out."""
        rows = np.intersect1d(self.held.rows, other.held.rows)
        ours, theirs = (replace(self, held=one.held.at(rows))._values for one in (self, other))
        gains = theirs - ours if self.metric.is_loss else ours - theirs
        return bool(gains[0] > deviations * _deviation(gains) + 1e-12)


def _deviation(values: np.ndarray) -> float:
    """The jackknife's standard error."""
    return float(np.sqrt((len(values) - 2) * values[1:].var())) if len(values) > 2 else 0.0
