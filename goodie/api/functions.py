"""GOODIE's parts as functions. Edges lose their direction and repeats, and gain self-loops."""

import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.api.inputs import as_features, as_graph, as_labels, as_mask
from goodie.errors import UserError
from goodie.ops.contrast import PseudoCon, ScaledPseudoCon
from goodie.ops.propagation import FEATURE_STEPS, LABEL_STEPS, spread, spread_features
from goodie.spec.settings import parse


def _working_precision(x: Tensor) -> torch.dtype:
    return torch.promote_types(x.dtype, torch.float32)


def propagate_labels(
    y: Tensor,
    edge_index: Tensor,
    mask: Tensor | None = None,
    alpha: float = 0.99,
    *,
    steps: int = LABEL_STEPS,
    num_classes: int | None = None,
) -> Tensor:
    """Label propagation (Zhou et al., 2004): Y ← clip(α S Y + (1 − α) Y₀, 0, 1), as N × C.

    A node that no label reaches gets a row of zeros.

    Parameters
    ----------
    y
        Class numbers, negative where unknown, or a row of scores for each node.
    edge_index
        2 × E.
    mask
        The nodes that start with their label. The default is all.
    alpha, steps
        How far the labels spread, and in how many steps.
    num_classes
        C, if `y` lacks the last classes.

    Example
    -------
    >>> import goodie, torch
    >>> path = torch.tensor([[0, 1, 2], [1, 2, 3]])
    >>> goodie.propagate_labels(torch.tensor([0, -1, -1, 1]), path, alpha=0.5).argmax(dim=1)
    tensor([0, 0, 1, 1])
    """
    y = torch.as_tensor(y)
    if y.ndim == 2 and y.shape[1] > 1:
        start = y.detach().to(_working_precision(y)).nan_to_num()
    else:
        start = F.one_hot(as_labels(y) + 1)[:, 1:].to(torch.get_default_dtype())
    if mask is not None:
        start = start * as_mask(mask, len(y), "mask").to(y.device)[:, None]
    if num_classes is not None:
        if start[:, num_classes:].any():
            raise UserError(f"y has a class past num_classes = {num_classes}.")
        start = F.pad(start, (0, num_classes - start.shape[1]))
    return spread(as_graph(edge_index, len(y)), start, parse("alpha", alpha), steps=steps)


def propagate_features(x: Tensor, edge_index: Tensor, *, steps: int = FEATURE_STEPS) -> Tensor:
    """Feature propagation (Rossi et al., 2022): from 0 for each NaN, X ← S X, observed restored.

    It makes a network's input and is no imputer: S doesn't average, so four neighbours at 2005
    give 3170. `goodie.impute` fills gaps in a column's own units.

    Parameters
    ----------
    x, edge_index
        N × F with NaN for a missing value, and 2 × E.
    steps
        Of the propagation.

    Example
    -------
    >>> import goodie, torch
    >>> goodie.propagate_features(torch.tensor([[2.0], [torch.nan]]), torch.tensor([[0], [1]]))
    tensor([[2.],
            [2.]])
    """
    x = torch.as_tensor(x)
    features = as_features(x, _working_precision(x), x.device)
    filled = features.widened(spread_features(as_graph(edge_index, len(x)), features, steps))
    return filled.to(x.dtype) if x.is_floating_point() else filled


def pseudocon_loss(
    z: Tensor, pseudo_labels: Tensor, confidence: Tensor, tau: float = 0.01, *, scaled: bool = False
) -> Tensor:
    """mean_i (1 / |P(i)|) Σ_{p ∈ P(i)} w_i w_p (logsumexp_{a ≠ i} s_ia − s_ip).

    Here s is the cosine of two rows of `z` over τ, w the confidence, and P(i) the other nodes with
    i's pseudo-label. A node with no such partner adds 0. Memory is linear in N.

    Parameters
    ----------
    z
        N × d. Only it gets a gradient.
    pseudo_labels, confidence
        A class and a weight for each node.
    tau
        The temperature.
    scaled
        Contrast class prototypes instead, which makes the time linear too.

    Example
    -------
    >>> import goodie, torch
    >>> z, labels = torch.eye(2).repeat(2, 1), torch.tensor([0, 1, 0, 1])
    >>> round(goodie.pseudocon_loss(z, labels, torch.ones(4), tau=1).item(), 3)
    0.551
    """
    if z.ndim != 2 or not pseudo_labels.shape == confidence.shape == (len(z),):
        raise UserError("z must be N × d, with a pseudo-label and a confidence for each row.")
    z, tau = z.to(_working_precision(z)), parse("tau", float(tau))
    if not len(z):
        return z.sum()
    if scaled:
        return ScaledPseudoCon(pseudo_labels, confidence.to(z), tau)(z)
    return PseudoCon(pseudo_labels, confidence.to(z), tau, signed=bool((z < 0).any()))(z)
