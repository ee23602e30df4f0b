"""The one training loop: full batch, Adam, early stopping on validation."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from goodie.training.model import Model, Wrapped
from goodie.training.problem import Fit, Problem, Settings
from goodie.training.replay import replays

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
        self.score = torch.tensor(-1, dtype=torch.double, device=device)
        self.epoch, self.offers = (torch.tensor(0, device=device) for _ in range(2))

    def offer(self, score: Tensor | None) -> None:
        """The next epoch's. One without a score beats those before it."""
        epoch = self.offers.add_(1)
        score = (epoch if score is None else score).double()
        better = score > self.score
        if better.is_cpu and not better:
            return
        better &= self.epoch + self.patience >= epoch
        pairs = zip([score, epoch, *self.state], [self.score, self.epoch, *self.kept], strict=True)
        for new, kept in pairs:
            torch.where(better, new, kept, out=kept)

    def restore(self) -> None:
        for tensor, kept in zip(self.state, self.kept, strict=True):
            tensor.copy_(kept)


def _epochs(model: Model, problem: Problem, optimiser: Adam, best: BestEpoch) -> Iterator[None]:
    """Yields whenever one more epoch has been trained and offered."""
    task = problem.task

    def step(shared: Any) -> None:
        outputs, penalty = model.for_training(shared)
        loss = task.loss(outputs)
        optimiser.step(loss if penalty is None else loss + penalty)

    @torch.no_grad()
    def validate(shared: Any) -> None:
        best.offer(task.score(model.for_validation(shared)) if len(task.val_rows) else None)

    def validate_and_step() -> None:
        """A recording can carry no `shared` over, so it runs one step ahead of what it offers."""
        validate(shared := model.shared())
        step(shared)

    step(model.shared())
    if problem.device.type == "cuda" and model.replayable and task.replayable:
        yield from replays(validate_and_step, problem.device)
    while True:
        validate(shared := model.shared())
        yield
        step(shared)


def train(
    model: nn.Module,
    problem: Problem,
    settings: Settings,
    *inputs: Any,
    extra_loss: Callable[[Tensor], Tensor] | None = None,
) -> Fit:
    """Train `model`, whose `forward(*inputs)` gives a row for each node, by the protocol.

    It ends with the weights of its best validation epoch or, with no validation nodes, of its last.

    Parameters
    ----------
    model, *inputs
        Any module, and what it is called with. It has `problem.num_outputs` columns.
    problem, settings
        As a method's `fit` gets them.
    extra_loss
        Is called in each step with every node's outputs, and gives a term to add to the task's
        loss. It may call the model again. Only the model's parameters are trained.

    Example
    -------
    >>> def fit(problem, settings):
    ...     x = problem.x.nan_to_num()
    ...     return train(torch.nn.Linear(x.shape[1], problem.num_outputs), problem, settings, x)
    """
    model = model if isinstance(model, Model) else Wrapped(model, inputs, problem, extra_loss)
    model.to(problem.device)
    patience, limit = settings["patience"], settings["max_epochs"]
    trained: list[Tensor] = [p for p in model.parameters() if p.requires_grad and p.numel()]
    for parameter in trained:
        parameter.data = parameter.data.contiguous()  # the fused step walks raw memory
    optimiser = Adam(trained, settings["learning_rate"], settings.get("weight_decay", 0))
    best = BestEpoch(model, patience, problem.device)
    looks_every = 1 if problem.device.type == "cpu" else GPU_LOOKS_EVERY
    report = on_epoch.get()

    started, started_cpu = time.perf_counter(), time.process_time()
    with torch.enable_grad():
        epochs = _epochs(model, problem, optimiser, best)
        for epoch, _ in enumerate(islice(epochs, limit), 1):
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
