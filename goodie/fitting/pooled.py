"""A trial with pooled labels, in which a method uses them as it does in `goodie.fit`."""

import time
from dataclasses import replace

import numpy as np
import torch

from goodie.fitting.call import Called
from goodie.fitting.classes import Learner
from goodie.fitting.labelled import Caller
from goodie.spec.method import Method
from goodie.training.problem import Problem, Settings


def call_pooled(
    run: Caller, method: Method, problem: Problem, settings: Settings, metric: str
) -> tuple[Called, np.ndarray]:
    """Probabilities for every node, and the nodes whose rows are those of a held-out fold."""
    started, started_cpu = time.perf_counter(), time.process_time()
    given = problem.graph, problem.features, problem.y.cpu().numpy(), problem.seed
    learner = Learner(
        *given, run=run, embeddings=problem.embeddings, metric=metric, scores_blindly=False
    )
    answer = learner.fitted(method, settings)
    scores = np.zeros((problem.num_nodes, problem.num_classes))  # a class may have no label
    scores[:, : learner.classes] = answer.probabilities
    scores[answer.held.rows, : learner.classes] = answer.held.answers
    picks = {name: value for name, value in answer.settings.items() if value != settings[name]}
    fit = replace(answer.fit, scores=torch.as_tensor(scores), chosen={**answer.fit.chosen, **picks})
    times = time.perf_counter() - started, time.process_time() - started_cpu
    return Called(fit, *times, torch.get_num_threads(), False), answer.held.rows
