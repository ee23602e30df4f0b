"""Rough needs of memory, to ask a scheduler and to share out cards. No result depends on them."""

from goodie.spec.trial import Trial
from goodie.study.script import ScriptMethod

PROCESS_MEGABYTES = 1500  # with its libraries, before any data
CUDA_HOST_MEGABYTES = 1500  # and what CUDA's libraries add to that
_CONTEXT_MEGABYTES = 1000  # what a process takes on a card
_TILE_MEGABYTES = 2000  # the most that the exact PseudoCon holds there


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
