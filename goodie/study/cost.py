"""Rough costs, to size jobs and to ask a scheduler. No result depends on them."""

from collections.abc import Iterable
from dataclasses import replace

from goodie.data.masks import MASKS
from goodie.spec.dataset import Dataset
from goodie.spec.trial import Trial

_FLOPS = 1.2e11  # of one core on dense products
_EPOCHS = {"node": 380, "link": 800}


def trial_seconds(trial: Trial) -> float:
    """On one CPU core."""
    size, cost, settings = trial.dataset.size, trial.method.cost, trial.settings
    if not (limit := settings.get("max_epochs")):
        return 0.05 + size.edges * 3e-6 + size.nodes * cost.once
    observed, is_link = trial.observed, trial.task == "link"
    share = (0 < observed < 1) * (cost.dense(trial) if callable(cost.dense) else cost.dense)
    # With few nodes observed the input has a low rank, and with few values it has few columns.
    width = (1 if trial.cell.mask == "structural" else 50) * size.nodes * observed
    live = size.features if cost.fills_all else min(size.features, width)
    flops = 200 * size.nodes * share * live + 320 * size.nodes**2 * bool(cost.pairs(trial))
    epoch = 7e-4 + cost.node_seconds * size.nodes + flops / _FLOPS + is_link * size.edges * 2e-7
    epochs = min(limit, _EPOCHS[trial.task], 2 * settings["patience"] + 600 * is_link)
    return epoch * epochs + 3e-9 * size.nodes * size.features * (1 + 10 * share * observed)


def twins(trial: Trial) -> list[Trial]:
    """The same trial under the other masks that hide just what its own does."""
    others = (mask for mask in MASKS.values() if trial.needs_no_mask and mask is not trial.mask)
    return [replace(trial, mask=mask) for mask in others if mask.plain_ends]


def total_seconds(trials: Iterable[Trial]) -> float:
    """Twins are trained once."""
    first = next(mask for mask in MASKS.values() if mask.plain_ends)
    distinct = {(replace(t, mask=first) if t.needs_no_mask else t).identity: t for t in trials}
    return sum(map(trial_seconds, distinct.values()))


def embedding_seconds(dataset: Dataset) -> float:
    return 0.005 * dataset.size.nodes


def trial_megabytes(trial: Trial) -> int:
    size, cost = trial.dataset.size, trial.method.cost
    per_node = 4 * cost.copies * size.features + cost.node_bytes
    return 1500 + (size.nodes * per_node + 300 * size.edges) // 2**20


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
