"""Calls a method, so that its result depends on its problem and its seed alone."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch

from goodie.training.loop import isolated
from goodie.training.problem import Fit, Problem, Settings


class Called(NamedTuple):
    fit: Fit
    seconds: float
    cpu_seconds: float
    threads: int
    scored_pairs: bool  # it returned a scorer, and `fit.scores` has its answers


def call(
    method: Callable[..., Any],
    problem: Problem,
    settings: Settings,
    pairs: np.ndarray | None = None,
) -> Called:
    """A method returns scores or a `Fit`. If there are `pairs`, a function may score those."""
    started, started_cpu = time.perf_counter(), time.process_time()
    with isolated(problem.seed, problem.device):
        if (result := method(problem, dict(settings))) is None:
            raise ValueError("The method returned nothing. It must return scores, or a Fit.")
        fit = result if isinstance(result, Fit) else Fit(result)
        is_scorer = callable(fit.scores)
        scores = _ask(fit.scores, pairs, problem.device) if is_scorer else fit.scores
    times = time.perf_counter() - started, time.process_time() - started_cpu
    fit = replace(fit, scores=torch.as_tensor(scores))
    return Called(fit, *times, torch.get_num_threads(), is_scorer)


def _ask(scorer: Any, pairs: np.ndarray | None, device: torch.device) -> torch.Tensor:
    if pairs is None:
        raise ValueError("The method returned a function, which only the task link takes.")
    with torch.no_grad():
        scores = torch.as_tensor(scorer(torch.tensor(pairs, device=device)))
    if scores.shape != pairs.shape[1:]:
        raise ValueError(f"Expected a score for each of {pairs.shape[1]} pairs: {scores.shape}.")
    return scores
