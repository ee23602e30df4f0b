"""Pairs to learn from: known edges that are hidden for a while, and non-edges beside them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from goodie.methods.quilt.links.experts import table
from goodie.methods.quilt.links.views import LinkViews
from goodie.ops.adjacency import Adjacency
from goodie.tasks.link import newest

FOLDS = 10
ENOUGH = 12_000  # hidden edges
NON_EDGES = 12  # for each of them
LONE = 0.01  # of the nodes lose all their edges in a fold, to stand for those that have none
SHORTLIST = 24


class Examples(NamedTuple):
    scores: np.ndarray  # a row for each pair
    is_edge: np.ndarray
    # The log of how much likelier the pair was to be drawn as an edge than as a non-edge.
    offsets: np.ndarray


def examples(views: LinkViews, times: np.ndarray | None) -> Examples:
    random, parts = np.random.default_rng(views.seed), list[Examples]()
    for kept, hidden in _folds(views.graph, times, random):
        edges, rest = views.graph.edges[:, hidden], views.on(views.graph.keeping(kept))
        drawn = edges[:, random.permutation(edges.shape[1])[:ENOUGH]]
        proposal = Proposal(rest, NON_EDGES * drawn.shape[1])
        others = proposal.draw(random)
        others = others[:, (others[0] != others[1]) & ~views.graph.neighbours.joins(*others)]
        pairs = np.hstack([drawn, others])
        offsets = np.log(drawn.shape[1] / edges.shape[1] / proposal.expected(pairs))
        is_edge = np.arange(pairs.shape[1]) < drawn.shape[1]
        parts.append(Examples(table(rest, pairs), is_edge, offsets))
        if sum(part.is_edge.sum() for part in parts) >= ENOUGH:
            break
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _folds(
    graph: Adjacency, times: np.ndarray | None, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """True for the edges that stay, and for those to find: a tenth, which by time is the next."""
    kept = np.ones(graph.edges.shape[1], bool)
    by_time = times is not None and newest(times).any()
    places = random.permutation(len(kept)) % FOLDS
    for fold in range(FOLDS):
        hidden = places == fold
        if times is not None and by_time:
            hidden = np.zeros_like(kept)
            hidden[kept] = newest(times[kept])
        if not hidden.any():
            return
        is_lone = (random.random(graph.nodes) < LONE)[graph.edges].any(axis=0)
        yield kept & ~hidden & ~is_lone, hidden | (kept & is_lone)
        kept = kept & ~hidden if by_time else kept


class Proposal:
    """Draws `count` pairs: half from the shortlist, a quarter by degree and a quarter evenly.

    Most pairs are plainly no edge, and would teach nothing about the top of a ranking.
    """

    def __init__(self, views: LinkViews, count: int) -> None:
        degrees = views.graph.neighbours.degrees + 1
        self.popularity, self.count = degrees / degrees.sum(), count
        self.near = views.shortlist(np.arange(len(degrees)), SHORTLIST).astype(float)
        lengths = np.diff(self.near.indptr)
        self.near.data = np.repeat(degrees / lengths.clip(1), lengths)
        self.near.data /= self.near.data.sum()

    def draw(self, random: np.random.Generator) -> np.ndarray:
        nodes, quarter = len(self.popularity), self.count // 4
        pairs = [random.choice(nodes, (2, quarter), p=p) for p in (None, self.popularity)]
        if self.near.nnz:
            entries = random.choice(self.near.nnz, 2 * quarter, p=self.near.data)
            pairs.append(np.stack(self.near.nonzero())[:, entries])
        return np.hstack(pairs)

    def expected(self, pairs: np.ndarray) -> np.ndarray:
        """How often each pair is drawn, in either order."""
        (i, j), nodes = pairs, len(self.popularity)
        near = self.near[i, j] + self.near[j, i]
        return self.count / 2 * (near + self.popularity[i] * self.popularity[j] + 1 / nodes**2)
