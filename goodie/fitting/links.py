"""Fits methods for links to a user's graph, and counts the held-out edges that they suggest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import binomtest, rankdata

from goodie.fitting.suggestions import Suggester
from goodie.methods import METHODS
from goodie.methods.quilt.views import Views
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.tasks.link import LinkLoss, newest
from goodie.tasks.node import NodeLoss
from goodie.training.loop import isolated
from goodie.training.problem import Problem, Ranker

MOST_HELD = 3000  # edges that are looked for
# Each edge that is hidden makes the others harder to find, so few are hidden at a time.
HIDDEN_AT_ONCE = 0.02
RECENCY = 3  # by time, the newest edge weighs e³ times as much as the oldest


def fit_ranker(
    method: str, graph: Adjacency, features: Features, seed: int, times: np.ndarray | None = None
) -> Ranker:
    """Calls a method that scores pairs as a study would, but with no label or validation edge."""
    none, labels = np.empty((2, 0), np.int64), NodeLoss.of_nothing(features.device)
    task = LinkLoss(graph.nodes, graph.edges, none, none)
    with isolated(seed, features.device):
        problem = Problem(graph, features, labels, task, seed, times=times)
        return METHODS[method].on("link").load()(problem, {})


def by_recency(graph: Adjacency, times: np.ndarray) -> Adjacency:
    weights = np.exp(RECENCY * rankdata(times) / len(times))
    return graph.like(graph.edges, weights)


@dataclass(frozen=True)
class Holdout:
    """A tenth of the edges, at random or the newest. No method learns from them."""

    graph: Adjacency
    features: Features
    listed: np.ndarray  # the edges as the user wrote them
    times: np.ndarray | None  # of `graph.edges`
    seed: int

    @cached_property
    def held(self) -> np.ndarray:
        """Places in `graph.edges`, in a random order."""
        count, random = self.graph.edges.shape[1], np.random.default_rng(self.seed)
        if self.times is None:
            return random.permutation(count)[: min(count // 10, MOST_HELD)]
        return random.permutation(np.flatnonzero(newest(self.times)))

    @cached_property
    def _views(self) -> Views:
        return Views(self.graph, self.features, self.seed)

    def suggester(self, graph: Adjacency) -> Suggester:
        return Suggester(graph, self.listed, self._views)

    def fit(self, method: str) -> Ranker:
        times = None if self.times is None else np.delete(self.times, self.held)
        return fit_ranker(method, self._without(self.held), self.features, self.seed, times)

    def found(
        self, rankers: Sequence[Ranker], top: int, on_round: Callable[[], None]
    ) -> np.ndarray:
        """For each ranker and held-out edge, the share of its two ends that suggest the other."""
        parts = [np.empty((len(rankers), 0))]
        for suggester, edges in self._rounds():
            on_round()
            sources, keys, shares = np.unique(edges), np.array([self.graph.nodes, 1]), []
            for ranker in rankers:
                best = suggester.best(ranker.on(suggester.graph), sources, top)
                suggested = best[["source", "target"]].to_numpy() @ keys
                shares.append(np.isin([keys @ edges, keys @ edges[::-1]], suggested).mean(axis=0))
            parts.append(np.array(shares))
        return np.hstack(parts)

    def _rounds(self) -> Iterator[tuple[Suggester, np.ndarray]]:
        at_once = max(1, int(HIDDEN_AT_ONCE * self.graph.edges.shape[1]))
        count = 1 if self.times is not None else -(-len(self.held) // at_once)
        # Hiding leaves nodes alone. A missing edge can end at such a node only if the graph has it.
        lone_nodes = self.graph.nodes - len(np.unique(self.graph.edges))
        for hidden in np.array_split(self.held, count):
            suggester, edges = self.suggester(self._without(hidden)), self.graph.edges[:, hidden]
            is_lone = ~suggester.graph.neighbours.degrees[edges].all(axis=0)
            allowed = round(lone_nodes * len(hidden) / (self.graph.edges.shape[1] / 10))
            if (edges := edges[:, ~is_lone | (is_lone.cumsum() <= allowed)]).size:
                yield suggester, edges[:, :MOST_HELD]

    def _without(self, places: np.ndarray) -> Adjacency:
        return self.graph.keeping(~np.isin(np.arange(self.graph.edges.shape[1]), places))

    def interval(self, found: np.ndarray) -> tuple[float, float]:
        """Wilson's, at 95%, for the recall on a tenth more edges. Those are a sample as well."""
        count = max(1, round(1 / (1 / len(found) + 10 / self.graph.edges.shape[1])))
        low, high = binomtest(round(count * found.mean()), count).proportion_ci(method="wilson")
        return float(min(low, found.mean())), float(max(high, found.mean()))
