"""Link prediction: which edges are held out, the loss, and what its metrics read."""

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.data.graph import Graph
from goodie.data.splits import Split
from goodie.errors import UserError
from goodie.ops.pairs import inner_products
from goodie.tasks.metrics import ordered_pairs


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
    """The edges 85 / 5 / 10, and as many non-edges for validation and for test."""
    random, count = np.random.default_rng(seed), graph.edges.shape[1]
    if count < 20:
        raise UserError(f"Link prediction needs at least 20 edges, and the graph has {count}.")
    bounds = [count // 20, count // 20 + count // 10]
    val, test, train = np.split(graph.edges[:, random.permutation(count)], bounds, axis=1)
    absent = NonEdges(graph.edges, graph.nodes).draw(bounds[1], random)
    absent_val, absent_test, none = np.split(absent, bounds, axis=1)
    return Split(train, val, test), Split(none, absent_val, absent_test)


def ranking_scores(scores: Tensor) -> Tensor:
    """Pairs' scores, in steps just above float32's rounding around their median.

    Nodes that no feature reaches share one embedding. Rounding would order their pairs by degree,
    and so lift the AUC of a model that knows nothing from 0.5 to as much as 0.66.
    """
    scores = scores.double()
    middle = scores.median()
    return (scores - middle).div_((1e-5 * middle.abs()).clamp(min=1e-30)).round_()


class LinkLoss:
    """Binary cross-entropy and AUC on the inner products of all nodes' outputs."""

    outputs = 16
    replayable = False  # the host draws the negative pairs

    def __init__(self, nodes: int, train: np.ndarray, val: np.ndarray, absent: np.ndarray) -> None:
        self.train_rows = self.val_rows = np.arange(nodes)
        self.train, self.val = train, np.hstack([val, absent])
        # Training can't know the held-out edges, so it may draw one of them as a negative.
        self.negatives = NonEdges(train, nodes)

    def loss(self, z: Tensor) -> Tensor:
        count = self.train.shape[1]
        random = np.random.default_rng(int(torch.randint(2**62, ())))  # follows the trial's seed
        logits = inner_products(z, np.hstack([self.train, self.negatives.draw(count, random)]))
        is_edge = torch.arange(2 * count, device=z.device) < count
        return F.binary_cross_entropy_with_logits(logits, is_edge.to(logits))

    def score(self, z: Tensor) -> Tensor:
        return ordered_pairs(*ranking_scores(inner_products(z, self.val)).chunk(2))


class LinkTask:
    """One seed's split of the edges. A method sees `edges` and `loss`, and a scorer `pairs`."""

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
        self.pairs, places = np.unique(ends, axis=1, return_inverse=True)
        parts = np.split(places.ravel(), [self._asked["val"].shape[1]])
        self._places = dict(zip(self._asked, parts, strict=True))

    def check(self, scores: Tensor, kind: str) -> None:
        if kind != "pairs" and (scores.ndim != 2 or len(scores) != self.nodes):
            raise ValueError(f"Expected {self.nodes} rows of scores, got {tuple(scores.shape)}.")

    def read(self, scores: Tensor, kind: str, form: str, part: str) -> tuple[np.ndarray, ...]:
        """Which of that part's pairs are edges, and their scores: from an embedding, or given."""
        is_edge = np.repeat([True, False], getattr(self.split, part).shape[1])
        if kind == "pairs":
            given = scores[self._places[part]].double().nan_to_num()
            return is_edge, ranking_scores(given).nan_to_num().numpy()
        return is_edge, ranking_scores(inner_products(scores, self._asked[part])).numpy()
