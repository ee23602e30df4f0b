"""Products whose gradient lives on pairs of nodes: link scores and learned edge weights."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.ops.adjacency import Adjacency
from goodie.ops.products import Sparse


def _pair_products(left: Tensor, right: Tensor, pairs: Tensor) -> Tensor:
    """left[i]·right[j] for each pair (i, j), in chunks that stay in cache."""
    chunk = (2**16 if left.is_cpu else 2**26) // left.shape[1]
    ones = left.new_ones(left.shape[1])
    return torch.cat(
        [
            left.index_select(0, i).mul_(right.index_select(0, j)) @ ones
            for i, j in pairs.split(chunk, dim=1)
        ]
    )


class _InnerProducts(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, z: Tensor, pairs: np.ndarray) -> Tensor:
        ctx.save_for_backward(z)
        ctx.pairs = pairs
        return _pair_products(z, z, torch.as_tensor(pairs, device=z.device))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        # A sparse product in place of a scatter: faster, and repeatable on a GPU.
        z, (sources, targets) = ctx.saved_tensors[0].detach(), ctx.pairs
        shape, order = (len(z), len(sources)), np.arange(len(sources) + 1)
        result = torch.zeros_like(z)
        for ends, others in ((sources, targets), (targets, sources)):
            by_node = sp.csc_array((grad.cpu().numpy(), ends, order), shape).tocsr()
            entries = (by_node.data, others[by_node.indices], by_node.indptr)
            result += Sparse(sp.csr_array(entries, (len(z), len(z)))).times(z)
        return result, None


def inner_products(z: Tensor, pairs: np.ndarray) -> Tensor:
    return _InnerProducts.apply(z, pairs)


class LearnedEdges:
    """A graph's pattern, under values that are trained."""

    def __init__(self, graph: Adjacency, device: torch.device) -> None:
        self.pattern = graph.binary
        self.entries = torch.as_tensor(graph.entries, device=device)
        # The pattern is symmetric, so its transpose only reorders the values.
        self.mirror = torch.as_tensor(np.lexsort(graph.entries), device=device)
        size = graph.entries.shape[1]
        self.row_sums = Sparse(
            sp.csr_array((np.ones(size), np.arange(size), graph.binary.csr.indptr))
        )

    def softmax(self, logits: Tensor) -> Tensor:
        """Over each row's entries."""
        weights = (logits - logits.detach().max()).exp()[:, None]
        return (weights / (self.row_sums.transposed @ (self.row_sums @ weights))).flatten()

    def times(self, values: Tensor, x: Tensor) -> Tensor:
        return _LearnedProduct.apply(self, values, x)


class _LearnedProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, edges: LearnedEdges, values: Tensor, x: Tensor) -> Tensor:
        ctx.edges = edges
        ctx.save_for_backward(values, x)
        return edges.pattern.times(x.detach(), values.detach())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        edges, (values, x) = ctx.edges, (saved.detach() for saved in ctx.saved_tensors)
        # Only the rows near training nodes have a gradient, and only their entries get one.
        active = grad.abs().amax(dim=1).bool().index_select(0, edges.entries[0]).nonzero().flatten()
        to_values = torch.zeros_like(values)
        to_values[active] = _pair_products(grad, x, edges.entries.index_select(1, active))
        return None, to_values, edges.pattern.times(grad, values.index_select(0, edges.mirror))
