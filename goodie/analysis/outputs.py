"""The figures and tables, as the notebooks declare them.

A cell that calls `publish.figure` or `publish.table` declares one by that name. The Markdown cell
before it has its title, its caption and perhaps another for own studies. A name with `{mask}`
stands for one for each mask. The cell's tags say when `all` includes it: `paper` on the paper's
grid, and anywhere if the study has the topic of every tag `needs:TOPIC`.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from goodie.analysis import listings, paper
from goodie.data.masks import MASKS
from goodie.errors import UserError, choose
from goodie.paths import NOTEBOOKS
from goodie.records.schema import Record
from goodie.spec.listing import SEARCH
from goodie.spec.settings import spell
from goodie.spec.trial import parse_variant

_FIRST = ["verdicts", "node_classification", "link_prediction", "structure", "accuracy_by_rate"]
_FIRST += ["ablations", "leaderboard", "comparison"]
_SWEPT = set(map(spell, paper.LAMBDAS))  # the values that the figures have
_OWN = "**In a study of your own.** "


@dataclass(frozen=True)
class Output:
    kind: str  # "figures" or "tables", which is also its folder
    name: str
    notebook: str
    title: str
    caption: str
    folded: bool  # by the cell's tag: the report opens it on a click
    own_caption: str
    on_paper: bool
    needs: frozenset[str]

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
            title, caption, *more = *"".join(text["source"]).lstrip("# ").split("\n\n"), ""
            own = next((p.removeprefix(_OWN) for p in more if p.startswith(_OWN)), caption)
            tags = code["metadata"].get("tags", ())
            needs = frozenset(tag[6:] for tag in tags if tag.startswith("needs:"))
            facts = ("folded" in tags, own, "paper" in tags or not needs, needs)
            one = Output(f"{call[1]}s", call[2], notebook.stem, title, caption, *facts)
            if "{mask}" not in one.name:
                yield one
                continue
            for mask in dict.fromkeys([*paper.MASKS, *MASKS]):
                yield replace(
                    one,
                    name=one.name.format(mask=mask),
                    title=f"{title}, {mask} mask",
                    caption=f"Test accuracy when {MASKS[mask].title}. {caption}",
                    own_caption=f"The test score when {MASKS[mask].title}. {own}",
                    on_paper=mask in paper.MASKS,
                    needs=needs | {f"mask={mask}"},
                )


_NAMES = dict.fromkeys([*_FIRST, *sorted(file.stem for file in NOTEBOOKS.glob("*.ipynb"))])
OUTPUTS: dict[str, Output] = {}
for _one in (one for name in _NAMES for one in _declared(NOTEBOOKS / f"{name}.ipynb")):
    if (_first := OUTPUTS.setdefault(str(_one), _one)) is not _one:
        raise UserError(f"The notebooks {_first.notebook} and {_one.notebook} both publish {_one}.")


def topics(records: Iterable[Record], is_paper: bool) -> set[str]:
    """What a study has to show. Of one on the paper's grid, it is its masks and its appendix.

    A plural, such as `datasets`, says that it has several.
    """
    found, values = set(), defaultdict[tuple[str, str], set[object]](set)
    for record in records:
        for one in listings.listings(record):
            is_apart = bool(set(one.part) - {SEARCH})
            if not (one.part or one.variant):
                found.add(f"mask={record['mask']}")
            if is_apart != is_paper:
                continue
            if SEARCH in one.part:
                found.add("search")
                continue
            for key in ("dataset", "mask"):
                values[key, ""].add(record[key])
            values["split", record["dataset"]].add(listings.budget(record["split"]))
            values["method", record["task"]].add(one.name * (not one.variant))
            found |= {f"task={record['task']}", f"rate={record['missing_rate']}"}
            changes = parse_variant(one.variant)
            if changes.get("lambda") not in _SWEPT:
                changes.pop("lambda", None)
            found |= {f"{one.name}:{key}" for key in (changes if one.variant else [record["task"]])}
    found |= {f"{kind}s" for (kind, _), some in values.items() if len(some - {""}) > 1}
    is_blind = {topic for topic in found if topic.startswith("mask=")} == {"mask="}
    return found | {"mask=uniform"} if is_blind else found


def chosen(figures: list[str], tables: list[str], found: set[str], is_paper: bool) -> list[Output]:
    """By a study's lists of names, and by the topics `found` in it."""
    wanted: set[Output] = set()
    for kind, names in (("figures", figures), ("tables", tables)):
        known = {one.name: [one] for one in OUTPUTS.values() if one.kind == kind}
        usual = [o for (o,) in known.values() if (is_paper and o.on_paper) or o.needs <= found]
        known = {"all": usual} | known
        wanted.update(*(known[choose(kind[:-1], name, known)] for name in names))
    return [one for one in OUTPUTS.values() if one in wanted]


def by_notebook(outputs: list[Output]) -> dict[str, list[Output]]:
    notebooks = dict.fromkeys(output.notebook for output in outputs)
    return {name: [output for output in outputs if output.notebook == name] for name in notebooks}


def files_of(outputs: Iterable[Output]) -> set[str]:
    """With their executed notebooks."""
    return {file for one in outputs for file in (*one.files, f"notebooks/{one.notebook}.ipynb")}


def reported(out: Path) -> set[str]:
    """The names of the outputs that the report in that folder shows."""
    text = page.read_text("utf-8") if (page := out / "report.html").exists() else ""
    return {f"{kind}/{name}" for kind, name in re.findall(r'<h3 id="(\w+)-(.+?)"', text)}
