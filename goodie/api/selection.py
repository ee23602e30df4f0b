"""Chooses a method, its α and its number of epochs on held-out labels."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.methods import METHODS
from goodie.methods.lp import TUNED_ALPHAS
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.spec.settings import SHARED
from goodie.training.folds import Fold
from goodie.training.loop import isolated
from goodie.training.problem import Fit, Problem, Settings
from goodie.training.tasks import NodeTask

COMPARED = ("goodie", "lp", "fp")  # by `auto`
CHOICES = (*COMPARED, "quilt")
SCOUT = "lp"  # it is cheap, so it searches α for the others
FOLDS = 5
ENOUGH_HELD_OUT = 300  # further folds are used until this many labels have been held out
EXACT_UP_TO = 5000  # nodes; past this the exact loss would take most of the time
SMOOTH_ALPHA = 0.99  # leaves a node's own label faint, so that the features get trained
_DEFAULTS: dict[str, Any] = {name: setting.default for name, setting in SHARED.items()}
_DEFAULTS |= {"learning_rate": 0.01, "max_epochs": 300, "patience": 100}
_EXACT, _SCALED = {"contrast": "exact", "lambda": 0.1}, {"contrast": "scaled", "lambda": 0.001}


class _FineScored(NodeTask):
    def score(self, logits: Tensor) -> Tensor:
        """The loss breaks ties. With few labels, the first of equal epochs is barely trained."""
        return super().score(logits) + F.cross_entropy(logits, self.val_labels).double().neg().exp()


@dataclass(frozen=True)
class Candidate:
    method: str
    settings: Settings
    accuracy: float  # on held-out labels, in percent
    held_out: int  # the number of those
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

    def candidates(self, methods: list[str]) -> Iterator[Candidate]:
        """The best of each method. A tie keeps the smaller α."""
        alphas = [self.changes["alpha"]] if "alpha" in self.changes else list(TUNED_ALPHAS)
        scout = self._best(SCOUT, alphas)
        smooth = [SMOOTH_ALPHA] if len(self.features.live) and len(alphas) > 1 else []
        for method in methods:
            few = sorted({scout.settings["alpha"], *smooth})
            yield scout if method == SCOUT else self._best(method, few)

    def at_once(self, method: str, known: Fold) -> Candidate:
        """For a method that holds out labels itself, and so needs neither a search nor a refit."""
        self.on_start(method)
        settings = METHODS[method].defaults("node", _DEFAULTS) | dict(self.changes)
        fit = self.train(method, settings, known)
        assert fit.held_out
        rows, scores = fit.held_out()
        right = scores.argmax(dim=1).cpu().numpy() == self.labels[rows]
        return Candidate(method, settings, 100 * float(right.mean()), len(rows), [fit])

    def train(self, method: str, settings: Settings, fold: Fold) -> Fit:
        device, classes = self.features.device, int(self.labels.max()) + 1
        known = (torch.as_tensor(self.labels[rows], device=device) for rows in fold)
        task = _FineScored(classes, *fold, *known)
        problem = Problem(self.graph, self.features, task, task, self.seed)
        with isolated(self.seed, device):
            return Fit.of(METHODS[method].load()(problem, settings))

    def _best(self, method: str, alphas: list[float]) -> Candidate:
        distinct = {str(one): one for one in (self._settings(method, alpha) for alpha in alphas)}
        tried = (self._try(method, settings) for settings in distinct.values())
        return max(tried, key=lambda candidate: candidate.accuracy)

    def _settings(self, method: str, alpha: float) -> dict[str, Any]:
        loss = _EXACT if self.graph.nodes <= EXACT_UP_TO else _SCALED
        settings = METHODS[method].defaults("node", _DEFAULTS | loss | {"alpha": alpha})
        known = METHODS[method].settings_for("node")
        return settings | {
            key: value
            for key, value in self.changes.items()
            if key in known and value != known[key].default_word
        }

    def _try(self, method: str, settings: Settings) -> Candidate:
        fits, right = [], []
        for number, fold in enumerate(self.folds, 1):
            alpha = f", α = {settings['alpha']}" if "alpha" in settings else ""
            self.on_start(f"{method}{alpha}, fold {number} of {len(self.folds)}")
            fits.append(fit := self.train(method, settings, fold))
            right += list(fit.scores[fold[1]].argmax(dim=1).cpu().numpy() == self.labels[fold[1]])
        return Candidate(method, settings, 100 * float(np.mean(right)), len(right), fits)
