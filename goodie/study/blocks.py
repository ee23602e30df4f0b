"""A block is one job's trials: those of a cell with one seed, or with several cheap ones."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from goodie.spec.settings import spell
from goodie.spec.trial import Trial, parse_seeds, spell_seeds
from goodie.study.cost import total_seconds

FEWEST_JOBS = 6  # so that a small study still spreads over cores
MOST_JOBS = 400  # roughly, so that a large one doesn't flood a cluster's queue
USUAL_SECONDS = 120
SHORTEST_SECONDS = 25  # a job spends some seconds on imports
MOST_SEEDS = 20  # so that a file name stays short


class Block(NamedTuple):
    """The workflow's wildcards.

    Methods that see no features have the mask `none` at rate `any`, and twins share the mask `any`.
    Those that wait for a random-walk embedding have jobs of their own, with the task `node+walks`,
    and so have the candidates that others wait for, with `node+search`.
    """

    task: str
    dataset: str
    mask: str
    rate: str
    seeds: str

    @staticmethod
    def of(trial: Trial) -> "Block":
        task = trial.task + "+walks" * bool(trial.method.embedding) + "+search" * trial.is_candidate
        if trial.mask is None:
            return Block(task, trial.dataset.name, "none", "any", "")
        mask = "any" if trial.needs_no_mask else trial.mask.name
        return Block(task, trial.dataset.name, mask, spell(trial.missing_rate), "")

    def __str__(self) -> str:
        return "/".join(self)


Cells = Mapping[Block, list[Trial]]  # by blocks that name no seeds


def by_cell(trials: list[Trial]) -> Cells:
    cells = defaultdict(list)
    for trial in trials:
        cells[Block.of(trial)].append(trial)
    return dict(cells)


def members(cells: Cells, block: Block) -> list[Trial]:
    """Seed by seed, so that neighbours share their inputs. None unless the cell has every seed."""
    seeds = set(parse_seeds(block.seeds))
    trials = [trial for trial in cells.get(block._replace(seeds=""), ()) if trial.seed in seeds]
    return sorted(trials, key=lambda t: t.seed) if {t.seed for t in trials} == seeds else []


def divide(cells: Cells) -> list[Block]:
    """By the trials' costs and not by what is finished, so a file keeps its name between runs."""
    seconds = {cell: total_seconds(trials) for cell, trials in cells.items()}
    total = sum(seconds.values())
    longest = max(total / MOST_JOBS, min(total / FEWEST_JOBS, USUAL_SECONDS), SHORTEST_SECONDS)
    blocks = []
    for cell, trials in cells.items():
        seeds = sorted({trial.seed for trial in trials})
        size = math.ceil(len(seeds) / max(1, round(seconds[cell] / longest)))
        size = min(size, MOST_SEEDS)
        parts = (seeds[start : start + size] for start in range(0, len(seeds), size))
        blocks += [cell._replace(seeds=spell_seeds(part)) for part in parts]
    return blocks
