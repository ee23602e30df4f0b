"""The labels that an expert learns from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from sklearn.preprocessing import scale
from torch import Tensor

from goodie.ops.pool import MANY_CLASSES

VOTED = 16  # of many classes, the commonest so many get a column for the neighbours' votes


@dataclass(frozen=True)
class Known:
    """The training labels."""

    rows: np.ndarray
    y: Tensor  # N × C: one-hot in those rows, and zero elsewhere
    labelled: np.ndarray  # those rows, and the training nodes that a fold holds out

    @staticmethod
    def of(labels: np.ndarray, like: Tensor) -> "Known":
        """All of them: classes with −1 where unknown, or numbers with NaN."""
        if labels.dtype.kind == "f":
            rows = np.flatnonzero(~np.isnan(labels))
            y = np.nan_to_num(scale(labels / np.nanmax(np.abs(labels))))[:, None]
        else:
            rows, y = np.flatnonzero(labels >= 0), labels[:, None] == np.arange(labels.max() + 1)
        return Known(rows, torch.as_tensor(y).to(like), rows)

    @cached_property
    def centred(self) -> Tensor:
        return self.y[self.rows] - self.y[self.rows].mean(dim=0)

    @cached_property
    def shares(self) -> Tensor:
        return (self.y.sum(dim=0) + 1) / (len(self.rows) + self.y.shape[1])

    @cached_property
    def voted(self) -> np.ndarray | slice:
        if self.y.shape[1] <= MANY_CLASSES:
            return slice(None)
        return np.argsort(-self.shares.cpu().numpy(), stable=True)[:VOTED]
