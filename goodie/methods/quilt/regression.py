"""Quilt for a number: its ridge experts, neighbours' means and trees, in a weighted sum."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sklearn import config_context
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.utils import gen_batches
from torch import Tensor

from goodie.methods.quilt import experts, extras
from goodie.methods.quilt.experts import Expert
from goodie.methods.quilt.known import Known
from goodie.methods.quilt.trees import ROWS_AT_ONCE, telling_balance, tree_table
from goodie.methods.quilt.views import Views
from goodie.ops.solvers import ridge
from goodie.tasks.number import NumberTask

MOST_LEAVES = 1500  # of a tree in the forest
FOREST_LABELS = 15_000  # over all its trees: the more labels, the less a further tree adds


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


def communities(views: Views, known: Known) -> Tensor:
    return ridge(views.communities, known.rows, known.centred, 0.3)


def own_linear(views: Views, known: Known) -> Tensor:
    """Nearly least squares on the node's own values, for a label that is a sum of them."""
    z = torch.as_tensor(views.values).double()
    z = (z - z[known.rows].nanmean(dim=0)).nan_to_num()
    z = z / z.norm(dim=0).clamp(min=1e-30)
    return ridge(z.to(known.y), known.rows, known.centred, 0.1)


def forest(views: Views, known: Known) -> Tensor:
    count = len(known.rows)
    trees, leaf = int(np.clip(FOREST_LABELS // count, 10, 50)), max(3, count // MOST_LEAVES)
    return _trees(views, known, ExtraTreesRegressor(trees, min_samples_leaf=leaf, max_features=0.3))


def boosting(views: Views, known: Known) -> Tensor:
    model = HistGradientBoostingRegressor(
        max_iter=50,
        learning_rate=0.15,
        max_leaf_nodes=12,
        min_samples_leaf=int(np.clip(len(known.rows) // 10, 2, 15)),
        max_features=0.4,
        max_bins=63,
        early_stopping=False,
    )
    return _trees(views, known, model)


def _trees(views: Views, known: Known, model: Any) -> Tensor:
    """They see `linear`'s answer, and so need few steps and no column for each of many values."""
    said = (expert(views, known).cpu().numpy() for expert in (neighbours, experts.linear))
    more = *said, views.places, telling_balance(views, known)
    table = tree_table(views.slim_table, known, *more)
    y = known.centred[:, 0].cpu().numpy()
    with config_context(skip_parameter_validation=True):
        model.set_params(random_state=views.seed).fit(table(known.rows), y)
    parts = [model.predict(table(rows)) for rows in gen_batches(len(known.y), ROWS_AT_ONCE)]
    return torch.as_tensor(np.concatenate(parts)).to(known.y)[:, None]


TREES = ("forest", "boosting")
OF_LABELS: dict[str, Expert] = {
    expert.__name__: expert for expert in (neighbours, near_labels, far_labels)
}
ALL: dict[str, Expert] = {
    **OF_LABELS,
    "structure": experts.structure,
    "communities": communities,
    "own": experts.own,
    "smooth": experts.smooth,
    "linear": experts.linear,
    "own_linear": own_linear,
    "forest": forest,
    "boosting": boosting,
}


@dataclass(frozen=True)
class NumberExperts:
    views: Views
    task: NumberTask
    sees_features: bool = True

    @property
    def names(self) -> list[str]:
        return list(self._every if self.sees_features else OF_LABELS)

    @property
    def _every(self) -> dict[str, Expert]:
        return ALL | extras.of(self.views)

    def reached(self, train: np.ndarray) -> np.ndarray:
        """True for the nodes that have some evidence."""
        values = [self.views.features.observed_rows] if self.sees_features else []
        return self.views.graph.reached(np.concatenate([train, *values]))

    def ask(self, train: np.ndarray, names: list[str]) -> np.ndarray:
        """A column for each expert, from the labels of `train`."""
        given = np.zeros((self.views.graph.nodes, 1))
        given[train, 0] = self.task.standard(train, train)
        labels = Known(train, torch.as_tensor(given).to(self.views.degrees), train)
        said = [self._every[name](self.views, labels) for name in names]
        scores = torch.cat([labels.y[:, :0], *said], dim=1).cpu().double().numpy()
        return scores * self.reached(train)[:, None]
