"""Files that goodie wrote into a study's folder, and that the study no longer has."""

import json
from contextlib import suppress
from pathlib import Path

from goodie.analysis.outputs import Output, files_of, reported
from goodie.study.blocks import Block, by_cell, members
from goodie.study.plan import Plan
from goodie.workflow.drawing import EVERY_OUTPUT


def leftovers(plan: Plan, outputs: list[Output]) -> list[Path]:
    """The store keeps their records."""
    folder, cells = plan.folder.path, by_cell(plan.study.trials)
    dropped = (one for one in EVERY_OUTPUT if one not in outputs)
    present = [one for one in dropped if any((folder / name).exists() for name in one.files)]
    drawn = [one for one in present if _was_drawn(folder, one)]
    names = files_of(drawn) - files_of(outputs)
    found = [folder / name for name in names if (folder / name).exists()]
    for file in folder.glob("cells/*/*/*/*/*.csv"):
        with suppress(ValueError):  # its name spells no seeds
            if not members(cells, Block(*file.with_suffix("").parts[-5:])):
                found.append(file)
    return found


def _was_drawn(folder: Path, output: Output) -> bool:
    """The user may have a file of that name. Ours is in the report, or in its notebook's run."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        notebook = json.loads((folder / "notebooks" / f"{output.notebook}.ipynb").read_bytes())
        if str(output) in notebook["metadata"]["papermill"]["parameters"]["wanted"]:
            return True
    return str(output) in reported(folder)
