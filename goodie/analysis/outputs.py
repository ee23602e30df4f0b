"""The figures and tables, as the notebooks declare them.

A cell that calls `publish.figure` or `publish.table` declares one by that name. The Markdown cell
before it has its title and its caption. A name with `{mask}` stands for one for each mask. The
cell's tags say more:

    needs:TOPIC   `all` includes it only if the study has that topic
    folded        the report opens it on a click

A cell whose output isn't wanted is left out of the run, so no other cell may depend on it.
A notebook may name a `series` in its metadata. It is then left to the code of that series.
If it has the parameter `appendix`, a study's appendices can have its outputs too.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from goodie.analysis import listings
from goodie.data.masks import MASKS
from goodie.errors import UserError, choose
from goodie.paths import NOTEBOOKS
from goodie.records.schema import Record, is_users
from goodie.spec.listing import SEARCH
from goodie.spec.trial import parse_variant


@dataclass(frozen=True)
class Output:
    kind: str  # "figures" or "tables", which is also its folder
    name: str
    notebook: str
    series: str  # of its notebook
    title: str
    caption: str
    tags: frozenset[str]
    takes_appendix: bool  # its notebook does
    appendix: str = ""  # whose records it shows, if not the study's own

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def files(self) -> list[str]:
        suffixes = ("png", "pdf") if self.kind == "figures" else ("csv", "md", "tex")
        return [f"{self}.{suffix}" for suffix in suffixes]

    @property
    def execution(self) -> str:
        """Its notebook runs once for each part of a study, and is kept under this name."""
        return f"{self.appendix}/{self.notebook}".lstrip("/")

    @property
    def address(self) -> str:
        """All that another process needs in order to find it."""
        return f"{self.appendix}/{self}".lstrip("/")

    def of(self, appendix: str, is_renamed: bool) -> "Output":
        name = f"{appendix}-{self.name}" if is_renamed else self.name
        return replace(self, name=name, appendix=appendix)

    def tagged(self, key: str) -> set[str]:
        """The values of its tags `key:VALUE`."""
        return {tag.removeprefix(f"{key}:") for tag in self.tags if tag.startswith(f"{key}:")}


def published_by(cell: Mapping[str, Any]) -> re.Match[str] | None:
    """Its groups are "figure" or "table", and the name."""
    source = "".join(cell["source"]) if cell["cell_type"] == "code" else ""
    return re.search(r'publish\.(figure|table)\(\s*f?"(.+?)"', source)


def _in_notebook(name: str, series: str, masks: Collection[str]) -> Iterator[Output]:
    notebook = json.loads((NOTEBOOKS / f"{name}.ipynb").read_bytes())
    if notebook["metadata"].get("series", "study") != series:
        return
    sources = (
        c["source"] for c in notebook["cells"] if "parameters" in c["metadata"].get("tags", ())
    )
    takes_appendix = any(re.search("(?m)^appendix =", "".join(source)) for source in sources)
    for text, code in pairwise(notebook["cells"]):
        if call := published_by(code):
            title, caption, *_ = *"".join(text["source"]).lstrip("# ").split("\n\n"), ""
            tags = frozenset(code["metadata"].get("tags", ()))
            one = Output(f"{call[1]}s", call[2], name, series, title, caption, tags, takes_appendix)
            if "{mask}" not in one.name:
                yield one
                continue
            for mask in masks:
                yield replace(
                    one,
                    name=one.name.format(mask=mask),
                    title=f"{title}, {mask} mask",
                    caption=f"Test scores when {MASKS[mask].title}. {caption}",
                    tags=tags | {f"needs:curve={mask}"},
                )


def declared(series: str, order: list[str], masks: Collection[str]) -> dict[str, Output]:
    """By names such as "figures/fusion". Notebooks that `order` doesn't name come last."""
    found: dict[str, Output] = {}
    for name in dict.fromkeys([*order, *sorted(file.stem for file in NOTEBOOKS.glob("*.ipynb"))]):
        for one in _in_notebook(name, series, masks):
            if (first := found.setdefault(str(one), one)) is not one:
                raise UserError(f"The notebooks {first.notebook} and {name} both publish {one}.")
    return found


# The comparison first, and then single methods' insides.
OUTPUTS = declared(
    "study",
    "main scores leaderboard comparison label_budget pooled_labels links variants".split(),  # noqa: SIM905
    MASKS,
)


def topics(records: Iterable[Record], appendix: str = "") -> set[str]:
    """What a study, or else that appendix, has to show.

    A plural, such as `datasets`, says that it has several, and `curve=MASK` that it has several
    rates under that mask.
    """
    found, values = set(), defaultdict[tuple[str, str], set[object]](set)
    rates = defaultdict[tuple[str, str, str], set[float]](set)
    for record in records:
        for one in listings.listings(record):
            if "/".join(name for name in one.part if name != SEARCH) != appendix:
                continue
            if SEARCH in one.part:
                found.add("search")
                continue
            if not one.variant:
                found.add(f"mask={record['mask']}")
                rates[record["mask"], record["task"], record["dataset"]].add(record["missing_rate"])
            for key in ("dataset", "mask"):
                values[key, ""].add(record[key])
            budget = listings.budget(record["split"])
            values["pool" if budget.pooled else "split", record["dataset"]].add(budget)
            values["method", record["task"]].add("" if one.variant else one.name)
            found |= {f"task={record['task']}", f"rate={record['missing_rate']}"}
            if one.variant and not is_users(record):  # a user's may bear a built-in name
                found |= {f"{one.name}:{key}" for key in ("varied", *parse_variant(one.variant))}
    found |= {f"{kind}s" for (kind, _), some in values.items() if len(some - {""}) > 1}
    return found | {f"curve={mask}" for (mask, *_), some in rates.items() if len(some) > 1}


def usual(outputs: Mapping[str, Output], found: set[str]) -> list[Output]:
    """Those that a study with the topics `found` has something for."""
    return [one for one in outputs.values() if one.tagged("needs") <= found]


def chosen(
    figures: list[str], tables: list[str], outputs: Mapping[str, Output], for_all: list[Output]
) -> list[Output]:
    """By a study's lists of names."""
    wanted: set[Output] = set()
    for kind, names in (("figures", figures), ("tables", tables)):
        known = {"all": [one for one in for_all if one.kind == kind]}
        known |= {one.name: [one] for one in outputs.values() if one.kind == kind}
        wanted.update(*(known[choose(kind[:-1], name, known)] for name in names))
    return [one for one in outputs.values() if one in wanted]


def by_series(outputs: Iterable[Output]) -> dict[str, list[Output]]:
    """A series' notebooks run in one kernel, as starting one costs more than most of them do."""
    found = defaultdict(list)
    for output in outputs:
        found[output.series].append(output)
    return found


def by_execution(outputs: Iterable[Output]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for output in outputs:
        found[output.execution].append(str(output))
    return found


def files_of(outputs: Iterable[Output]) -> set[str]:
    """With their executed notebooks."""
    return {file for one in outputs for file in (*one.files, f"notebooks/{one.execution}.ipynb")}


def reported(out: Path) -> set[str]:
    """The names of the outputs that the report in that folder shows."""
    text = page.read_text("utf-8") if (page := out / "report.html").exists() else ""
    return {f"{kind}/{name}" for kind, name in re.findall(r'<h3 id="(\w+)-(.+?)"', text)}
