"""Calls a method, so that its result depends on its problem and its seed alone."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch

from goodie.tasks.ranks import Questions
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
    asked: Questions | None = None,
) -> Called:
    """A method returns scores or a `Fit`. If pairs are `asked`, a function may score those."""
    started, started_cpu = time.perf_counter(), time.process_time()
    with isolated(problem.seed, problem.device):
        if (result := method(problem, dict(settings))) is None:
            raise ValueError("The method returned nothing. It must return scores, or a Fit.")
        fit = result if isinstance(result, Fit) else Fit(result)
        scorer = fit.scores if callable(fit.scores) else None
        if scorer and not asked:
            raise ValueError("The method returned a function, which only the task link takes.")
        scores = [_ask(scorer, asked.pairs, problem.device) if scorer and asked else fit.scores]
        times = time.perf_counter() - started, time.process_time() - started_cpu
        # To rank among all nodes is the metric's work, as it is for an embedding.
        for pairs, is_open in asked.rows(problem.graph) if scorer and asked else ():
            scores.append(torch.zeros(len(is_open), dtype=scores[0].dtype))
            scores[-1][is_open] = _ask(scorer, pairs, problem.device)
    fit = replace(fit, scores=torch.cat(scores) if scorer else torch.as_tensor(scores[0]))
    return Called(fit, *times, torch.get_num_threads(), bool(scorer))


def _ask(scorer: Any, pairs: np.ndarray, device: torch.device) -> torch.Tensor:
    with torch.no_grad():
        scores = torch.as_tensor(scorer(torch.tensor(pairs, device=device)))
    if scores.shape != pairs.shape[1:]:
        raise ValueError(f"Expected a score for each of {pairs.shape[1]} pairs: {scores.shape}.")
    return scores.cpu()
