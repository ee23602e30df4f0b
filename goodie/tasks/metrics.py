"""The value of a metric, and those of its functions that scikit-learn lacks.

scikit-learn is imported late: it takes most of a second, and a user's method doesn't need it.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from goodie.spec.metrics import Metric


def evaluate(metric: Metric, truth: np.ndarray, said: np.ndarray, **options: Any) -> float:
    """`said` is in the form that the metric reads."""
    from sklearn import metrics

    function = globals().get(metric.function) or getattr(metrics, metric.function)
    return float(function(truth, said, **metric.options, **options))


def accuracy(truth: np.ndarray, answers: np.ndarray, sample_weight: Any = None) -> float:
    return float(np.average(truth == answers, weights=sample_weight))


def auc(truth: np.ndarray, scores: np.ndarray, sample_weight: Any = None) -> float:
    """Of scores for each class, it is the mean over the classes of each against the rest."""
    from sklearn import metrics

    if len(classes := np.unique(truth)) < 2:
        return 0.5
    area = partial(metrics.roc_auc_score, sample_weight=sample_weight)
    if scores.ndim == 1:
        return area(truth, scores)
    classes = classes[1:] if scores.shape[1] == 2 else classes
    return float(np.mean([area(truth == c, scores[:, c]) for c in classes]))


def log_loss(truth: np.ndarray, probabilities: np.ndarray) -> float:
    from sklearn import metrics

    return metrics.log_loss(truth, probabilities, labels=np.arange(probabilities.shape[1]))


def one_less_brier(
    truth: np.ndarray, probabilities: np.ndarray, sample_weight: Any = None
) -> float:
    right = probabilities[np.arange(len(truth)), truth]
    return float(
        np.average(2 * right - np.square(probabilities).sum(axis=1), weights=sample_weight)
    )


def mrr(edges: np.ndarray, ranks: np.ndarray) -> float:
    return float(np.mean(1 / ranks))


def hits(edges: np.ndarray, ranks: np.ndarray, top: int) -> float:
    return float(np.mean(ranks <= top))


def ordered_pairs(high: Tensor, low: Tensor) -> Tensor:
    """It rises with the AUC, on any device: twice the pairs in the right order, a tie as half."""
    ranked = low.sort().values
    return (torch.searchsorted(ranked, high) + torch.searchsorted(ranked, high, right=True)).sum()
