"""Scores on held-out labels, their uncertainty, and the answer that a metric asks for."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from goodie.fitting.folds import HeldOut
from goodie.fitting.shift import Shift
from goodie.spec.metrics import METRICS, Metric
from goodie.tasks.metrics import evaluate
from goodie.tasks.number import COVERAGE, conformal, effective_size

GROUPS = 30  # of the jackknife
# Folds share their training labels, so their errors vary a fifth more than a sample's.
Z = 1.96 * 1.2
MOST_UNSCORED = 0.1  # past this share of the nodes, no one number stands for them all
MOST_BEYOND = 0.75  # nor if their errors may be this much of the score, which adds a quarter to it


@dataclass(frozen=True)
class Score:
    """For the unlabelled nodes: `value` for those that `shift` scores, and `interval` for all."""

    metric: Metric
    held: HeldOut
    labels: np.ndarray  # of all nodes, negative or NaN where unknown
    shift: Shift

    @cached_property
    def truth(self) -> np.ndarray:
        return self.labels[self.held.rows]

    @cached_property
    def weights(self) -> np.ndarray:
        return self.shift.weights[self.held.rows]

    @cached_property
    def factors(self) -> np.ndarray:
        """On the classes' probabilities: see `Metric.powers`."""
        p = self.held.answers
        counts = np.bincount(self.labels[self.labels >= 0], minlength=p.shape[1])

        def expected_f1(factors: np.ndarray) -> float:
            said = np.eye(len(counts))[(p * factors).argmax(axis=1)]
            sizes = said.sum(axis=0) + p.sum(axis=0)
            return float(((said * p).sum(axis=0) / sizes.clip(1e-12)).mean())

        counts = counts * (1 if self.shift.ratios is None else self.shift.ratios)
        shares = (counts / counts.sum()).clip(1e-12)
        return max((shares**-power for power in self.metric.powers), key=expected_f1)

    @property
    def of_numbers(self) -> bool:
        return self.metric.task == "number"

    def decide(self, answers: np.ndarray) -> np.ndarray:
        """The one rule for the output and for the held-out labels."""
        return answers if answers.ndim == 1 else (answers * self.factors).argmax(axis=1)

    @cached_property
    def unseen(self) -> float:
        """The share of the metric that is lost to classes that no label shows.

        A class's only label would be answered wrongly if it were held out. Such labels are as
        common among the labels as the nodes of unseen classes are among the others (Good, 1953).
        """
        if self.of_numbers or self.metric.reads != "answers" or self.shift.known.all():
            return 0.0
        given = self.labels[known := self.labels >= 0]
        sizes = np.bincount(given)
        if self.metric is METRICS["accuracy"]:
            return float(np.average(sizes[given] == 1, weights=self.shift.weights[known]))
        return float(np.mean(sizes[sizes > 0] == 1))

    @cached_property
    def _said(self) -> np.ndarray:
        answers = self.held.answers
        return self.decide(answers) if self.metric.reads == "answers" else answers

    def _on(self, part: np.ndarray | slice) -> float:
        """A mean over classes is over those that a held-out label has."""
        truth, weights = self.truth[part], self.weights[part]
        options = {"labels": np.unique(truth)} if "average" in self.metric.options else {}
        with warnings.catch_warnings(action="ignore"):  # of classes that a part lacks
            value = evaluate(self.metric, truth, self._said[part], sample_weight=weights, **options)
        return value * (1 - self.unseen)

    @cached_property
    def value(self) -> float:
        return self._on(slice(None))

    @cached_property
    def _jackknife(self) -> np.ndarray:
        """The values without each of some random groups."""
        groups = np.random.default_rng(0).permutation(len(self.truth)) % GROUPS
        parts = (groups != group for group in np.unique(groups))
        return np.array([self._on(part) for part in parts if part.any()])

    @property
    def is_too_far(self) -> bool:
        """Whether the unscored nodes are too many, or too far out, for `value` to stand for all."""
        beyond = self._over_asked(self.shift.beyond)
        return self.shift.share > MOST_UNSCORED or bool(beyond > MOST_BEYOND * self.value)

    @cached_property
    def _spreads(self) -> np.ndarray:
        """The error that each unscored node's number may have, and 0 for the others."""
        deviation = np.nanstd(self.labels) * self.shift.stretch
        return self.shift.unscored * (deviation + self.shift.beyond)

    def _over_asked(self, errors: np.ndarray | float) -> float:
        """Their root mean square."""
        return float(np.linalg.norm(errors)) / max(1, (~self.shift.known).sum()) ** 0.5

    @property
    def interval(self) -> tuple[float, float]:
        """At 95%. The unscored may be all right or all wrong: a number, by the labels' spread."""
        (low, high), share = self.scored_interval, self.shift.share
        if self.of_numbers:
            return low * (1 - share) ** 0.5, float(np.hypot(high, self._over_asked(self._spreads)))
        return low * (1 - share), high * (1 - share) + share

    @property
    def scored_interval(self) -> tuple[float, float]:
        """It allows for either set of weights."""
        if self.shift.other_weights is None:
            return self._sampled
        other = replace(self, shift=replace(self.shift, weights=self.shift.other_weights))
        ends = (*self._sampled, *other._sampled)
        return min(ends), max(ends)

    @property
    def _sampled(self) -> tuple[float, float]:
        """For a share it is Wilson's, on as many labels as its deviation implies."""
        p, deviation = self.value, _deviation(self._jackknife)
        # The unlabelled nodes are a sample too, and their score varies as well.
        size, asked = effective_size(self.weights), self.shift.scored.sum() * self.shift.has_overlap
        more = 1 + size / asked if asked else 1
        if self.metric.is_loss:
            factor = float(np.exp(Z * deviation * more**0.5 / p)) if p else 1
            return p / factor, p * factor
        if self.metric is METRICS["accuracy"]:
            return _wilson(p, size / more)
        # The jackknife sees no doubt in a rare class that is all right or all wrong.
        sizes = [effective_size(self.weights[self.truth == c]) for c in np.unique(self.truth)]
        n = len(sizes) ** 2 / (1 / np.array(sizes)).sum()
        n = min(n, p * (1 - p) / deviation**2) if deviation and 0 < p < 1 else n
        if not self.unseen:
            return _wilson(p, n / more)
        # The classes are then a sample too. At best, those with one label are found as others are.
        n = min(n / more, len(sizes) / (1 - self.unseen))
        return _wilson(p, n)[0], _wilson(p / (1 - self.unseen**2), n)[1]

    def around(self, predictions: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ends of an interval for the number of each row. If no label is negative, no end is.

        That of an unscored node is at least as wide as the labels' mean would need.
        """
        reach = conformal(predictions, self.held.answers, self.truth, self.weights)
        deviations = NormalDist().inv_cdf((1 + COVERAGE) / 2)
        below, above = np.maximum(reach, deviations * self._spreads[rows])
        floor = 0 if np.nanmin(self.labels) >= 0 else -np.inf
        return (predictions - below).clip(floor), predictions + above

    def lead_over(self, other: "Score") -> tuple[float, float]:
        """On the labels that both held out, and its standard error."""
        rows = np.intersect1d(self.held.rows, other.held.rows)
        ours, theirs = (replace(self, held=one.held.at(rows)) for one in (self, other))
        gain = (ours.value - theirs.value) * (-1 if self.metric.is_loss else 1)
        return gain, _deviation(ours._jackknife - theirs._jackknife)

    def beats(self, other: "Score", deviations: float) -> bool:
        gain, deviation = self.lead_over(other)
        return gain > deviations * deviation + 1e-12


def _wilson(p: float, n: float) -> tuple[float, float]:
    middle, half = p * n + Z**2 / 2, Z * (p * (1 - p) * n + Z**2 / 4) ** 0.5
    return float((middle - half) / (n + Z**2)), float((middle + half) / (n + Z**2))


def _deviation(values: np.ndarray) -> float:
    """The jackknife's standard error."""
    return float(np.sqrt((len(values) - 1) * values.var())) if len(values) > 1 else 0.0
