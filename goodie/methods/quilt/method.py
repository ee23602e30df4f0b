"""Quilt for classes.

Cheap experts score every node and class from what is observed, and held-out labels give each of
them one weight. More experts then read the pooled answer, and the weights are fitted again.
"""

from collections.abc import Sequence

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from goodie.errors import UserError
from goodie.methods.quilt.stack import FoldScores, StackedFit, fit_stack
from goodie.methods.quilt.views import Views
from goodie.spec.colours import WINE
from goodie.spec.method import Cost, Method
from goodie.spec.settings import Setting, Subset
from goodie.training.problem import Fold, Problem, Settings

# Functions of `experts`.
FIRST = (
    *("base_rates", "near_labels", "far_labels", "structure", "communities"),
    *("own", "hop", "smooth", "linear", "forest", "boosting"),
)
LATER = (
    *("prior", "volume", "neighbours", "evidence", "far_evidence"),
    *("communities_echo", "own_echo", "smooth_echo"),
)
SETTINGS = {
    "without": Subset("none", choices=("none", *FIRST, *LATER)),
    "validation_labels": Setting(5000, "[1, 1000000]"),  # the most that fit the weights
}
MOST_SCORES = 10**8  # nodes × classes × folds, which each take about 100 bytes


@Method(
    "quilt",
    "Quilt",
    takes=(),
    settings=SETTINGS,
    kind="stack",
    cost=Cost(copies=1, once=2e-4),
    look=(WINE, "*"),
)
def fit(problem: Problem, settings: Settings) -> StackedFit:
    views = Views(problem.graph, problem.features, problem.seed)
    folds = [FoldScores.of(problem, views, rows) for rows in _folds(problem, settings)]
    left_out = settings["without"].split("+")
    first, later = ([e for e in some if e not in left_out] for some in (FIRST, LATER))
    with threadpool_limits(torch.get_num_threads()):
        for fold in folds:
            fold.ask(first, fold.known)
        weights = fit_stack(folds, later)
    return StackedFit(
        torch.stack([fold.logits(weights) for fold in folds]).mean(dim=0),
        chosen={expert: round(weight, 3) + 0 for expert, weight in weights.items()},
        folds=folds,
        first=first,
        later=later,
    )


def _folds(problem: Problem, settings: Settings) -> Sequence[Fold]:
    """The validation set, or else folds of the training labels."""
    train, val = problem.labels.train_rows, problem.labels.val_rows
    parts = problem.folds
    if len(val):
        drawn = np.random.default_rng(problem.seed).permutation(val)
        parts = [(train, np.sort(drawn[: settings["validation_labels"]]))]
    if not parts:
        raise UserError("quilt has no label to hold out: no class has two. Give a validation set.")
    if problem.num_nodes * problem.num_classes * len(parts) > MOST_SCORES:
        raise UserError(
            f"{problem.num_nodes:,} nodes × {problem.num_classes:,} classes × {len(parts)} sets "
            f"of held-out labels is past quilt's limit of {MOST_SCORES:,} scores. Merge rare "
            "classes, or use lp."
        )
    return parts
