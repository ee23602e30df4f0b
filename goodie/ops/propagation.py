"""Label propagation, and the ways to fill feature gaps from neighbours."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.ops.adjacency import Adjacency
from goodie.ops.constant import Constant, cheapest
from goodie.ops.features import Features
from goodie.ops.products import Sparse

LABEL_STEPS = 50
FEATURE_STEPS = 40


def spread(
    graph: Adjacency,
    start: Tensor,
    alpha: float,
    after_step: Callable[[Tensor], Tensor] = lambda y: y.clamp_(0, 1),
    steps: int = LABEL_STEPS,
) -> Tensor:
    """Y ← after_step(α S Y + (1 − α) Y₀), from Y₀ = `start`."""
    y, residual = start, (1 - alpha) * start
    for _ in range(steps):
        y = after_step(graph.symmetric.times(y).mul_(alpha).add_(residual))
    return y


def diffuse(operator: Sparse, source: Tensor, gate: Tensor, steps: int) -> Tensor:
    """X ← gate ⊙ (operator X) + source. A gate of 0 restores an entry to its source."""
    x = source
    for _ in range(steps):
        x = operator.times(x)
        torch.addcmul(source, x, gate, out=x)
    return x


def spread_labels(graph: Adjacency, known: Tensor, alpha: float, step: str = "residual") -> Tensor:
    """Propagate one-hot rows by the released code's step, or by the slides' (`restore`)."""
    if step == "residual":
        return spread(graph, known, alpha)
    unlabelled = 1 - known.sum(dim=1, keepdim=True)
    return diffuse(graph.symmetric, known, alpha * unlabelled, LABEL_STEPS)


def spread_features(graph: Adjacency, features: Features, steps: int = FEATURE_STEPS) -> Tensor:
    """Feature propagation (Rossi et al., 2022) on the live columns: X ← S X, observed restored."""
    return features.map(lambda x, mask: diffuse(graph.symmetric, x, 1 - mask, steps))


def propagated_input(graph: Adjacency, features: Features) -> Constant:
    """`spread_features` as a layer's input."""
    if features.complete:
        return features.zero_filled
    sources = np.unique(features.values.nonzero()[0])
    if not (features.whole_rows and len(sources) < len(features.live)):
        return features.as_input(spread_features(graph, features))
    # Every column has the same mask, so one map B takes the observed rows to all: X = B X_observed.
    identity = sp.eye_array(graph.nodes, format="csr", dtype=features.values.dtype)
    weights = spread_features(graph, Features(identity[:, sources], features.mask, features.device))
    observed = Constant.of_sparse(features.values[sources], features.device)
    return Constant((cheapest(weights), *observed.factors), observed.columns, observed.width)


def observed_mean(operator: Sparse, x: Tensor, mask: Tensor) -> Tensor:
    """operator(M ⊙ X) ⊘ operator(M), with 0/0 = 0."""
    weight = operator.times(mask)
    return operator.times(x).div_(weight.masked_fill_(weight == 0, 1))
