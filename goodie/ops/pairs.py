"""Products whose gradient lives on pairs of nodes: link scores and learned edge weights."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.ops.adjacency import Adjacency
from goodie.ops.products import Sparse, beside, csr_product


def pair_products(left: Tensor, right: Tensor, pairs: Tensor) -> Tensor:
    """left[i]·right[j] for each pair (i, j), in chunks that stay in cache."""
    chunk = (2**16 if left.is_cpu else 2**26) // left.shape[1]
    ones = left.new_ones(left.shape[1])
    return torch.cat(
        [
            left.index_select(0, i).mul_(right.index_select(0, j)) @ ones
            for i, j in pairs.split(chunk, dim=1)
        ]
    )


def _by_node(ends: Tensor, nodes: int) -> tuple[Tensor, Tensor]:
    """The order that sorts `ends` and keeps ties as they are, and where each node's run starts."""
    if ends.is_cpu:  # SciPy sorts by counting, several times as fast
        places = np.arange(len(ends) + 1)
        found = sp.csc_array((places[1:] > 0, ends.numpy(), places), (nodes, len(ends))).tocsr()
        return torch.as_tensor(found.indices).long(), torch.as_tensor(found.indptr).long()
    ranked, order = ends.sort(stable=True)
    return order, torch.searchsorted(ranked, torch.arange(nodes + 1, device=ends.device))


class _InnerProducts(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, z: Tensor, pairs: Tensor) -> Tensor:
        ctx.save_for_backward(z, pairs)
        return pair_products(z, z, pairs)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        # A sparse product in place of a scatter: faster, and repeatable on a GPU.
        z, (sources, targets) = (saved.detach() for saved in ctx.saved_tensors)
        result = torch.zeros_like(z)
        for ends, others in ((sources, targets), (targets, sources)):
            order, starts = _by_node(ends, len(z))
            columns, values = others.index_select(0, order), grad.index_select(0, order)
            result += csr_product(starts, columns, values, z)
        return result, None


def inner_products(z: Tensor, pairs: np.ndarray) -> Tensor:
    return _InnerProducts.apply(z, beside(pairs, z))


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
        if not grad.is_cpu:  # looking for zeros would stall a GPU
            to_values = pair_products(grad, x, edges.entries)
        else:  # only the rows near training nodes have a gradient, and only their entries get one
            active = grad.abs().amax(dim=1).bool().index_select(0, edges.entries[0]).nonzero()[:, 0]
            to_values = torch.zeros_like(values)
            to_values[active] = pair_products(grad, x, edges.entries.index_select(1, active))
        return None, to_values, edges.pattern.times(grad, values.index_select(0, edges.mirror))
