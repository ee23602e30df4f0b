"""Rough times, to size jobs and to ask a scheduler. No result depends on them."""

import math
from dataclasses import replace

from goodie.spec.dataset import Dataset
from goodie.spec.task import TASKS
from goodie.spec.trial import Trial

_FLOPS = 1.2e11  # of one core on dense products


def _dense_share(trial: Trial) -> float:
    dense = trial.method.cost.dense
    return (0 < trial.observed < 1) * (dense(trial) if callable(dense) else dense)


def epoch_seconds(trial: Trial) -> float:
    size, cost = trial.dataset.size, trial.method.cost
    # With few nodes observed the input has a low rank, and with few values it has few columns.
    width = (1 if trial.condition.mask == "structural" else 50) * size.nodes * trial.observed
    live = size.features if cost.fills_all else min(size.features, width)
    flops = 200 * size.nodes * _dense_share(trial) * live
    flops += 320 * size.nodes**2 * bool(cost.pairs(trial))
    # A graph's own split trains on about half of its nodes.
    rule = trial.dataset.split
    trained = min(size.nodes / 2, rule.per_class * size.classes if rule else size.nodes)
    by_node = cost.node_seconds * size.nodes + cost.trained_seconds * trained
    by_edge = (TASKS[trial.task].edge_seconds or cost.edge_seconds * size.classes) * size.edges
    return 7e-4 + by_node + by_edge + flops / _FLOPS


def trial_seconds(trial: Trial) -> float:
    """On one CPU core. Pooled labels take up to five folds for each choice, and a last fit."""
    if not trial.dataset.budget.pooled or trial.method.kind == "stack":
        return _fit_seconds(trial)
    lists = {name: values for name, values in trial.settings.items() if isinstance(values, list)}
    first = replace(trial, settings={**trial.settings, **{k: v[0] for k, v in lists.items()}})
    return (1 + 5 * math.prod(map(len, lists.values()))) * _fit_seconds(first)


def _fit_seconds(trial: Trial) -> float:
    size, settings = trial.dataset.size, trial.settings
    if not (limit := settings.get("max_epochs")):
        return 0.05 + size.edges * 3e-6 + size.nodes * trial.method.cost.once
    task = TASKS[trial.task]
    epochs = min(limit, task.epochs, 2 * settings["patience"] + task.slow_epochs)
    filling = 3e-9 * size.nodes * size.features * (1 + 10 * _dense_share(trial) * trial.observed)
    return epoch_seconds(trial) * epochs + filling


def embedding_seconds(dataset: Dataset) -> float:
    return 0.005 * dataset.size.nodes


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
