"""Fits a method to a user's classes, and scores it on labels that chose nothing of it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from goodie.errors import UserError, choose
from goodie.fitting.call import Called, call
from goodie.fitting.folds import HeldOut
from goodie.fitting.labelled import NOBODY, Labelled
from goodie.fitting.stacks import held_out_logits
from goodie.fitting.tuning import tuned
from goodie.methods import METHODS
from goodie.methods.quilt.method import MOST_SCORES, OF_EDGES
from goodie.methods.quilt.stack import StackedFit
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.spec.method import Method
from goodie.spec.pooled import pooled_defaults
from goodie.spec.search import candidates
from goodie.training.loop import isolated
from goodie.training.problem import Fit, Problem, Settings

PLENTY = 1000  # labels
CHOICES = ("auto", "quilt", "goodie", "lp", "fp")


@dataclass(frozen=True)
class Answer:
    method: str
    settings: Settings
    fit: Fit
    probabilities: np.ndarray  # N × C
    blind: np.ndarray  # True for a node with no evidence
    held: HeldOut


@dataclass(frozen=True)
class Learner(Labelled):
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
        choice = Learner._stacked if method.kind == "stack" else tuned
        settings, fit, held = choice(self, method, grid)
        probabilities, blind = self.probabilities(method, fit.scores, self.train, slice(None))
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
        problem = replace(self.problem(method, self.train, self.val), folds=parts)
        fit = self.run(method, problem, settings).fit
        assert isinstance(fit, StackedFit)
        with isolated(self.seed, self.features.device):
            rows, scores = held_out_logits(problem, fit, self.scores_blindly)
        inside = ((train, np.flatnonzero(np.isin(rows, held))) for train, held in parts)
        return settings, fit, self.held_out(method, [(t, rows[i], scores[i]) for t, i in inside])
