"""Quilt for a number: its ridge experts, neighbours' means and trees, in a weighted sum."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.optimize import nnls
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.utils import gen_batches
from threadpoolctl import threadpool_limits
from torch import Tensor

from goodie.methods import experts
from goodie.methods.experts import ROWS_AT_ONCE, Known, tree_table
from goodie.methods.views import Views
from goodie.ops.solvers import ridge
from goodie.training.folds import HeldOut, folds

MOST_LEAVES = 1500  # of a tree in the forest
SHRINK = 1  # the penalty on the weights, in labels

Expert = Callable[[Views, Known], Tensor]


@dataclass(frozen=True)
class Regression:
    predictions: np.ndarray
    held: HeldOut  # by experts and weights that didn't see those labels
    held_mean: HeldOut  # by the mean of the other folds
    weights: dict[str, float]
    blind: np.ndarray  # True for a node with no evidence, which gets the labels' mean


def _mean_by(
    views: Views, known: Known, spread: Callable[[Tensor], Tensor], doubt: float
) -> Tensor:
    """A weighted mean of the labels, drawn towards their overall mean where they weigh little."""
    both = known.y.new_zeros(len(known.y), 2)
    both[known.rows] = torch.cat([known.centred, torch.ones_like(known.centred)], dim=1)
    sums, masses = spread(both).split(1, dim=1)
    return sums / (masses + doubt * masses.mean() + 1e-30)


def neighbours(views: Views, known: Known) -> Tensor:
    return _mean_by(views, known, views.links.times, 0.01)


def near_labels(views: Views, known: Known) -> Tensor:
    return _mean_by(views, known, lambda z: views.diffused(z, 0.5, 10), 1e-4)


def far_labels(views: Views, known: Known) -> Tensor:
    return _mean_by(views, known, lambda z: views.diffused(z, 0.95, 40), 0.01)


def own_linear(views: Views, known: Known) -> Tensor:
    """Nearly least squares on the node's own values, for a label that is a sum of them."""
    z = torch.as_tensor(views.values).double()
    z = (z - z[known.rows].nanmean(dim=0)).nan_to_num()
    z = z / z.norm(dim=0).clamp(min=1e-30)
    return ridge(z.to(known.y), known.rows, known.centred, 0.1)


def forest(views: Views, known: Known) -> Tensor:
    leaf = max(3, len(known.rows) // MOST_LEAVES)
    model = ExtraTreesRegressor(50, min_samples_leaf=leaf, max_features=1 / 3)
    return _trees(views, known, model, views.places)


def boosting(views: Views, known: Known, loss: str = "squared_error") -> Tensor:
    leaf = int(np.clip(len(known.rows) // 10, 2, 15))
    model = HistGradientBoostingRegressor(
        loss, learning_rate=0.08, max_depth=5, min_samples_leaf=leaf, early_stopping=False
    )
    return _trees(views, known, model)


def _trees(views: Views, known: Known, model: Any, *more: np.ndarray) -> Tensor:
    table = tree_table(views, known, neighbours(views, known).cpu().numpy(), *more)
    y = known.centred[:, 0].cpu().numpy()
    floor = y.min() - 1e-6  # the Poisson loss needs positive labels
    model.set_params(random_state=views.seed).fit(table(known.rows), y - floor)
    said = [model.predict(table(rows)) for rows in gen_batches(len(known.y), ROWS_AT_ONCE)]
    return torch.as_tensor(np.concatenate(said) + floor).to(known.y)[:, None]


OF_LABELS: dict[str, Expert] = {
    expert.__name__: expert for expert in (neighbours, near_labels, far_labels)
}
ALL: dict[str, Expert] = {
    **OF_LABELS,
    **{
        name: getattr(experts, name)
        for name in ("structure", "communities", "own", "smooth", "linear")
    },
    "own_linear": own_linear,
    "forest": forest,
    "boosting": boosting,
    "skewed_boosting": partial(boosting, loss="poisson"),  # for counts and prices
}


def regress(views: Views, y: np.ndarray, labels_only: bool = False) -> Regression:
    """`y` is NaN where unknown. No prediction lies outside the range of the labels."""
    known = np.flatnonzero(~np.isnan(y))
    parts = folds(np.zeros(len(y), dtype=int), known, views.seed)
    asked = OF_LABELS if labels_only else ALL
    low, scale = y[known].min(), np.ptp(y[known]) or 1
    z = (y - low) / scale
    deviation = z[known].std() or 1

    def reached(train: np.ndarray) -> np.ndarray:
        values = [] if labels_only else [views.features.observed_rows]
        return views.graph.reached(np.concatenate([train, *values]))

    def ask(train: np.ndarray, names: list[str]) -> np.ndarray:
        given = np.zeros((len(y), 1))
        given[train, 0] = (z[train] - z[train].mean()) / deviation
        labels = Known(train, torch.as_tensor(given).to(views.degrees))
        said = [asked[name](views, labels) for name in names]
        scores = torch.cat([labels.y[:, :0], *said], dim=1).cpu().double().numpy()
        return scores * reached(train)[:, None]

    def weights_from(numbers: list[int]) -> np.ndarray:
        targets = [(z[parts[n][1]] - z[parts[n][0]].mean()) / deviation for n in numbers]
        a = np.vstack([*(scores[n] for n in numbers), SHRINK**0.5 * np.eye(len(asked))])
        return nnls(a, np.concatenate([*targets, np.zeros(len(asked))]), maxiter=1000)[0]

    def in_units(train: np.ndarray, pooled: np.ndarray) -> np.ndarray:
        return low + scale * (z[train].mean() + deviation * pooled).clip(
            z[train].min(), z[train].max()
        )

    with threadpool_limits(torch.get_num_threads()):
        scores = [ask(train, [*asked])[held] for train, held in parts]
        everyone = list(range(len(parts)))
        weights = dict(zip(asked, weights_from(everyone).tolist(), strict=True))
        useful = {name: weight for name, weight in weights.items() if weight}
        predictions = in_units(known, ask(known, [*useful]) @ np.array([*useful.values()]))
    honest = [
        in_units(train, scores[number] @ weights_from([n for n in everyone if n != number]))
        for number, (train, _) in enumerate(parts)
    ]
    means = [np.full(len(held), y[train].mean()) for train, held in parts]
    rows = np.concatenate([held for _, held in parts])
    ours, plain = (HeldOut(rows, np.concatenate(said)) for said in (honest, means))
    return Regression(predictions, ours, plain, weights, ~reached(known))
