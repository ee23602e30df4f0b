"""Attention over two branches, with a gradient that passes over the N × d arrays few times."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

SLOPE = 0.3


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, first: Tensor, second: Tensor, vector: Tensor) -> tuple[Tensor, Tensor]:
        scores = torch.stack([first @ vector, second @ vector])
        activated = F.leaky_relu(scores, SLOPE)
        share = (activated[0] - activated[1]).sigmoid_()[:, None]  # a softmax over two
        ctx.save_for_backward(first, second, vector, scores, share)
        ctx.mark_non_differentiable(share)
        return second.lerp(first, share), share

    @staticmethod
    def backward(ctx: Any, grad: Tensor, _: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        first, second, vector, scores, share = ctx.saved_tensors
        scratch = (first - second).mul_(grad)
        to_gap = scratch.sum(dim=1) * (share * (1 - share)).flatten()
        to_first, to_second = torch.where(scores > 0, to_gap, SLOPE * to_gap)
        through_first = torch.mul(grad, share, out=scratch)
        through_second = (grad - through_first).addcmul_(to_second[:, None], vector, value=-1)
        through_first.addcmul_(to_first[:, None], vector)
        return through_first, through_second, to_first @ first - to_second @ second


def attend(first: Tensor, second: Tensor, vector: Tensor) -> tuple[Tensor, Tensor]:
    """The rows' sum under a softmax over LeakyReLU(vector·row), and the weight on `first`."""
    return _Attend.apply(first, second, vector)
