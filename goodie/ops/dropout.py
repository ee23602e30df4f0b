"""Dropout that spends one random bit on an entry. On a CPU, torch's takes longer than an epoch."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor


@cache
def _bits(dtype: torch.dtype) -> Tensor:
    """For each byte, its eight bits as 0 or 2."""
    return ((torch.arange(256)[:, None] >> torch.arange(8) & 1) * 2).to(dtype)


def noise(like: Tensor, rate: float) -> Tensor:
    """What dropout multiplies `like` by: 0 with probability `rate`, else 1 / (1 − rate)."""
    if rate != 0.5 or not like.is_cpu:
        return F.dropout(torch.ones_like(like), rate)
    words = torch.empty(-(-like.numel() // 64), dtype=torch.int64).random_(-(2**63), None)
    entries = F.embedding(words.view(torch.uint8).int(), _bits(like.dtype))
    return entries.flatten()[: like.numel()].view_as(like)


def dropout(x: Tensor, rate: float) -> Tensor:
    if not rate:
        return x
    return x * noise(x, rate) if x.is_cpu else F.dropout(x, rate)
