"""Files that goodie wrote into a study's folder, and that the study no longer has."""

from contextlib import suppress
from pathlib import Path

from goodie.analysis.outputs import OUTPUTS, Output, files_of
from goodie.study.blocks import Block, by_cell, members
from goodie.study.plan import Plan


def leftovers(plan: Plan, outputs: list[Output]) -> list[Path]:
    """Only by goodie's own names, so a file of the user's stays. The store keeps the records."""
    folder, cells = plan.folder.path, by_cell(plan.study.trials)
    drawn = (folder / name for name in files_of(OUTPUTS.values()) - files_of(outputs))
    found = [file for file in drawn if file.exists()]
    for file in folder.glob("cells/*/*/*/*/*.csv"):
        with suppress(ValueError):  # its name spells no seeds
            if not members(cells, Block(*file.with_suffix("").parts[-5:])):
                found.append(file)
    return found
