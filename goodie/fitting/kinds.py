"""Whether a graph has two kinds of nodes, such as people and products, and edges only across."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from goodie.methods.quilt.views import Views
from goodie.ops.adjacency import Adjacency

UNKNOWN = -1
COINCIDENCES = 10  # each is as likely as not in a graph of one kind
EXAMPLES = 2000  # of each kind, from which to learn what the columns say
SURE = 0.98


def two_kinds(listed: np.ndarray, graph: Adjacency, views: Views) -> np.ndarray | None:
    """A number for each node, or UNKNOWN. An edge may join 0 to 1, or 2 to 3, and so on.

    Numbers past 1 are for the components that nothing relates to the largest. Any tree has two
    sides, so the order in which the ends were `listed`, the cycles or the columns must agree.
    """
    (firsts, seconds), edges = map(np.unique, listed), graph.edges
    kinds, is_linked = np.full(graph.nodes, UNKNOWN), np.isin(np.arange(graph.nodes), edges)
    if not np.isin(firsts, seconds).any():
        kinds[firsts], kinds[seconds] = 0, 1
        coincidences = 2 * edges.shape[1] - is_linked.sum()
    else:
        # With two copies of each node and edges only between the copies, two sides stay apart.
        copies = np.hstack([edges, edges[::-1]]) + np.array([[0], [graph.nodes]])
        doubled = sp.csr_array((copies[0] >= 0, tuple(copies)), (2 * graph.nodes,) * 2)
        one, other = connected_components(doubled, directed=False)[1].reshape(2, -1)
        if (one == other).any():
            return None
        sizes = np.bincount(graph.components)
        by_size = np.argsort(-sizes, stable=True).argsort()
        kinds[is_linked] = (2 * by_size[graph.components] + (one < other))[is_linked]
        coincidences = edges.shape[1] - graph.nodes + len(sizes)
    if min((kinds[is_linked] % 2 == side).sum() for side in (0, 1)) < 2:  # a star
        return None
    if (by_columns := _by_columns(kinds, views)) is not None:
        return np.where(np.isin(kinds, (0, 1)), kinds, by_columns)
    return kinds if coincidences >= COINCIDENCES else None


def _by_columns(kinds: np.ndarray, views: Views) -> np.ndarray | None:
    """0 or 1 for every node, if a few of the columns tell those two kinds apart."""
    random = np.random.default_rng(views.seed)
    sides = [random.permutation(np.flatnonzero(kinds == kind))[:EXAMPLES] for kind in (0, 1)]
    has_values = views.features.observed_entries and len(views.features.plain)
    if not has_values or min(map(len, sides)) < COINCIDENCES / 2:
        return None
    rows, tree = np.concatenate(sides), DecisionTreeClassifier(max_depth=3, random_state=0)
    x, y = views.values[rows], kinds[rows]
    is_sure = cross_val_score(tree, x, y, scoring="balanced_accuracy").mean() >= SURE
    return tree.fit(x, y).predict(views.values) if is_sure else None
