"""Link prediction: which edges are held out, the loss, and what its metrics read."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.data.graph import TEST, TRAIN, VAL, Graph
from goodie.data.splits import Split
from goodie.errors import UserError
from goodie.ops.pairs import inner_products
from goodie.tasks.metrics import ordered_pairs
from goodie.tasks.ranks import Questions, Sample

FEWEST_EDGES = 20


class NonEdges:
    """Draws pairs of distinct nodes that none of `edges` joins, without an N × N mask."""

    def __init__(self, edges: np.ndarray, nodes: int) -> None:
        if 4 * edges.shape[1] > nodes * (nodes - 1):
            raise UserError("Link prediction needs a graph in which most pairs are not edges.")
        links = sp.csr_array((np.ones(edges.shape[1], bool), tuple(edges)), (nodes, nodes))
        self.taken = links + links.T + sp.eye_array(nodes, dtype=bool, format="csr")

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        pairs = random.integers(self.taken.shape[0], size=(2, count))
        if len(clashes := np.flatnonzero(self.taken[pairs[0], pairs[1]])):
            pairs[:, clashes] = self.draw(len(clashes), random)
        return pairs


def split_edges(graph: Graph, seed: int) -> tuple[Split, Split]:
    """The graph's own split or 85 / 5 / 10, and as many non-edges for validation and for test."""
    random, count = np.random.default_rng(seed), graph.edges.shape[1]
    if count < FEWEST_EDGES:
        raise UserError(
            f"Link prediction needs at least {FEWEST_EDGES} edges, and the graph has {count}."
        )
    if len(graph.edge_parts):
        val, test, train = (graph.edges[:, graph.edge_parts == part] for part in (VAL, TEST, TRAIN))
    else:
        bounds = [count // 20, count // 20 + count // 10]
        val, test, train = np.split(graph.edges[:, random.permutation(count)], bounds, axis=1)
    absent = NonEdges(graph.edges, graph.nodes).draw(val.shape[1] + test.shape[1], random)
    return Split(train, val, test), Split(train[:, :0], *np.split(absent, [val.shape[1]], axis=1))


def newest(times: np.ndarray) -> np.ndarray:
    """True for about the last tenth. Equal times stay together, so all False if none differ."""
    cut = np.quantile(times, 0.9, method="higher")
    later, from_cut = times > cut, times >= cut
    is_too_many = from_cut.all() or (later.any() and from_cut.mean() > 0.3)
    return later if is_too_many else from_cut


def ranking_scores(scores: Tensor) -> Tensor:
    """Pairs' scores, in steps just above float32's rounding around their median.

    Nodes that no feature reaches share one embedding. Rounding would order their pairs by degree,
    and so lift the AUC of a model that knows nothing from 0.5 to as much as 0.66.
    """
    scores = scores.double().nan_to_num()
    middle = scores.median()
    return (scores - middle).div_((1e-5 * middle.abs()).clamp(min=1e-30)).round_().nan_to_num_()


class LinkLoss:
    """Binary cross-entropy and AUC on the inner products of all nodes' outputs."""

    outputs = 16
    replayable = False  # the host draws the negative pairs

    def __init__(self, nodes: int, train: np.ndarray, val: np.ndarray, absent: np.ndarray) -> None:
        self.train_rows = self.val_rows = np.arange(nodes)
        self.train, self.val = train, np.hstack([val, absent])

    @cached_property
    def negatives(self) -> NonEdges:
        """Training can't know the held-out edges, so it may draw one of them."""
        return NonEdges(self.train, len(self.train_rows))

    def loss(self, z: Tensor) -> Tensor:
        count = self.train.shape[1]
        random = np.random.default_rng(int(torch.randint(2**62, ())))  # follows the trial's seed
        logits = inner_products(z, np.hstack([self.train, self.negatives.draw(count, random)]))
        is_edge = torch.arange(2 * count, device=z.device) < count
        return F.binary_cross_entropy_with_logits(logits, is_edge.to(logits))

    def score(self, z: Tensor) -> Tensor:
        return ordered_pairs(*ranking_scores(inner_products(z, self.val)).chunk(2))


class LinkTask:
    """One seed's split of the edges. A method sees `edges` and `loss`, and a scorer `questions`."""

    def __init__(self, graph: Graph, split: Split, labels: object, seed: int) -> None:
        self.nodes, (self.split, absent) = graph.nodes, split_edges(graph, seed)
        self.edges = self.split.train
        self.loss = LinkLoss(graph.nodes, self.edges, self.split.val, absent.val)
        self._asked = {
            "val": np.hstack([self.split.val, absent.val]),
            "test": np.hstack([self.split.test, absent.test]),
        }
        # Sorted, so that neither a pair's place nor the order of its ends tells if it is an edge.
        ends = np.sort(np.hstack([*self._asked.values()]), axis=0)
        pairs, places = np.unique(ends, axis=1, return_inverse=True)
        parts = np.split(places.ravel(), [self._asked["val"].shape[1]])
        self._places = dict(zip(self._asked, parts, strict=True))
        self._sample = Sample(graph, self.split.test, seed)
        self.questions = Questions(pairs, self._sample.sources)

    def check(self, scores: Tensor, kind: str) -> None:
        if kind != "pairs" and (scores.ndim != 2 or len(scores) != self.nodes):
            raise ValueError(f"Expected {self.nodes} rows of scores, got {tuple(scores.shape)}.")

    def read(self, scores: Tensor, kind: str, form: str, part: str) -> tuple[np.ndarray, ...]:
        """From an embedding or from the answers to `questions`: the truth, and what was said."""
        if form == "ranks":
            rows = (self._row(scores, kind, place) for place in range(len(self._sample.sources)))
            return self._sample.edges.T, self._sample.ranks(row.numpy() for row in rows)
        is_edge, pairs = (
            np.repeat([True, False], getattr(self.split, part).shape[1]),
            self._asked[part],
        )
        given = scores[self._places[part]] if kind == "pairs" else inner_products(scores, pairs)
        kept = np.isin(pairs, self.edges).all(axis=0) if form == "linked ranking" else slice(None)
        return is_edge[kept], ranking_scores(given).numpy()[kept]

    def _row(self, scores: Tensor, kind: str, place: int) -> Tensor:
        """The scores of one source with every node."""
        if kind == "pairs":
            start = self.questions.pairs.shape[1] + place * self.nodes
            return ranking_scores(scores[start : start + self.nodes])
        return ranking_scores(scores @ scores[self._sample.sources[place]])
