"""Calls a method, so that its result depends on its problem and its seed alone."""

import time
from collections.abc import Callable, Iterator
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
        scorer = scores = fit.scores
        if callable(scorer):
            if asked is None:
                raise ValueError("The method returned a function, which only the task link takes.")
            scores = _ask(scorer, asked.pairs, problem.device)
        times = time.perf_counter() - started, time.process_time() - started_cpu
        # To rank among all nodes is the metric's work, as it is for an embedding.
        if asked and callable(scorer):
            scores = torch.cat([scores, *_rows(scorer, asked, problem, scores.dtype)])
    fit = replace(fit, scores=torch.as_tensor(scores))
    return Called(fit, *times, torch.get_num_threads(), callable(scorer))


def _rows(
    scorer: Any, asked: Questions, problem: Problem, dtype: torch.dtype
) -> Iterator[torch.Tensor]:
    """Each source's scores with every node, and 0 for a pair that isn't open."""
    for pairs, is_open in asked.rows(problem.graph):
        scores = torch.zeros(len(is_open), dtype=dtype)
        scores[is_open] = _ask(scorer, pairs, problem.device)
        yield scores


def _ask(scorer: Any, pairs: np.ndarray, device: torch.device) -> torch.Tensor:
    with torch.no_grad():
        scores = torch.as_tensor(scorer(torch.tensor(pairs, device=device)))
    if scores.shape != pairs.shape[1:]:
        raise ValueError(f"Expected a score for each of {pairs.shape[1]} pairs: {scores.shape}.")
    return scores.cpu()
