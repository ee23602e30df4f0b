"""Gradient-boosted trees on a node's values and on means over its neighbourhood."""

import warnings
from itertools import islice

import numpy as np
import torch
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits
from torch import Tensor

from goodie.methods.quilt.graph_views import RANK
from goodie.methods.quilt.views import Views
from goodie.spec.colours import OLIVE
from goodie.spec.method import Cost, Method
from goodie.spec.settings import Setting
from goodie.training.problem import Fit, Problem, Settings

SETTINGS = {
    "shrinkage": Setting(0.1, "(0, 1]"),
    "depth": Setting(3, "[1, 32]"),
    "rounds": Setting(100, "[1, 10000]"),
}
GRID = {"depth": (3, 6, 1, 10), "shrinkage": (0.1, 0.03, 0.3)}


def table(problem: Problem) -> np.ndarray:
    """Of more than `RANK` columns it has the main axes, since trees can't sum rare words."""
    views = Views(problem.graph, problem.features, problem.seed)
    if problem.features.width <= RANK:
        x = views.values
    else:
        x = np.where(problem.features.mask.any(dim=1, keepdim=True), views.own.cpu(), np.nan)
    labels = problem.one_hot(problem.train_mask).cpu().numpy()
    labels[labels.sum(axis=1) == 0] = np.nan
    return np.hstack([views.with_surroundings(x), views.around(labels)], dtype="float32")


@Method(
    "trees",
    "Boosted trees",
    kind="direct",
    takes=(),
    settings=SETTINGS,
    grid=GRID,
    cost=Cost(copies=1, once=5e-4),
    look=(OLIVE, "h"),
)
def fit(problem: Problem, settings: Settings) -> Fit:
    """Validation picks the number of rounds, as it picks a network's epoch."""
    task, x = problem.labels, table(problem)
    x = x[:, ~np.isnan(x[task.train_rows]).all(axis=0)]
    model = HistGradientBoostingClassifier(
        learning_rate=settings["shrinkage"],
        max_iter=settings["rounds"],
        max_depth=settings["depth"],
        min_samples_leaf=int(np.clip(len(task.train_rows) // 25, 1, 20)),
        max_features=0.3,
        early_stopping=False,
        random_state=problem.seed,
    )

    def logits(probabilities: np.ndarray) -> Tensor:
        full = np.zeros((len(probabilities), problem.num_classes))
        full[:, model.classes_] = probabilities[:, : len(model.classes_)]
        return torch.as_tensor(np.log(full + 1e-12)).to(problem.device, torch.get_default_dtype())

    # It would warn of classes with very few labels.
    with threadpool_limits(torch.get_num_threads()), warnings.catch_warnings(action="ignore"):
        model.fit(x[task.train_rows], task.train_labels.cpu().numpy())
        best = model.n_iter_
        if len(task.val_rows):
            stages = model.staged_predict_proba(x[task.val_rows])
            best = 1 + int(np.argmax([float(task.score(logits(stage))) for stage in stages]))
        stages = islice(model.staged_predict_proba(x), best - 1, None)
        return Fit(logits(next(stages)), chosen={"rounds": best})
