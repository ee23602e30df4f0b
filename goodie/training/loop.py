"""The one training loop: full batch, Adam, early stopping on validation."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from goodie.training.model import Model, Wrapped
from goodie.training.problem import Fit, Problem, Settings

GPU_LOOKS_EVERY = 10  # epochs between reading the stopping state, which stalls a GPU

on_epoch: ContextVar[Callable[[int], None] | None] = ContextVar("on_epoch", default=None)


class Adam:
    """torch's fused Adam step. The optimiser class around it takes seconds to import."""

    def __init__(self, parameters: list[Tensor], rate: float, decay: float = 0) -> None:
        self.parameters, self.rate, self.decay = parameters, rate, decay
        self.means = [torch.zeros_like(p) for p in parameters]
        self.squares = [torch.zeros_like(p) for p in parameters]
        self.steps = [p.new_zeros((), dtype=torch.float32) for p in parameters]

    def step(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        with torch.no_grad():
            adam(
                self.parameters,
                [g.contiguous() for g in gradients],
                self.means,
                self.squares,
                [],
                self.steps,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self.rate,
                weight_decay=self.decay,
                eps=1e-8,
                maximize=False,
            )


class BestEpoch:
    """The best epoch and its weights, kept on the device. A tie keeps the earlier epoch.

    Scores after the patience ran out are ignored, so looking late changes no result.
    """

    def __init__(self, model: nn.Module, patience: int, device: torch.device) -> None:
        self.patience = patience
        self.state = [*model.parameters(), *model.buffers()]
        self.kept = [tensor.detach().clone() for tensor in self.state]
        self.score = torch.tensor(-1, device=device)
        self.epoch = torch.tensor(0, device=device)

    def offer(self, epoch: int, score: Tensor) -> None:
        better = score > self.score
        if better.is_cpu and not better:
            return
        better &= self.epoch + self.patience >= epoch
        self.score = torch.where(better, score, self.score)
        self.epoch = torch.where(better, epoch, self.epoch)
        for tensor, kept in zip(self.state, self.kept, strict=True):
            torch.where(better, tensor, kept, out=kept)

    def restore(self) -> None:
        for tensor, kept in zip(self.state, self.kept, strict=True):
            tensor.copy_(kept)


def train(model: nn.Module, problem: Problem, settings: Settings, *inputs: Any) -> Fit:
    """Train `model`, whose `forward(*inputs)` gives a row for each node, by the protocol.

    It ends with the weights of its best validation epoch or, with no validation nodes, of its last.

    Parameters
    ----------
    model, *inputs
        Any module, and what it is called with. It has `problem.num_outputs` columns.
    problem, settings
        As a method's `fit` gets them.

    Example
    -------
    >>> def fit(problem, settings):
    ...     x = problem.x.nan_to_num()
    ...     return train(torch.nn.Linear(x.shape[1], problem.num_outputs), problem, settings, x)
    """
    model = model if isinstance(model, Model) else Wrapped(model, inputs, problem)
    model.to(problem.device)
    task, patience, limit = problem.task, settings["patience"], settings["max_epochs"]
    trained: list[Tensor] = [p for p in model.parameters() if p.requires_grad and p.numel()]
    for parameter in trained:
        parameter.data = parameter.data.contiguous()  # the fused step walks raw memory
    optimiser = Adam(trained, settings["learning_rate"], settings.get("weight_decay", 0))
    best = BestEpoch(model, patience, problem.device)
    looks_every = 1 if problem.device.type == "cpu" else GPU_LOOKS_EVERY
    report = on_epoch.get()

    started, started_cpu = time.perf_counter(), time.process_time()
    with torch.enable_grad():
        shared = model.shared()
        for epoch in range(1, limit + 1):
            outputs, penalty = model.for_training(shared)
            loss = task.loss(outputs)
            optimiser.step(loss if penalty is None else loss + penalty)
            shared = model.shared()
            with torch.no_grad():
                if len(task.val_rows):
                    best.offer(epoch, task.score(model.for_validation(shared)))
                else:
                    best.offer(epoch, best.score.new_full((), epoch))
            if report:
                report(epoch)
            if epoch % looks_every == 0 and epoch >= int(best.epoch) + patience:
                break
    best_epoch = int(best.epoch)
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - started_cpu

    with torch.no_grad():
        best.restore()
        return Fit(model(), min(best_epoch + patience, limit), best_epoch, seconds, cpu_seconds)


@contextmanager
def isolated(seed: int, device: torch.device) -> Iterator[None]:
    """Randomness that depends on `seed` alone, and no slow denormals. Both are put back after."""
    flushed_before = bool(torch.tensor(1e-30, dtype=torch.float32) * 1e-10 == 0)
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(flushed_before)
