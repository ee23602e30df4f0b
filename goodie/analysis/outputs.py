"""The figures and tables, as the notebooks declare them.

A cell that calls `publish.figure` or `publish.table` declares one by that name. The Markdown cell
before it has its title and its caption. A name with `{mask}` stands for one for each mask.
"""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from goodie.analysis import paper
from goodie.data.masks import MASKS
from goodie.errors import UserError, choose
from goodie.paths import NOTEBOOKS

_FIRST = ["verdicts", "node_classification", "link_prediction", "structure", "accuracy_by_rate"]


@dataclass(frozen=True)
class Output:
    kind: str  # "figures" or "tables", which is also its folder
    name: str
    notebook: str
    title: str
    caption: str
    folded: bool  # by the cell's tag: the report opens it on a click
    mask: str = ""

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def files(self) -> list[str]:
        suffixes = ("png", "pdf") if self.kind == "figures" else ("csv", "md", "tex")
        return [f"{self}.{suffix}" for suffix in suffixes]


def _declared(notebook: Path) -> Iterator[Output]:
    for text, code in pairwise(json.loads(notebook.read_bytes())["cells"]):
        call = re.search(r'publish\.(figure|table)\(\s*f?"(.+?)"', "".join(code["source"]))
        if call and code["cell_type"] == "code":
            title, caption, *_ = *"".join(text["source"]).lstrip("# ").split("\n\n"), ""
            folded = "folded" in code["metadata"].get("tags", ())
            one = Output(f"{call[1]}s", call[2], notebook.stem, title, caption, folded)
            if "{mask}" not in one.name:
                yield one
                continue
            for mask in dict.fromkeys([*paper.MASKS, *MASKS]):
                named = replace(one, name=one.name.format(mask=mask), title=f"{title}, {mask} mask")
                opening = f"Test accuracy when {MASKS[mask].title}."
                yield replace(named, caption=f"{opening} {caption}", mask=mask)


_NAMES = dict.fromkeys([*_FIRST, *sorted(file.stem for file in NOTEBOOKS.glob("*.ipynb"))])
OUTPUTS: dict[str, Output] = {}
for _one in (one for name in _NAMES for one in _declared(NOTEBOOKS / f"{name}.ipynb")):
    if (_first := OUTPUTS.setdefault(str(_one), _one)) is not _one:
        raise UserError(f"The notebooks {_first.notebook} and {_one.notebook} both publish {_one}.")


def chosen(figures: list[str], tables: list[str], masks: Collection[object]) -> list[Output]:
    """By a study's lists of names. `all` leaves out the masks that neither it nor the paper has."""
    wanted: set[Output] = set()
    for kind, names in (("figures", figures), ("tables", tables)):
        known = {one.name: [one] for one in OUTPUTS.values() if one.kind == kind}
        usual = [one for (one,) in known.values() if one.mask in ("", *paper.MASKS, *masks)]
        known = {"all": usual} | known
        wanted.update(*(known[choose(kind[:-1], name, known)] for name in names))
    return [one for one in OUTPUTS.values() if one in wanted]


def by_notebook(outputs: list[Output]) -> dict[str, list[Output]]:
    notebooks = dict.fromkeys(output.notebook for output in outputs)
    return {name: [output for output in outputs if output.notebook == name] for name in notebooks}
