"""Quilt for classes.

Cheap experts score every node and class from what is observed, and folds of the labels give each of
them one weight. More experts then read the pooled answer, and the weights are fitted again.
"""

from collections.abc import Sequence

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from goodie.errors import UserError
from goodie.methods.quilt import extras
from goodie.methods.quilt.experts import FEW
from goodie.methods.quilt.stack import FoldScores, Stack, StackedFit, size
from goodie.methods.quilt.views import Views
from goodie.spec.colours import WINE
from goodie.spec.method import Cost, Method
from goodie.spec.settings import Setting, Subset
from goodie.training.problem import Fold, Problem, Settings

# Functions of `experts`, with their default weights. docs/quilt.md says how those were found.
FIRST = {
    "base_rates": -0.15,
    "far_labels": 0.45,
    "structure": 0.1,
    "own": 0.05,
    "smooth": 0.3,
    "linear": 0.05,
    "forest": 0.85,
    "boosting": 0.1,
}
FINAL = {
    "base_rates": 0,
    "far_labels": 0.15,
    "structure": 0.05,
    "own": 0.05,
    "smooth": 0,
    "linear": 0.05,
    "forest": 0.4,
    "boosting": 0.1,
    "prior": 0.7,
    "neighbours": 0.45,
    "evidence": 0.1,
    "communities_echo": 0.05,
    "smooth_echo": 0.15,
}
# Those that have nothing to say without edges, and without columns.
OF_EDGES = ("far_labels", "structure", "neighbours", "communities_echo")
OF_COLUMNS = ("own", "smooth", "evidence", "smooth_echo")
FEATURELESS = ("far_labels", "structure", "receivers", "senders")  # alike under any columns
RETIRED = ("near_labels", "communities", "hop", "volume", "far_evidence", "own_echo")
SETTINGS = {
    "without": Subset("none", choices=("none", *FINAL), retired=RETIRED),
    "weight_penalty": Setting(12.0, "(0, inf)"),
    "negative_penalty": Setting(0.0, "[0, inf)", implied=0.0),
    "prior_weight": Setting(FINAL["prior"]),
    # So many of them fit the weights, in place of the folds.
    "validation_labels": Setting(0, "[0, 1000000]", unranked="fits weights on validation labels"),
}
GRID = {"prior_weight": (0.7, 1.2, 0), "weight_penalty": (12, 100, 2)}
MOST_SCORES = 10**8  # nodes × classes × folds, which each take about 100 bytes


@Method(
    "quilt",
    "Quilt",
    revision="2",
    takes=(),
    settings=SETTINGS,
    grid=GRID,
    kind="stack",
    cost=Cost(copies=1, once=3e-4),
    look=(WINE, "*"),
)
def fit(problem: Problem, settings: Settings, earlier: StackedFit | None = None) -> StackedFit:
    """An `earlier` fit to the same graph and folds lends what no feature enters."""
    parts, train = _folds(problem, settings), problem.labels.train_rows
    views = Views(problem.graph, problem.features, problem.seed)
    earlier = earlier if earlier and earlier.folds[0].views.graph is problem.graph else None
    views = earlier.folds[0].views.seeing(problem.features) if earlier else views
    folds, whole = [FoldScores.of(problem, views, rows) for rows in parts], []
    stack = _stack(views, settings)
    for fold, lender in zip(folds, earlier.folds if earlier else (), strict=False):
        fold.scores.update({e: lender.scores[e] for e in FEATURELESS if e in lender.scores})
    # With few labels, a fold misses those that it holds out too much to give the answer.
    if len(parts[0][0]) < len(train) < FEW * problem.num_classes:
        whole = [FoldScores.of(problem, views, (train, train[:0]))]
    with threadpool_limits(torch.get_num_threads()):
        for fold in (*folds, *whole):
            fold.ask([name for name in stack.first if name not in fold.scores])
        weights = stack.fit(folds, *whole)
    answering = whole or folds
    sizes = {name: float(size(scores)) for name, scores in answering[0].scores.items()}
    return StackedFit(
        torch.stack([fold.logits(weights) for fold in answering]).mean(dim=0),
        # As if all scores were of one size, so that they compare.
        chosen={name: round(weight * sizes[name], 3) + 0 for name, weight in weights.items()},
        folds=folds,
        stack=stack,
    )


def _stack(views: Views, settings: Settings) -> Stack:
    left_out, final = settings["without"].split("+"), FINAL | {"prior": settings["prior_weight"]}
    first, final = ({e: w for e, w in some.items() if e not in left_out} for some in (FIRST, final))
    if not first:
        raise UserError(f"quilt needs one of these experts: {', '.join(FIRST)}.")
    more = dict.fromkeys(extras.of(views), 0.0)
    first, final = first | more, final | more
    return Stack(first, final, settings["weight_penalty"], settings["negative_penalty"], len(more))


def _folds(problem: Problem, settings: Settings) -> Sequence[Fold]:
    """If no class has a label to spare, nothing is held out, and the defaults stand."""
    train, val = problem.labels.train_rows, problem.labels.val_rows
    parts = problem.folds or [(train, train[:0])]
    if len(val) and settings["validation_labels"]:
        drawn = np.random.default_rng(problem.seed).permutation(val)
        parts = [(train, np.sort(drawn[: settings["validation_labels"]]))]
    if problem.num_nodes * problem.num_classes * len(parts) > MOST_SCORES:
        raise UserError(
            f"{problem.num_nodes:,} nodes × {problem.num_classes:,} classes × {len(parts)} sets "
            f"of held-out labels is past quilt's limit of {MOST_SCORES:,} scores. Merge rare "
            "classes, or use lp."
        )
    return parts
