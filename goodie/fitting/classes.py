"""Fits a method to a user's classes, and scores it on labels that chose nothing of it."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.errors import UserError, choose
from goodie.fitting.call import Called, call
from goodie.fitting.folds import HeldOut, folds
from goodie.fitting.scaling import on_one_scale
from goodie.fitting.stacks import held_out_logits
from goodie.methods import METHODS
from goodie.methods.quilt.method import MOST_SCORES
from goodie.methods.quilt.stack import StackedFit
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.spec.method import Method
from goodie.spec.pooled import pooled_defaults
from goodie.spec.search import best, candidates
from goodie.tasks.node import NodeLoss
from goodie.training.loop import isolated
from goodie.training.problem import Fit, Fold, Problem, Settings

ENOUGH_FOR_A_NETWORK = 300  # held-out labels, in two folds or more
NOBODY = np.empty(0, dtype=int)
PLENTY = 1000  # labels
# Quilt's experts that have nothing to say without edges, and without columns.
OF_EDGES = ("far_labels", "structure", "neighbours", "communities_echo")
OF_COLUMNS = ("own", "smooth", "evidence", "smooth_echo")
CHOICES = ("auto", "quilt", "goodie", "lp", "fp")

Caller = Callable[[Method, Problem, Settings], Called]


class _FineScored(NodeLoss):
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

    def for_tables(self, *without: str) -> "Learner":
        """With quilt's settings for a table, whose labels may say little and whose score must hold.

        Held-out labels can't check `prior`. Among few of them, a negative weight is mostly chance.
        """
        penalty = 1000 if len(self.train) < PLENTY else 0
        changes = {"without": "+".join(["prior", *without]), "negative_penalty": penalty}
        return replace(self, changes=changes)

    def seeing(self, features: Features, earlier: Answer) -> "Learner":
        """Other features, quietly. What quilt made of the graph `earlier` is not made again."""

        def run(method: Method, problem: Problem, settings: Settings) -> Called:
            if method.kind == "stack" and isinstance(earlier.fit, StackedFit):
                return call(partial(method.load(), earlier=earlier.fit), problem, settings)
            return self.run(method, problem, settings)

        return replace(self, features=features, run=run, on_start=lambda stage: None)

    def quilt_fits(self, nodes: int) -> bool:
        return nodes * self.classes * len(self.folds) <= MOST_SCORES

    def answer(self, name: str) -> Answer:
        """`auto` is quilt or, past its limit, LP."""
        if (name := choose("method", name, CHOICES)) == "auto":
            name = "quilt" if self.quilt_fits(self.graph.nodes) else "lp"
        if (method := METHODS[name]).needs_features and not len(self.features.given.live):
            raise UserError(f"{name} needs features, and there are none. Use quilt, goodie or lp.")
        known = method.settings_for("node")
        asked = {k: v for k, v in self.changes.items() if k in known and v != known[k].default_word}
        return self.fitted(method, pooled_defaults(method, self.graph.nodes) | asked)

    def fitted(self, method: Method, settings: Settings) -> Answer:
        """Where a setting is a list, the folds choose from it."""
        lists = {name: values for name, values in settings.items() if isinstance(values, list)}
        grid: list[Settings] = [{**settings, **one} for one in candidates(lists)]
        choice = self._stacked if method.kind == "stack" else self._tuned
        settings, fit, held = choice(method, grid)
        probabilities, blind = self._probabilities(method, fit.scores, self.train, slice(None))
        return Answer(method.name, settings, fit, probabilities, blind, held)

    def without_graph(self) -> HeldOut:
        """Quilt on the labelled rows alone."""
        known = np.flatnonzero(self.labels >= 0)
        graph = Adjacency(NOBODY.reshape(2, 0), len(known))
        alone = Learner(graph, self.features.rows(known), self.labels[known], self.seed)
        held = alone.for_tables(*OF_EDGES).answer("quilt").held
        return replace(held, rows=known[held.rows])

    def _stacked(self, method: Method, grid: list[Settings]) -> tuple[Settings, Fit, HeldOut]:
        """A stack averages its folds, and so needs neither a search nor a last fit."""
        self.on_start(method.name)
        parts, (settings,) = self.folds, grid
        problem = replace(self._problem(method, self.train, self.val), folds=parts)
        fit = self.run(method, problem, settings).fit
        assert isinstance(fit, StackedFit)
        with isolated(self.seed, self.features.device):
            rows, scores = held_out_logits(problem, fit, self.scores_blindly)
        inside = ((train, np.flatnonzero(np.isin(rows, held))) for train, held in parts)
        return settings, fit, self._held_out(method, [(t, rows[i], scores[i]) for t, i in inside])

    def _tuned(self, method: Method, grid: list[Settings]) -> tuple[Settings, Fit, HeldOut]:
        """Each fold is scored as the last fit is made: with the α and epochs of other folds."""
        parts = self.folds
        if method.kind == "network":
            parts = parts[: max(2, -(-ENOUGH_FOR_A_NETWORK // len(parts[0][1])))]
        right, epochs = np.zeros((2, len(grid), len(parts)))
        kept, searched = {}, {}
        for at, number in np.ndindex(right.shape):
            self.on_start(f"{method.name}, search {at * len(parts) + number + 1} of {right.size}")
            train, held = parts[number]
            fit = self._fit(method, grid[at], train, held)
            p = self._probabilities(method, fit.scores[held], train, held)[0]
            right[at, number] = self._score(held, p)
            epochs[at, number] = fit.best_epoch
            searched[at, number] = train, held, fit.scores[held]
            kept[at] = fit if len(self.val) else None

        def chosen(by: list[int]) -> tuple[int, Settings]:
            at = best(right[:, by].tolist())
            if not epochs[at, by].any():
                return at, grid[at]
            return at, {**grid[at], "max_epochs": max(1, round(statistics.mean(epochs[at, by])))}

        at, settings = chosen(everyone := list(range(len(parts))))
        scored = [searched[at, number] for number in everyone]
        if validated := kept[at]:
            return grid[at], validated, self._held_out(method, scored)
        if not epochs[at].any() and self._reads_validation(method, settings, *scored[0]):
            # It stops or chooses in its own way, which a fit to all labels could not repeat.
            each = torch.stack([self._fit(method, settings, *part).scores for part in self.folds])
            return settings, Fit(each.mean(dim=0)), self._held_out(method, scored)
        for number, (train, held) in enumerate(parts if self.scores_blindly else ()):
            self.on_start(f"{method.name}, fold {number + 1} of {len(parts)}")
            blind_choice = chosen([other for other in everyone if other != number])[1]
            scored[number] = train, held, self._fit(method, blind_choice, train).scores[held]
        self.on_start(f"{method.name}, on all labels")
        return settings, self._fit(method, settings, self.train), self._held_out(method, scored)

    def _score(self, held: np.ndarray, p: np.ndarray) -> float:
        labels = torch.as_tensor(self.labels[held])
        loss = NodeLoss(self.classes, NOBODY, held, labels[:0], labels, self.metric)
        return float(loss.score(torch.as_tensor(p).double().clamp(min=1e-30).log()))

    def _reads_validation(
        self, method: Method, settings: Settings, train: np.ndarray, held: np.ndarray, said: Tensor
    ) -> bool:
        """Whether wrong validation labels change what it `said` of them."""
        wrong = self.labels.copy()
        wrong[held] = (wrong[held] + 1) % self.classes
        misled = replace(self, labels=wrong)._fit(method, settings, train, held)
        return not torch.equal(misled.scores[held], said)

    def _problem(self, method: Method, train: np.ndarray, val: np.ndarray) -> Problem:
        device = self.features.device
        known = (torch.as_tensor(self.labels[rows], device=device) for rows in (train, val))
        labels = _FineScored(self.classes, train, val, next(known), next(known), self.metric)
        features = self._shown(train) if method.kind == "network" else self.features
        return Problem(self.graph, features, labels, labels, self.seed, self.embeddings)

    def _fit(
        self, method: Method, settings: Settings, train: np.ndarray, val: np.ndarray = NOBODY
    ) -> Fit:
        return self.run(method, self._problem(method, train, val), settings).fit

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
