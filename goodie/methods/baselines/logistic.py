"""Logistic regression with an L2 penalty, by default scikit-learn's."""

from typing import Any

import scipy.sparse as sp
import torch
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits
from torch import Tensor

from goodie.spec.colours import ORANGE
from goodie.spec.method import Method
from goodie.spec.settings import Setting
from goodie.training.problem import Problem, Settings

SETTINGS = {"penalty": Setting(1.0, "(0, inf)", implied=1.0)}
GRID = {"penalty": (1, 10, 0.1, 100, 0.01, 1000, 0.001, 10_000)}


def logistic_regression(problem: Problem, x: Any, penalty: float = 1) -> Tensor:
    rows, labels = problem.labels.train_rows, problem.labels.train_labels.cpu().numpy()
    with threadpool_limits(torch.get_num_threads()):
        classifier = LogisticRegression(C=1 / penalty, max_iter=1000).fit(x[rows], labels)
    scores = torch.zeros(problem.num_nodes, problem.num_classes)
    scores[:, classifier.classes_] = torch.as_tensor(classifier.predict_proba(x)).to(scores)
    return scores.to(problem.device)


@Method(
    "logistic",
    "Logistic regression",
    kind="direct",
    takes=(),
    settings=SETTINGS,
    grid=GRID,
    scores="shares",
    look=(ORANGE, "p"),
)
def fit(problem: Problem, settings: Settings) -> Tensor:
    """On the zero-filled features: what the paper's MLP gets, and so a control for it."""
    x = problem.features.values
    x = x if x.shape[1] else sp.csr_array((problem.num_nodes, 1))
    return logistic_regression(problem, x, settings["penalty"])
