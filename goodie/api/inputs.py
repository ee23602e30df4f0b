"""Checks a caller's tensors, and brings them into the forms that the methods use."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.errors import UserError
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features


def as_seed(seed: Any) -> int:
    if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**32):
        raise UserError(f"seed must be a whole number from 0, and not {seed!r}.")
    return int(seed)


def as_tensor(given: Any, name: str) -> Tensor:
    """Also from pandas, and from a pair of tensors."""
    try:
        if isinstance(given, pd.DataFrame | pd.Series):
            numbers = given.to_numpy()
            given = (
                numbers.copy()
                if numbers.dtype != object
                else given.astype(float).to_numpy(copy=True)
            )
        elif isinstance(given, tuple | list) and given and np.ndim(given[0]):
            return torch.stack([as_tensor(part, name) for part in given])
        return torch.as_tensor(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UserError(
            f"{name} must be an array of numbers ({error}). goodie.predict takes tables with text."
        ) from None


def as_features(x: Any, dtype: torch.dtype, device: torch.device) -> Features:
    """A sparse matrix stays sparse."""
    x = x if sp.issparse(x) else as_tensor(x, "x").detach().to(dtype)
    if x.ndim != 2:
        raise UserError(f"x must be N × F, and its shape is {tuple(x.shape)}.")
    if torch.is_tensor(x) and x.layout != torch.strided:
        x = x.to_sparse_coo().coalesce().cpu()
        if x.dense_dim():
            return as_features(x.to_dense(), dtype, device)
        x = sp.coo_array((x.values().numpy(), tuple(x.indices().numpy())), x.shape)
    if sp.issparse(x):
        x = sp.csr_array(x, dtype=torch.empty(0, dtype=dtype).numpy().dtype)
    if np.isinf(x.data).any() if sp.issparse(x) else x.isinf().any():
        raise UserError("x contains infinity. Mark a missing value with NaN.")
    return Features.from_sparse(x, device) if sp.issparse(x) else Features.from_gaps(x, device)


def as_labels(y: Tensor) -> Tensor:
    """A class for each node, and −1 where `y` is negative or NaN."""
    y = as_tensor(y, "y").detach()
    y = y.squeeze(1) if y.ndim == 2 else y
    y = y.nan_to_num(-1) if y.is_floating_point() else y
    if y.ndim != 1 or not torch.equal(y.long().to(y), y):
        raise UserError("y must hold one whole class number for each node.")
    return y.long().clamp(min=-1)


def as_mask(mask: Tensor, nodes: int, name: str) -> Tensor:
    """From a boolean mask, or from the nodes' indices."""
    mask = as_tensor(mask, name)
    if mask.dtype in (torch.long, torch.int) and mask.ndim == 1:
        if len(mask) and not 0 <= int(mask.min()) <= int(mask.max()) < nodes:
            raise UserError(f"{name} names a node outside 0 to {nodes - 1}.")
        if len(mask) == nodes > 2 and int(mask.max()) <= 1:
            raise UserError(f"{name} holds zeros and ones. Pass {name}.bool(), or indices.")
        return mask.new_zeros(nodes, dtype=torch.bool).index_fill_(0, mask.long(), True)
    if mask.dtype != torch.bool or mask.shape != (nodes,):
        raise UserError(f"{name} must be {nodes} booleans, one for each node, or indices.")
    return mask


def as_graph(edge_index: Tensor | None, nodes: int, edge_weight: Any = None) -> Adjacency:
    if edge_index is None:
        raise UserError("edge_index is missing. It is 2 × E, also when there are no edges.")
    edges, weights = as_tensor(edge_index, "edge_index"), None
    if edge_weight is not None:
        weights = as_tensor(edge_weight, "edge_weight").detach().cpu().double().numpy().ravel()
        if weights.shape != edges.shape[1:] or not (np.isfinite(weights) & (weights >= 0)).all():
            warnings.warn(
                "edge_weight is not used: it needs a number from 0 for each edge.", stacklevel=4
            )
            weights = None
    return Adjacency.of(edges, nodes, weights)
