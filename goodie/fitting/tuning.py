"""Folds choose a method's settings and its number of epochs, and a last fit has all labels."""

import statistics
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from goodie.fitting.folds import HeldOut
from goodie.fitting.labelled import NOBODY, Labelled
from goodie.spec.method import Method
from goodie.spec.search import best
from goodie.tasks.node import NodeLoss
from goodie.training.problem import Fit, Settings

ENOUGH_FOR_A_NETWORK = 300  # held-out labels, in two folds or more


def tuned(data: Labelled, method: Method, grid: list[Settings]) -> tuple[Settings, Fit, HeldOut]:
    """Each fold is scored as the last fit is made: with the α and epochs of other folds."""
    parts = data.folds
    if method.kind == "network":
        parts = parts[: max(2, -(-ENOUGH_FOR_A_NETWORK // len(parts[0][1])))]
    right, epochs = np.zeros((2, len(grid), len(parts)))
    kept, searched = {}, {}
    for at, number in np.ndindex(right.shape):
        data.on_start(f"{method.name}, search {at * len(parts) + number + 1} of {right.size}")
        train, held = parts[number]
        fit = data.fit(method, grid[at], train, held)
        p = data.probabilities(method, fit.scores[held], train, held)[0]
        right[at, number] = _score(data, held, p)
        epochs[at, number] = fit.best_epoch
        searched[at, number] = train, held, fit.scores[held]
        kept[at] = fit if len(data.val) else None

    def chosen(by: list[int]) -> tuple[int, Settings]:
        at = best(right[:, by].tolist())
        if not epochs[at, by].any():
            return at, grid[at]
        return at, {**grid[at], "max_epochs": max(1, round(statistics.mean(epochs[at, by])))}

    at, settings = chosen(everyone := list(range(len(parts))))
    scored = [searched[at, number] for number in everyone]
    if validated := kept[at]:
        return grid[at], validated, data.held_out(method, scored)
    if not epochs[at].any() and _reads_validation(data, method, settings, *scored[0]):
        # It stops or chooses in its own way, which a fit to all labels could not repeat.
        each = torch.stack([data.fit(method, settings, *part).scores for part in data.folds])
        return settings, Fit(each.mean(dim=0)), data.held_out(method, scored)
    for number, (train, held) in enumerate(parts if data.scores_blindly else ()):
        data.on_start(f"{method.name}, fold {number + 1} of {len(parts)}")
        blind_choice = chosen([other for other in everyone if other != number])[1]
        scored[number] = train, held, data.fit(method, blind_choice, train).scores[held]
    data.on_start(f"{method.name}, on all labels")
    return settings, data.fit(method, settings, data.train), data.held_out(method, scored)


def _score(data: Labelled, held: np.ndarray, p: np.ndarray) -> float:
    labels = torch.as_tensor(data.labels[held])
    loss = NodeLoss(data.classes, NOBODY, held, labels[:0], labels, data.metric)
    return float(loss.score(torch.as_tensor(p).double().clamp(min=1e-30).log()))


def _reads_validation(
    data: Labelled,
    method: Method,
    settings: Settings,
    train: np.ndarray,
    held: np.ndarray,
    said: Tensor,
) -> bool:
    """Whether wrong validation labels change what it `said` of them."""
    wrong = data.labels.copy()
    wrong[held] = (wrong[held] + 1) % data.classes
    misled = replace(data, labels=wrong).fit(method, settings, train, held)
    return not torch.equal(misled.scores[held], said)
