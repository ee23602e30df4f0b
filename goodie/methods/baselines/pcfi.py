"""PCFI (Um et al., ICLR 2023): confident diffusion in each column, then a step between columns."""

from torch import Tensor

from goodie.methods.baselines.gcn import train_backbone
from goodie.ops.confidence import diffuse_by_distance
from goodie.ops.products import matmul, transposed_matmul
from goodie.spec.colours import TEAL
from goodie.spec.method import BOTH_TASKS, Cost, Method
from goodie.spec.settings import BACKBONE, Setting
from goodie.training.problem import Fit, Problem, Settings

SETTINGS = {"decay": Setting(0.9, "(0, 1]"), "beta": Setting(1.0, "[0, 1]"), "backbone": BACKBONE}
GRID = {
    "beta": (1, 0.01, 0.0001, 0.1, 0.001),
    "backbone": BACKBONE.choices,
    "weight_decay": (0, 5e-4),
    "learning_rate": (0.005, 0.001, 0.02),
    "decay": (0.9, 0.5, 0.7, 0.1),
}
FOLDS_GRID = {"beta": (1.0, 0.01), "backbone": BACKBONE.choices, "weight_decay": (5e-4,)}
COST = Cost(dense=1, copies=6)


def impute(problem: Problem, decay: float, beta: float) -> Tensor:
    """The live columns of X + β (1 − P) ⊙ [(P ⊙ (X − means)) K], K the columns' correlation."""
    x, trust = diffuse_by_distance(problem.graph, problem.features, decay)
    centred = x - x.mean(dim=0)
    covariance = transposed_matmul(centred, centred)
    # A constant column has no correlation, though rounding leaves it a tiny variance.
    varies = covariance.diagonal() > 1e-10 * x.square().sum(dim=0)
    scale = covariance.diagonal().rsqrt().where(varies, 0)
    correlation = covariance.mul_(scale).mul_(scale[:, None]).fill_diagonal_(0)
    return x.addcmul_(1 - trust, matmul(centred.mul_(trust), correlation), value=beta)


@Method(
    "pcfi",
    "PCFI",
    settings=SETTINGS,
    grid=GRID,
    user_grid=FOLDS_GRID,
    tasks=BOTH_TASKS,
    cost=COST,
    look=(TEAL, "^"),
)
def fit(problem: Problem, settings: Settings) -> Fit:
    features = problem.features
    if features.complete or not len(features.live):
        return train_backbone(problem, features.zero_filled, settings)
    filled = impute(problem, settings["decay"], settings["beta"])
    return train_backbone(problem, features.as_input(filled), settings)
