"""Dropout that spends one random bit on an entry. torch's own takes longer than a whole epoch."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor


@cache
def _bits(device: torch.device, dtype: torch.dtype) -> Tensor:
    """For each byte, its eight bits as 0 or 2."""
    return ((torch.arange(256)[:, None] >> torch.arange(8) & 1) * 2).to(device, dtype)


def noise(like: Tensor, rate: float) -> Tensor:
    """What dropout multiplies `like` by: 0 with probability `rate`, else 1 / (1 − rate)."""
    if rate != 0.5:
        return F.dropout(torch.ones_like(like), rate)
    # Drawn on the CPU, so that a seed drops the same entries on every device.
    words = torch.empty(-(-like.numel() // 64), dtype=torch.int64).random_(-(2**63), None)
    words = words.to(like.device, non_blocking=True)
    entries = F.embedding(words.view(torch.uint8).int(), _bits(like.device, like.dtype))
    return entries.flatten()[: like.numel()].view_as(like)


def dropout(x: Tensor, rate: float) -> Tensor:
    return x * noise(x, rate) if rate else x
