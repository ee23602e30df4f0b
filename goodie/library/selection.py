"""Chooses a method, its α and its number of epochs on held-out labels."""

import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.methods.lp import TUNED_ALPHAS
from goodie.methods.registry import METHODS
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.training.loop import isolated
from goodie.training.problem import Fit, Problem, Settings
from goodie.training.tasks import NodeTask

CHOICES = ("goodie", "lp", "fp")
FOLDS = 5
ENOUGH_HELD_OUT = 300  # further folds are used until this many labels have been held out
EXACT_UP_TO = 5000  # nodes; past this the exact loss would take most of the time
SMOOTH_ALPHA = 0.99  # leaves a node's own label faint, so that the features get trained
_DEFAULTS = {
    "learning_rate": 0.01,
    "hidden": 64,
    "dropout": 0.5,
    "max_epochs": 300,
    "patience": 100,
}

Fold = tuple[np.ndarray, np.ndarray]  # the nodes to train on, and those held out


class _FineScored(NodeTask):
    def score(self, logits: Tensor) -> Tensor:
        """The loss breaks ties. With few labels, the first of equal epochs is barely trained."""
        return super().score(logits) + F.cross_entropy(logits, self.val_labels).double().neg().exp()


def folds(labels: np.ndarray, known: np.ndarray, seed: int) -> list[Fold]:
    """Each holds out a fifth of every class. A class's only node is always trained on."""
    shuffled = np.random.default_rng(seed).permutation(known)
    spare = shuffled[np.bincount(labels[known])[labels[shuffled]] > 1]
    by_class = spare[np.argsort(labels[spare], kind="stable")]
    count = min(FOLDS, len(spare), math.ceil(ENOUGH_HELD_OUT * FOLDS / max(len(spare), 1)))
    held_out = [np.sort(by_class[start::FOLDS]) for start in range(count)]
    return [(np.setdiff1d(known, held), held) for held in held_out]


@dataclass(frozen=True)
class Candidate:
    method: str
    settings: Settings
    accuracy: float  # on held-out labels, in percent
    fits: list[Fit]

    @property
    def epochs(self) -> int:
        return max(1, round(statistics.mean(fit.best_epoch for fit in self.fits)))


@dataclass(frozen=True)
class Selection:
    graph: Adjacency
    features: Features
    labels: np.ndarray
    folds: list[Fold]
    seed: int
    changes: Settings
    on_start: Callable[[str], None]

    def candidates(self, methods: tuple[str, ...]) -> Iterator[Candidate]:
        """The best of each method. A tie keeps the smaller α."""
        alphas = [self.changes["alpha"]] if "alpha" in self.changes else list(TUNED_ALPHAS)
        lp = self._best("lp", alphas)
        for method in methods:
            if method == "lp":
                yield lp
            elif method == "goodie" and len(self.features.live) and len(alphas) > 1:
                yield self._best(method, sorted({lp.settings["alpha"], SMOOTH_ALPHA}))
            else:
                yield self._best(method, [lp.settings["alpha"]])

    def train(self, method: str, settings: Settings, fold: Fold) -> Fit:
        device, classes = self.features.device, int(self.labels.max()) + 1
        known = (torch.as_tensor(self.labels[rows], device=device) for rows in fold)
        task = _FineScored(classes, *fold, *known)
        problem = Problem(self.graph, self.features, task, task, self.seed)
        with isolated(self.seed, device):
            return Fit.of(METHODS[method].load()(problem, settings))

    def _best(self, method: str, alphas: list[float]) -> Candidate:
        tried = (self._try(method, self._settings(method, alpha)) for alpha in alphas)
        return max(tried, key=lambda candidate: candidate.accuracy)

    def _settings(self, name: str, alpha: float) -> dict[str, Any]:
        exact = self.graph.nodes <= EXACT_UP_TO
        loss = (
            {"contrast": "exact", "lambda": 0.1}
            if exact
            else {"contrast": "scaled", "lambda": 0.001}
        )
        every = {
            **_DEFAULTS,
            **loss,
            "tau": 0.01,
            **METHODS[name].own,
            **self.changes,
            "alpha": alpha,
        }
        if every["contrast"] == "pseudocon":
            every["contrast"] = loss["contrast"]
        return {key: every[key] for key in (*METHODS[name].takes, *METHODS[name].own)}

    def _try(self, method: str, settings: Settings) -> Candidate:
        fits, right = [], []
        for number, fold in enumerate(self.folds, 1):
            alpha = f", α = {settings['alpha']}" if "alpha" in settings else ""
            self.on_start(f"{method}{alpha}, fold {number} of {len(self.folds)}")
            fits.append(fit := self.train(method, settings, fold))
            right += list(fit.scores[fold[1]].argmax(dim=1).cpu().numpy() == self.labels[fold[1]])
        return Candidate(method, settings, 100 * float(np.mean(right)), fits)
