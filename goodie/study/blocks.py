"""A block is one job's trials: some seeds of a condition, or several cheap conditions."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

from goodie.errors import UserError
from goodie.spec.settings import spell
from goodie.spec.trial import Trial, parse_seeds, spell_seeds
from goodie.study.equivalents import distinct

FEWEST_JOBS = 6  # so that a small study still spreads over cores
MOST_JOBS = 400  # roughly, so that a large one doesn't flood a cluster's queue
USUAL_SECONDS = 120
SHORTEST_SECONDS = 25  # a job spends some seconds on imports
MOST_SEEDS, MOST_RATES = 20, 14  # so that a file name stays short
AND = "+"  # Snakemake can't hand a wildcard that has a comma to a cluster's job


class Block(NamedTuple):
    """The workflow's wildcards. `mask`, `rate` and `seeds` may each list several, with `+`.

    Methods that see no features have the mask `none` at rate `any`, and equivalent trials
    share the mask `any`. Those that wait for a random-walk embedding have jobs of their own, with
    the task `node+walks`, and so have a search's candidates, with `node+search`.
    """

    task: str
    dataset: str
    mask: str
    rate: str
    seeds: str

    @staticmethod
    def of(trial: Trial) -> "Block":
        task = f"{trial.task}+walks" if trial.method.embedding else trial.task
        task = f"{task}+search" if trial.is_candidate else task
        if trial.mask is None:
            return Block(task, trial.dataset.name, "none", "any", "")
        mask = "any" if trial.needs_no_mask else trial.mask.name
        return Block(task, trial.dataset.name, mask, spell(trial.missing_rate), "")

    def listed_seeds(self) -> list[int]:
        return parse_seeds(self.seeds.replace(AND, ","))

    def __str__(self) -> str:
        return "/".join(self)


Conditions = Mapping[Block, list[Trial]]  # by blocks of one mask and rate that name no seeds


def by_condition(trials: list[Trial]) -> Conditions:
    conditions = defaultdict(list)
    for trial in trials:
        conditions[Block.of(trial)].append(trial)
    return dict(conditions)


def members(conditions: Conditions, block: Block) -> list[Trial]:
    """Neighbours share their inputs. There are none unless all that the block names has a trial."""
    masks, rates = block.mask.split(AND), block.rate.split(AND)
    seeds, found = set(block.listed_seeds()), {}
    for mask, rate in product(masks, rates):
        trials = conditions.get(block._replace(mask=mask, rate=rate, seeds=""), ())
        if wanted := sorted((t for t in trials if t.seed in seeds), key=lambda t: t.seed):
            found[mask, rate] = wanted
    trials = [trial for some in found.values() for trial in some]
    met = {mask for mask, _ in found}, {rate for _, rate in found}, {t.seed for t in trials}
    return trials if met == (set(masks), set(rates), seeds) else []


def on_disk(folder: Path, suffix: str) -> dict[Block, Path]:
    """The blocks that have a file under that folder, the oldest first."""
    files = sorted(folder.glob(f"*/*/*/*/*{suffix}"), key=lambda file: file.stat().st_mtime)
    named = {
        Block._make([*file.parts[-5:-1], file.name.removesuffix(suffix)]): file for file in files
    }
    return {block: file for block, file in named.items() if _spells_seeds(block)}


def _spells_seeds(block: Block) -> bool:
    with suppress(UserError):
        return bool(block.listed_seeds())
    return False


def divide(trials: list[Trial], cost: Callable[[Trial], float]) -> list[Block]:
    """Into jobs that are long enough to be worth their imports, and short enough to spread."""
    conditions = by_condition(trials)
    seconds = {one: sum(map(cost, distinct(some))) for one, some in conditions.items()}
    total = sum(seconds.values())
    longest = max(total / MOST_JOBS, min(total / FEWEST_JOBS, USUAL_SECONDS), SHORTEST_SECONDS)

    def cut(some: list[Block]) -> Iterator[Block]:
        """One task's conditions on one dataset: by mask, then by rate, and last by seed."""
        masks, rates = (
            [*dict.fromkeys(getattr(c, axis) for c in some)] for axis in ("mask", "rate")
        )
        seeds = sorted({trial.seed for one in some for trial in conditions[one]})
        jobs = max(1, round(sum(seconds[one] for one in some) / longest))
        if len(some) == 1 or (jobs == 1 and len(rates) <= MOST_RATES and len(seeds) <= MOST_SEEDS):
            whole = some[0]._replace(mask=AND.join(masks), rate=AND.join(rates))
            size = min(math.ceil(len(seeds) / jobs), MOST_SEEDS)
            for start in range(0, len(seeds), size):
                listed = spell_seeds(seeds[start : start + size])
                yield whole._replace(seeds=listed.replace(",", AND))
        elif len(masks) > 1:
            for half in (masks[: len(masks) // 2], masks[len(masks) // 2 :]):
                yield from cut([one for one in some if one.mask in half])
        else:
            yield from (*cut(some[: len(some) // 2]), *cut(some[len(some) // 2 :]))

    groups = defaultdict(list)
    for one in conditions:
        groups[one.task, one.dataset].append(one)
    return [block for some in groups.values() for block in cut(some)]
