"""Quilt's experts. Each scores every node and class, up to a factor that the pool finds.

The first ones learn from the training labels. The later ones read Q, the pool's probabilities.
"""

from collections.abc import Callable
from functools import partial

import torch
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from torch import Tensor

from goodie.methods.quilt.known import Known
from goodie.methods.quilt.trees import tree_scores
from goodie.methods.quilt.views import Views
from goodie.ops.centred import Centred
from goodie.ops.pool import MANY_CLASSES
from goodie.ops.products import matmul
from goodie.ops.solvers import kernel_ridge, ridge, ridge_of_others

FEW = 10  # labels a class
MOST_BOOSTED = 5  # classes; boosting grows a tree for each in every step
TREE_SCORES = 200_000  # the most that the leaves of one tree hold, which bounds its memory
KERNEL_ENTRIES = 5 * 10**7


Expert = Callable[[Views, Known], Tensor]


def base_rates(views: Views, known: Known) -> Tensor:
    """How common each class is among the labels."""
    return known.shares.log().expand_as(known.y)


def far_labels(views: Views, known: Known) -> Tensor:
    return spread_evenly(views, known, 0.97, 50)


def structure(views: Views, known: Known) -> Tensor:
    """Nodes are alike if short walks from them end in the same places."""
    nodes, classes = known.y.shape
    if classes > MANY_CLASSES and nodes * len(known.labelled) <= KERNEL_ENTRIES:
        # The whole kernel then costs fewer products than one solve, and the folds share it.
        kernel = views.cosines_with(known.labelled)[:, known.labelled.searchsorted(known.rows)]
        (square := kernel[known.rows]).diagonal().add_(1)
        return matmul(kernel, torch.cholesky_solve(known.centred, torch.linalg.cholesky(square)))
    cosines = partial(views.cosines, known.rows)
    return cosines(kernel_ridge(lambda a: cosines(a)[known.rows], known.centred, 1))


def own(views: Views, known: Known) -> Tensor:
    """Ridge regression on all of U, since a rare column may be the telling one."""
    return sparse_ridge(views.u, known)


def smooth(views: Views, known: Known) -> Tensor:
    return ridge(views.smooth, known.rows, known.centred, 1)


def linear(views: Views, known: Known) -> Tensor:
    """Ridge regression on the trees' table, for the sums that trees are poor at."""
    return ridge(views.standard_table.to(known.y), known.rows, known.centred, 1)


def forest(views: Views, known: Known) -> Tensor:
    """Extra trees, which also see where in the graph a node lies."""
    leaf = max(3, len(known.rows) * known.y.shape[1] // TREE_SCORES)
    trees = 60 if known.y.shape[1] <= MANY_CLASSES else 30
    model = ExtraTreesClassifier(trees, min_samples_leaf=leaf, max_features=1 / 3)
    return tree_scores(views, known, model, views.places)


def boosting(views: Views, known: Known) -> Tensor:
    if not 2 <= int(known.y.any(dim=0).sum()) <= MOST_BOOSTED:
        return torch.zeros_like(known.y)
    model = HistGradientBoostingClassifier(
        max_iter=60, learning_rate=0.08, max_depth=4, min_samples_leaf=10, early_stopping=False
    )
    return tree_scores(views, known, model)


def prior(views: Views, known: Known, q: Tensor) -> Tensor:
    """How much commoner each class is in the graph than among the labels.

    That says nothing of a training node, so only validation labels can move this weight.
    """
    trust = min(1, len(known.labelled) / (FEW * q.shape[1]))  # few labels give Q the wrong sizes
    scores = (trust * (q.mean(dim=0) / known.shares).log()).repeat(len(q), 1)
    scores[known.labelled] = 0.0
    return scores


def neighbours(views: Views, known: Known, q: Tensor) -> Tensor:
    """Their vote, in which a hub counts for less."""
    return _log_shares(views.links.times(q / views.degrees.sqrt()))


def evidence(views: Views, known: Known, q: Tensor) -> Tensor:
    """What the other nodes' classes say of each value that a node has, as in naive Bayes."""
    u, t = views.u, _surprise(q, 0.5)
    return u.times(u.rarity * u.transposed_times(t)) - u.rare_lengths * t


def communities_echo(views: Views, known: Known, q: Tensor) -> Tensor:
    """An echo learns from every node's Q, and so finds the edges of a class far from its labels."""
    return ridge_of_others(views.communities, _surprise(q, 0.25), 0.3)


def smooth_echo(views: Views, known: Known, q: Tensor) -> Tensor:
    return ridge_of_others(views.smooth, _surprise(q, 0.25), 0.3)


def sparse_ridge(u: Centred, known: Known) -> Tensor:
    given, penalty = u.rows(known.rows), float(u.lengths[known.rows].mean()) + 1e-6
    weights = kernel_ridge(lambda a: given.times(given.transposed_times(a)), known.centred, penalty)
    return u.times(given.transposed_times(weights))


def _surprise(q: Tensor, power: float) -> Tensor:
    """(Q − π) / π^power, which gives a small class more say."""
    sizes = q.mean(dim=0)
    return (q - sizes) / sizes**power


def _log_shares(z: Tensor) -> Tensor:
    z = z + 1e-20  # a row of zeros becomes an even one
    return (z / z.sum(dim=1, keepdim=True) + 0.01).log()


def spread_evenly(views: Views, known: Known, alpha: float, steps: int) -> Tensor:
    """Label propagation, with the same mass for every label and then for every class."""
    root = views.degrees.sqrt()
    z = views.diffused(known.y / root, alpha, steps)
    return _log_shares(z / (z * root).sum(dim=0).clamp(min=1e-20))
