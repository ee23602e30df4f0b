"""Files that goodie wrote into a study's folder, and that no longer hold for the study."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from goodie.analysis.outputs import Output, files_of, reported
from goodie.errors import UserError
from goodie.records.runs import read_runs
from goodie.study.blocks import Block, by_condition, members, on_disk
from goodie.study.plan import Plan
from goodie.workflow.drawing import EVERY_OUTPUT


def leftovers(plan: Plan, outputs: list[Output]) -> list[Path]:
    """The store keeps their records."""
    folder = plan.folder.path
    dropped = (one for one in EVERY_OUTPUT if one not in outputs)
    present = [one for one in dropped if any((folder / name).exists() for name in one.files)]
    drawn = [one for one in present if _was_drawn(folder, one)]
    names = files_of(drawn) - files_of(outputs)
    found = [folder / name for name in names if (folder / name).exists()]
    current = current_blocks(plan)
    return found + [f for b, f in on_disk(folder / "cells", ".csv").items() if b not in current]


def holds(file: Path, records: list[Any]) -> bool:
    with suppress(UserError):
        return read_runs(file) == records
    return False


def current_blocks(plan: Plan) -> list[Block]:
    """Those whose file has all of their records, as the store has them."""
    conditions, found = by_condition(plan.study.trials), []
    for block, file in on_disk(plan.folder.path / "cells", ".csv").items():
        trials = members(conditions, block)
        if trials and not plan.unfinished(trials) and holds(file, list(map(plan.record, trials))):
            found.append(block)
    return found


def _was_drawn(folder: Path, output: Output) -> bool:
    """The user may have a file of that name. Ours is in the report, or in its notebook's run."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        notebook = json.loads((folder / "notebooks" / f"{output.execution}.ipynb").read_bytes())
        if str(output) in notebook["metadata"]["papermill"]["parameters"]["wanted"]:
            return True
    return str(output) in reported(folder)
