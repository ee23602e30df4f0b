"""Rough costs, to size jobs and to ask a scheduler. No result depends on them."""

from collections.abc import Iterable
from dataclasses import replace

from goodie.data.masks import MASKS
from goodie.spec.dataset import Dataset
from goodie.spec.trial import Trial
from goodie.study.script import ScriptMethod

PROCESS_MEGABYTES = 1500  # with its libraries, before any data
CUDA_HOST_MEGABYTES = 1500  # and what CUDA's libraries add to that
_CONTEXT_MEGABYTES = 1000  # what a process takes on a card
_TILE_MEGABYTES = 2000  # the most that the exact PseudoCon holds there
_FLOPS = 1.2e11  # of one core on dense products
_EPOCHS = {"node": 380, "link": 800}


def _dense_share(trial: Trial) -> float:
    dense = trial.method.cost.dense
    return (0 < trial.observed < 1) * (dense(trial) if callable(dense) else dense)


def epoch_seconds(trial: Trial) -> float:
    size, cost, is_link = trial.dataset.size, trial.method.cost, trial.task == "link"
    # With few nodes observed the input has a low rank, and with few values it has few columns.
    width = (1 if trial.cell.mask == "structural" else 50) * size.nodes * trial.observed
    live = size.features if cost.fills_all else min(size.features, width)
    flops = 200 * size.nodes * _dense_share(trial) * live
    flops += 320 * size.nodes**2 * bool(cost.pairs(trial))
    # A graph's own split trains on about half of its nodes.
    rule = trial.dataset.split
    trained = min(size.nodes / 2, rule.per_class * size.classes if rule else size.nodes)
    by_node = cost.node_seconds * size.nodes + cost.trained_seconds * trained
    by_edge = (2e-7 if is_link else cost.edge_seconds * size.classes) * size.edges
    return 7e-4 + by_node + by_edge + flops / _FLOPS


def trial_seconds(trial: Trial) -> float:
    """On one CPU core."""
    size, settings = trial.dataset.size, trial.settings
    if not (limit := settings.get("max_epochs")):
        return 0.05 + size.edges * 3e-6 + size.nodes * trial.method.cost.once
    extra = 600 if trial.task == "link" else 0
    epochs = min(limit, _EPOCHS[trial.task], 2 * settings["patience"] + extra)
    filling = 3e-9 * size.nodes * size.features * (1 + 10 * _dense_share(trial) * trial.observed)
    return epoch_seconds(trial) * epochs + filling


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


def _data_megabytes(trial: Trial) -> int:
    size, cost = trial.dataset.size, trial.method.cost
    per_node = 4 * cost.copies * size.features + cost.node_bytes
    return (size.nodes * per_node + 300 * size.edges) // 2**20


def _processes(trial: Trial) -> int:
    """A user's method runs in a second process."""
    return 2 if isinstance(trial.method, ScriptMethod) else 1


def trial_megabytes(trial: Trial) -> int:
    """On the host."""
    return _processes(trial) * PROCESS_MEGABYTES + _data_megabytes(trial)


def card_megabytes(trial: Trial) -> int:
    pairs = trial.dataset.size.nodes**2 if trial.method.cost.pairs(trial) else 0
    tiles = min(_TILE_MEGABYTES, 12 * pairs // 2**20)
    return _processes(trial) * _CONTEXT_MEGABYTES + _data_megabytes(trial) + tiles


def planning_megabytes(trials: int) -> int:
    """Of a Snakemake process."""
    return 200 + trials // 200


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
