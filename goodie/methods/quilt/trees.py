"""The table that quilt's trees see, and their scores for classes."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sklearn import config_context
from sklearn.utils import gen_batches
from torch import Tensor

from goodie.methods.quilt.known import Known
from goodie.methods.quilt.views import Views, standardised

ROWS_AT_ONCE = 2**15
# The standard errors by which text or direction must go with the labels to count. That is three
# true ones, since a pair of alike labels in two folds counts for both.
CLEAR = 4


def telling_balance(views: Views, known: Known) -> np.ndarray:
    """`balance` if the labels go with its ratio or its mutual share. Else it would be noise."""
    if not views.ways:
        return views.balance
    x, y = standardised(views.balance[known.rows, 2:]).to(known.y), known.centred
    deviations = (x.T @ y) / (x.square().T @ y.square()).sqrt().clamp(min=1e-20)
    return views.balance if deviations.abs().max() > CLEAR else views.balance[:, :0]


def tree_table(base: np.ndarray, known: Known, *more: np.ndarray) -> Callable[[Any], np.ndarray]:
    """Gives rows of `base`, less the columns that no labelled node has, beside `more`."""
    used = ~np.isnan(base[known.rows]).all(axis=0)

    def table(rows: np.ndarray | slice) -> np.ndarray:
        parts = [base[rows][:, used], *(part[rows] for part in more)]
        return np.hstack(parts, dtype="float32")

    return table


def tree_scores(views: Views, known: Known, model: Any, *more: np.ndarray) -> Tensor:
    """Log-probabilities, from the table and the shares of the neighbours' labels."""
    y, shares = known.y.cpu().numpy(), known.shares.cpu().numpy()
    votes = views.links.csr @ y + shares
    votes /= votes.sum(axis=1, keepdims=True)
    more = votes[:, known.voted], *more, telling_balance(views, known)
    table = tree_table(views.table, known, *more)
    # It would warn of classes with very few labels, and check the same parameters for each tree.
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
        model.set_params(random_state=views.seed).fit(table(known.rows), y[known.rows].argmax(1))
    p = np.zeros_like(y)
    for rows in gen_batches(len(y), ROWS_AT_ONCE // (1 + y.shape[1] // 8)):
        p[rows, model.classes_] = model.predict_proba(table(rows))
    return torch.as_tensor(np.log(p + 0.02 * shares)).to(known.y)
