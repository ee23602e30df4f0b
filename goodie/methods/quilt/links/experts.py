"""Cheap scores of pairs. An expert gives a few rows, each with a number for every pair.

A pair's order changes nothing. Counts and walks have long tails, so they come as logarithms.
"""

import numpy as np
import scipy.sparse as sp

from goodie.methods.quilt.links.views import LinkViews
from goodie.ops.overlap import Pairs

Scores = list[np.ndarray]


def common(views: LinkViews, pairs: Pairs) -> Scores:
    """Common neighbours, Adamic-Adar, resource allocation, and the share of each end's."""
    count, adamic_adar, resources = views.graph.neighbours.common(pairs.ends, views.worths).T
    shares = _by_degree(views, pairs, *(count / views.graph.neighbours.degrees[pairs.ends].clip(1)))
    return [_log(count, 1), _log(adamic_adar, 0.1), _log(resources, 0.01), *shares]


def paths(views: LinkViews, pairs: Pairs) -> Scores:
    """The strongest paths of three and of four steps."""
    one, two = views.one_step, views.two_steps
    three = _by_degree(views, pairs, pairs.sparse(one, two), pairs.sparse(two, one))
    return [_log(sums, 1e-4) for sums in (*three, pairs.sparse(two, two))]


def spectrum(views: LinkViews, pairs: Pairs) -> Scores:
    """All paths of two and of three steps, at low rank. A dense graph has too many to list.

    It gained nothing on the graphs of the design, but does on a synthetic one of two kinds.
    """
    one, two, unit = views.spectrum
    sums = pairs.dense(one, one), pairs.dense(one, two) + pairs.dense(two, one)
    return [*(np.arcsinh(3000 * some) for some in sums), pairs.dense(unit, unit)]


def walks(views: LinkViews, pairs: Pairs) -> Scores:
    """How much walks from the two ends overlap, and whether any path joins them."""
    cosines = [pairs.dense(z, z) for z in views.walks]
    is_joined = np.equal(*views.graph.components[pairs.ends])
    return [*cosines, *(_log(1 - cosine, 1e-3) for cosine in cosines), is_joined]


def ends(views: LinkViews, pairs: Pairs) -> Scores:
    return _by_degree(views, pairs, views.traits[:, pairs.i], views.traits[:, pairs.j])


def profiles(views: LinkViews, pairs: Pairs) -> Scores:
    """How alike the features are: of the ends, of their surroundings, and of one and the other."""
    own, *around = views.profiles
    scores = [pairs.dense(z, z) for z in views.profiles]
    for z in around:
        scores += _by_degree(views, pairs, pairs.dense(own, z), pairs.dense(z, own))
    return scores + _by_degree(views, pairs, views.amounts[:, pairs.i], views.amounts[:, pairs.j])


def rare(views: LinkViews, pairs: Pairs) -> Scores:
    """The rare values that an end shares with the other, and with the other's neighbours."""
    return _cosines(views, pairs, views.rare, views.rare_around)


def texts(views: LinkViews, pairs: Pairs) -> Scores:
    """Likewise the terms, in each column of text."""
    both = zip(views.words, views.words_around, strict=True)
    return [row for own, around in both for row in _cosines(views, pairs, own, around)]


def arrows(views: LinkViews, pairs: Pairs) -> Scores:
    """Common receivers, common senders, two steps along the arrows, and each end's balance."""
    if not views.ways:
        return []
    out, back = views.steps_by_way
    along = _by_degree(views, pairs, pairs.sparse(out, back), pairs.sparse(back, out))
    sums = pairs.sparse(out, out), pairs.sparse(back, back), *along
    balances = _by_degree(views, pairs, views.balance[pairs.i].T, views.balance[pairs.j].T)
    return [*(_log(some, 1e-4) for some in sums), *balances]


def columns(views: LinkViews, pairs: Pairs) -> Scores:
    """How far apart the ends are in each column, and where. Opposites may attract."""
    first, second = views.ranks[:, pairs.i], views.ranks[:, pairs.j]
    return [*_log(np.abs(first - second), 0.003), *(first + second)]


OF_EDGES = (common, paths, spectrum, walks, ends, arrows)
OF_FEATURES = (profiles, rare, texts, columns)


def table(views: LinkViews, pairs: np.ndarray) -> np.ndarray:
    """A row for each of the 2 × K `pairs`, with NaN where a gap leaves a score unknown."""
    asked = Pairs(pairs, views.graph.nodes)
    experts = (*OF_EDGES, *OF_FEATURES) if views.has_features else OF_EDGES
    return np.array([row for expert in experts for row in expert(views, asked)], np.float32).T


def _cosines(views: LinkViews, pairs: Pairs, own: sp.csr_array, around: sp.csr_array) -> Scores:
    across = _by_degree(views, pairs, pairs.sparse(own, around), pairs.sparse(around, own))
    return [np.sqrt(np.abs(cosine)) for cosine in (pairs.sparse(own, own), *across)]


def _by_degree(views: LinkViews, pairs: Pairs, of_i: np.ndarray, of_j: np.ndarray) -> Scores:
    """What is said of the end with fewer neighbours, and then of the other."""
    first, second = views.graph.neighbours.degrees[pairs.ends]
    in_order = np.where(first == second, pairs.i < pairs.j, first < second)
    return [*np.vstack([np.where(in_order, of_i, of_j), np.where(in_order, of_j, of_i)])]


def _log(scores: np.ndarray, floor: float) -> np.ndarray:
    return np.log(np.maximum(scores, 0) + floor)
