"""Runs a method on a user's labels, and scores it on labels that chose nothing of it."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.api.inputs import on_one_scale
from goodie.errors import UserError
from goodie.methods import METHODS
from goodie.methods.lp import TUNED_ALPHAS
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.spec.method import Method
from goodie.spec.settings import SHARED
from goodie.training.folds import Fold, HeldOut, folds
from goodie.training.loop import isolated
from goodie.training.problem import Fit, Problem, Settings
from goodie.training.tasks import NodeTask

ENOUGH_FOR_A_NETWORK = 300  # held-out labels, in two folds or more
EXACT_UP_TO = 5000  # nodes; past this the exact loss would take most of the time
NETWORK_ALPHAS = (0.8, 0.99)  # the second leaves a node's own label faint, so features get trained
DEFAULTS: dict[str, Any] = {name: setting.default for name, setting in SHARED.items()}
DEFAULTS |= {"learning_rate": 0.01, "max_epochs": 300, "patience": 100}
_EXACT, _SCALED = {"contrast": "exact", "lambda": 0.1}, {"contrast": "scaled", "lambda": 0.001}
_BRIEF = {"alpha": 0.99, "lambda": 0.0, "learning_rate": 0.02, "max_epochs": 60, "patience": 60}
NOBODY = np.empty(0, dtype=int)


def is_network(method: Method) -> bool:
    return "max_epochs" in method.takes


class _FineScored(NodeTask):
    def score(self, logits: Tensor) -> Tensor:
        """The loss breaks ties. With few labels, the first of equal epochs is barely trained."""
        return super().score(logits) + F.cross_entropy(logits, self.val_labels).double().neg().exp()


@dataclass(frozen=True)
class Answer:
    method: str
    settings: Settings
    fit: Fit
    probabilities: np.ndarray  # N × C
    blind: np.ndarray  # True for a node with no evidence
    held: HeldOut


@dataclass(frozen=True)
class Learner:
    graph: Adjacency
    features: Features
    labels: np.ndarray  # classes from 0, and −1
    seed: int
    val: np.ndarray = field(default_factory=NOBODY.copy)  # these take the folds' place
    changes: Settings = field(default_factory=dict)
    on_start: Callable[[str], None] = lambda stage: None

    @cached_property
    def train(self) -> np.ndarray:
        return np.setdiff1d(np.flatnonzero(self.labels >= 0), self.val)

    @cached_property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def folds(self) -> list[Fold]:
        parts = (
            [(self.train, self.val)] if len(self.val) else folds(self.labels, self.train, self.seed)
        )
        if not parts:
            raise UserError(
                "There are too few labels to hold out: no class has two. Give a val_mask."
            )
        return parts

    def shares(self, train: np.ndarray) -> np.ndarray:
        return np.bincount(self.labels[train], minlength=self.classes) / len(train)

    def answer(self, name: str) -> Answer:
        method = METHODS[name]
        settings, fit, held = (self._at_once if method.folds_itself else self._tuned)(method)
        probabilities, blind = self._probabilities(method, fit.scores, self.train, slice(None))
        return Answer(name, settings, fit, probabilities, blind, held)

    def glance(self, name: str) -> HeldOut:
        """With one α, and a network briefly on one fold, whose labels flatter it by its epoch."""
        self.on_start(f"{name}, briefly")
        method = METHODS[name]
        parts, brief = (self.folds[:1], _BRIEF) if is_network(method) else (self.folds, {})
        fits = ((t, h, self._fit(method, self._settings(method, brief), t, h)) for t, h in parts)
        return self._held_out(
            method, [(train, held, fit.scores[held]) for train, held, fit in fits]
        )

    def without_graph(self) -> HeldOut:
        """Quilt on the labelled rows alone."""
        known = np.flatnonzero(self.labels >= 0)
        graph = Adjacency(NOBODY.reshape(2, 0), len(known))
        alone = Learner(graph, self.features.rows(known), self.labels[known], self.seed)
        held = alone.answer("quilt").held
        return replace(held, rows=known[held.rows])

    def _at_once(self, method: Method) -> tuple[Settings, Fit, HeldOut]:
        """For a method that holds out labels itself, and so needs neither a search nor a refit."""
        self.on_start(method.name)
        parts, settings = self.folds, self._settings(method, {})
        fit = self._fit(method, settings, self.train, self.val)
        assert fit.held_out
        with isolated(self.seed, self.features.device):
            rows, scores = fit.held_out()
        inside = ((train, np.flatnonzero(np.isin(rows, held))) for train, held in parts)
        return settings, fit, self._held_out(method, [(t, rows[i], scores[i]) for t, i in inside])

    def _tuned(self, method: Method) -> tuple[Settings, Fit, HeldOut]:
        """Each fold is scored as the last fit is made: with the α and epochs of other folds."""
        parts = self.folds
        if is_network(method):
            parts = parts[: max(2, -(-ENOUGH_FOR_A_NETWORK // len(parts[0][1])))]
        alphas = NETWORK_ALPHAS if is_network(method) else TUNED_ALPHAS
        grid = [
            *{str(s): s for s in (self._settings(method, {"alpha": a}) for a in alphas)}.values()
        ]
        right, epochs = np.zeros((2, len(grid), len(parts)))
        kept = {}
        for at, number in np.ndindex(right.shape):
            self.on_start(f"{method.name}, search {at * len(parts) + number + 1} of {right.size}")
            train, held = parts[number]
            fit = self._fit(method, grid[at], train, held)
            said = self._probabilities(method, fit.scores[held], train, held)[0].argmax(axis=1)
            right[at, number], epochs[at, number] = (
                np.sum(said == self.labels[held]),
                fit.best_epoch,
            )
            kept[at] = fit if len(self.val) else None

        def chosen(by: list[int]) -> tuple[int, Settings]:
            best = int(right[:, by].sum(axis=1).argmax())  # a tie keeps the smaller α
            length = max(1, round(statistics.mean(epochs[best, by])))
            return best, {**grid[best], **({"max_epochs": length} if is_network(method) else {})}

        best, settings = chosen(everyone := list(range(len(parts))))
        if validated := kept[best]:
            scored = [(self.train, self.val, validated.scores[self.val])]
            return grid[best], validated, self._held_out(method, scored)
        scored = []
        for number, (train, held) in enumerate(parts):
            self.on_start(f"{method.name}, fold {number + 1} of {len(parts)}")
            blind_choice = chosen([other for other in everyone if other != number])[1]
            scored.append((train, held, self._fit(method, blind_choice, train).scores[held]))
        self.on_start(f"{method.name}, on all labels")
        return settings, self._fit(method, settings, self.train), self._held_out(method, scored)

    def _settings(self, method: Method, given: Settings) -> dict[str, Any]:
        loss = _EXACT if self.graph.nodes <= EXACT_UP_TO else _SCALED
        known = method.settings_for("node")
        asked = {k: v for k, v in self.changes.items() if k in known and v != known[k].default_word}
        wanted = DEFAULTS | loss | dict(given) | asked
        return {name: wanted.get(name, setting.default) for name, setting in known.items()}

    def _fit(
        self, method: Method, settings: Settings, train: np.ndarray, val: np.ndarray = NOBODY
    ) -> Fit:
        device = self.features.device
        known = (torch.as_tensor(self.labels[rows], device=device) for rows in (train, val))
        settings = {**settings, "clip": None}
        task = _FineScored(self.classes, train, val, next(known), next(known))
        features = self._scaled if is_network(method) else self.features
        with isolated(self.seed, device):
            return Fit.of(
                method.load()(Problem(self.graph, features, task, task, self.seed), settings)
            )

    def _held_out(
        self, method: Method, scored: list[tuple[np.ndarray, np.ndarray, Tensor]]
    ) -> HeldOut:
        answers = [self._probabilities(method, s, train, held)[0] for train, held, s in scored]
        return HeldOut(np.concatenate([held for _, held, _ in scored]), np.vstack(answers))

    def _probabilities(
        self, method: Method, scores: Tensor, train: np.ndarray, rows: np.ndarray | slice
    ) -> tuple[np.ndarray, np.ndarray]:
        """Those of `rows`, and which of them have no evidence and so get the classes' shares."""
        sources = NOBODY if method.needs_features else train
        if method.sees_features:
            sources = np.append(sources, self.features.observed_rows)
        scores = scores if method.scores == "shares" else scores.softmax(dim=1)
        p = scores.detach().cpu().numpy().copy()
        blind = ~self.graph.reached(sources)[rows] | ~p.any(axis=1)
        p[blind] = self.shares(train)
        return p / p.sum(axis=1, keepdims=True), blind

    @cached_property
    def _scaled(self) -> Features:
        return on_one_scale(self.features)
