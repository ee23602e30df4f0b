"""The shape of a model that the training loop can run."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from goodie.training.problem import Problem


class Model(nn.Module):
    """An epoch in three parts, so that each computes only what it needs.

    The weights that one epoch validates are those that the next trains on. What comes before
    any dropout is therefore the same for both, and `shared` computes it once.
    """

    replayable = False  # the host has no part in an epoch but to launch the same kernels

    def shared(self) -> Any:
        return None

    def for_validation(self, shared: Any) -> Tensor:
        """The outputs of the task's `val_rows`."""
        raise NotImplementedError

    def for_training(self, shared: Any) -> tuple[Tensor, Tensor | None]:
        """The outputs of the task's `train_rows`, and any term to add to the loss."""
        raise NotImplementedError


class Wrapped(Model):
    """Any module whose `forward(*inputs)` gives a row for every node."""

    def __init__(
        self,
        module: nn.Module,
        inputs: tuple[Any, ...],
        problem: Problem,
        extra_loss: Callable[[Tensor], Tensor] | None,
    ) -> None:
        super().__init__()
        self.module, self.inputs, self.task = module, inputs, problem.task
        self.extra_loss = extra_loss

    def forward(self) -> Tensor:
        return self.module.eval()(*self.inputs)

    def for_validation(self, shared: None) -> Tensor:
        return self()[self.task.val_rows]

    def for_training(self, shared: None) -> tuple[Tensor, Tensor | None]:
        outputs = self.module.train()(*self.inputs)
        if self.extra_loss is None:
            return outputs[self.task.train_rows], None
        if not isinstance(extra := self.extra_loss(outputs), Tensor) or extra.numel() != 1:
            raise ValueError("extra_loss must return a tensor with one number, such as a mean.")
        return outputs[self.task.train_rows], extra


def glorot(inputs: int, outputs: int) -> Tensor:
    return nn.init.xavier_uniform_(torch.empty(inputs, outputs))
