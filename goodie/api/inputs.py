"""Checks a caller's tensors, and brings them into the forms that the methods use."""

import torch
from torch import Tensor

from goodie.errors import UserError
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features


def as_features(x: Tensor, dtype: torch.dtype, device: torch.device) -> Features:
    x = torch.as_tensor(x)
    if x.ndim != 2:
        raise UserError(f"x must be N × F, and its shape is {tuple(x.shape)}.")
    x = x.to_dense().to(dtype)
    if x.isinf().any():
        raise UserError("x contains infinity. Mark a missing value with NaN.")
    return Features.from_gaps(x, device)


def as_labels(y: Tensor) -> Tensor:
    """A class for each node, and −1 where `y` is negative or NaN."""
    y = torch.as_tensor(y).detach()
    y = y.squeeze(1) if y.ndim == 2 else y
    y = y.nan_to_num(-1) if y.is_floating_point() else y
    if y.ndim != 1 or not torch.equal(y.long().to(y), y):
        raise UserError("y must hold one whole class number for each node.")
    return y.long().clamp(min=-1)


def as_mask(mask: Tensor, nodes: int, name: str) -> Tensor:
    """From a boolean mask, or from the nodes' indices."""
    mask = torch.as_tensor(mask)
    if mask.dtype in (torch.long, torch.int) and mask.ndim == 1:
        if len(mask) and not 0 <= int(mask.min()) <= int(mask.max()) < nodes:
            raise UserError(f"{name} names a node outside 0 to {nodes - 1}.")
        if len(mask) == nodes > 2 and int(mask.max()) <= 1:
            raise UserError(f"{name} holds zeros and ones. Pass {name}.bool(), or indices.")
        return mask.new_zeros(nodes, dtype=torch.bool).index_fill_(0, mask.long(), True)
    if mask.dtype != torch.bool or mask.shape != (nodes,):
        raise UserError(f"{name} must be {nodes} booleans, one for each node, or indices.")
    return mask


def as_graph(edge_index: Tensor | None, nodes: int) -> Adjacency:
    if edge_index is None:
        raise UserError("edge_index is missing. It is 2 × E, also when there are no edges.")
    return Adjacency.of(torch.as_tensor(edge_index), nodes)
