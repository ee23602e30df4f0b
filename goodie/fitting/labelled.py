"""A graph with some classes known: its folds, and a method's fit to any part of the labels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.errors import UserError
from goodie.fitting.call import Called, call
from goodie.fitting.folds import HeldOut, folds
from goodie.fitting.scaling import on_one_scale
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.spec.method import Method
from goodie.tasks.node import NodeLoss
from goodie.training.problem import Fit, Fold, Problem, Settings

NOBODY = np.empty(0, dtype=int)

Caller = Callable[[Method, Problem, Settings], Called]


class _FineScored(NodeLoss):
    def score(self, logits: Tensor) -> Tensor:
        """The loss breaks ties. With few labels, the first of equal epochs is barely trained."""
        return super().score(logits) + F.cross_entropy(logits, self.val_labels).double().neg().exp()


@dataclass(frozen=True)
class Labelled:
    graph: Adjacency
    features: Features
    labels: np.ndarray  # classes from 0, and −1
    seed: int
    val: np.ndarray = field(default_factory=NOBODY.copy)  # these take the folds' place
    changes: Settings = field(default_factory=dict)
    on_start: Callable[[str], None] = lambda stage: None
    run: Caller = lambda method, problem, settings: call(method.load(), problem, settings)
    embeddings: Callable[[str], np.ndarray] | None = None
    metric: str = "accuracy"  # which stops and chooses
    scores_blindly: bool = True  # or else, at less cost, on the very labels that chose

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

    def problem(self, method: Method, train: np.ndarray, val: np.ndarray) -> Problem:
        device = self.features.device
        known = (torch.as_tensor(self.labels[rows], device=device) for rows in (train, val))
        labels = _FineScored(self.classes, train, val, next(known), next(known), self.metric)
        features = self._shown(train) if method.kind == "network" else self.features
        return Problem(self.graph, features, labels, labels, self.seed, self.embeddings)

    def fit(
        self, method: Method, settings: Settings, train: np.ndarray, val: np.ndarray = NOBODY
    ) -> Fit:
        return self.run(method, self.problem(method, train, val), settings).fit

    def held_out(
        self, method: Method, scored: list[tuple[np.ndarray, np.ndarray, Tensor]]
    ) -> HeldOut:
        answers = [self.probabilities(method, s, train, held)[0] for train, held, s in scored]
        return HeldOut(np.concatenate([held for _, held, _ in scored]), np.vstack(answers))

    def probabilities(
        self, method: Method, scores: Tensor, train: np.ndarray, rows: np.ndarray | slice
    ) -> tuple[np.ndarray, np.ndarray]:
        """Those of `rows`, and which of them have no evidence and so get the classes' shares."""
        sources = NOBODY if method.needs_features else train
        if method.sees_features:
            sources = np.append(sources, self.features.given.observed_rows)
        scores = scores if method.scores == "shares" else scores.softmax(dim=1)
        p = scores.detach().cpu().numpy().copy()
        blind = ~self.graph.reached(sources)[rows] | ~p.any(axis=1)
        p[blind] = self.shares(train)
        return p / p.sum(axis=1, keepdims=True), blind

    def _shown(self, train: np.ndarray) -> Features:
        """A network can't keep a cell from its own node alone, so only held-out rows lose any."""
        if self.features.whole is None:
            return self._scaled
        hidden = ~self.features.mask
        hidden[train] = False
        return self._scaled.hiding(hidden)

    @cached_property
    def _scaled(self) -> Features:
        return on_one_scale(self.features.given)
