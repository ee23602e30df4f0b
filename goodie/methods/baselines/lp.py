"""Label propagation (Zhou et al., 2004), and two controls that show what it can do."""

from itertools import product
from typing import Any

from torch import Tensor

from goodie.methods.baselines.gcn import train_gcn
from goodie.ops.propagation import spread, spread_labels
from goodie.spec.colours import BLACK, GREY, PINK
from goodie.spec.method import BOTH_TASKS, Method
from goodie.spec.settings import SHARED, Setting
from goodie.training.problem import Fit, Problem, Settings

TUNED_ALPHAS = (0.8, 0.9, 0.95, 0.99)
GRID = {"alpha": (0.9, 0.99, 0.8, 0.5, 0.95, 0.2, 0.999, 0.65)}
LABELS_ONLY: dict[str, Any] = {"kind": "direct", "sees_features": False, "scores": "shares"}


@Method(
    "lp",
    "LP",
    takes=("alpha",),
    settings={"clip_scores": Setting(True, implied=True)},
    grid=GRID,
    # The paper clips the scores at 1. A hub's classes then tie, so a user's graph gets no clip.
    user_grid={"alpha": TUNED_ALPHAS, "clip_scores": (False,)},
    tasks=BOTH_TASKS,
    needs_labels=True,
    look=(BLACK, "D"),
    **LABELS_ONLY,
)
def fit(problem: Problem, settings: Settings) -> Tensor | Fit:
    """For links it is GOODIE's label branch alone."""
    most, known = 1 if settings["clip_scores"] else None, problem.one_hot(problem.train_mask)
    y = spread(problem.graph, known, settings["alpha"], lambda y: y.clamp_(0, most))
    if problem.is_link:
        return train_gcn(problem, y, {**settings, "dropout": 0})
    return y


@Method(
    "lp-all-labels",
    "LP, all labels",
    takes=(),
    settings={"alpha": SHARED["alpha"]},
    needs_validation=True,
    unranked="also propagates the validation labels",
    look=(GREY, "d"),
    **LABELS_ONLY,
)
def all_labels(problem: Problem, settings: Settings) -> Tensor:
    known = problem.one_hot(problem.train_mask | problem.val_mask)
    return spread_labels(problem.graph, known, settings["alpha"])


@Method("lp-tuned", "LP, tuned", takes=(), needs_validation=True, look=(PINK, "D"), **LABELS_ONLY)
def tuned(problem: Problem, settings: Settings) -> Fit:
    """The best on validation of: α, the label step, and each class's column summing to 1 or not."""
    known, task, candidates = problem.one_hot(problem.train_mask), problem.labels, []
    for alpha, step in product(TUNED_ALPHAS, ("residual", "restore")):
        y = spread_labels(problem.graph, known, alpha, step)
        for balanced in (False, True):
            scores = y / y.sum(dim=0).clamp(min=1e-30) if balanced else y
            chosen = {"alpha": alpha, "label_step": step, "balanced": balanced}
            candidates.append(Fit(scores, chosen=chosen))
    return max(candidates, key=lambda fit: float(task.score(fit.scores[task.val_rows])))
