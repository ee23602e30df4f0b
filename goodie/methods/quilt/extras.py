"""Experts for what only a user's tables have: text, and the direction of edges.

They serve classes and numbers alike. They are optional, as a name or a direction may mean nothing.
"""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from goodie.methods.quilt.experts import Expert, sparse_ridge
from goodie.methods.quilt.graph_views import mean_over
from goodie.methods.quilt.known import Known
from goodie.methods.quilt.views import Views, standardised
from goodie.ops.solvers import ridge


def of(views: Views) -> dict[str, Expert]:
    """One for each column of text, so that a meaningless one doesn't drown the others."""
    found: dict[str, Expert] = {
        f"text {number}": partial(text, number) for number in range(len(views.features.texts))
    }
    if views.graph.arrows is not None:
        found |= {expert.__name__: expert for expert in (receivers, senders, flow)}
    return found


def text(number: int, views: Views, known: Known) -> Tensor:
    return sparse_ridge(views.texts[number], known)


def receivers(views: Views, known: Known) -> Tensor:
    """Nodes are alike if they send to the same nodes (Zheleva and Getoor, 2009)."""
    return sparse_ridge(views.contacts[0], known)


def senders(views: Views, known: Known) -> Tensor:
    return sparse_ridge(views.contacts[1], known)


def flow(views: Views, known: Known) -> Tensor:
    """Ridge regression on `flows`, and on the mean labels of the receivers and of the senders."""
    given = known.centred.cpu().numpy()[:, known.voted]
    y = np.full((len(known.y), given.shape[1]), np.nan, np.float32)
    y[known.rows] = given
    labels = standardised(np.hstack([mean_over(way, y) for way in views.ways]))
    z = torch.cat([views.flows, labels], dim=1).to(known.y)
    return ridge(z, known.rows, known.centred, 1)
