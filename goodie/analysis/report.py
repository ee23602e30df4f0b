"""`report.html`: one page that needs no other file and no network."""

import base64
import io
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from markupsafe import Markup
from PIL import Image

from goodie.analysis import claims, setup, verdicts
from goodie.analysis.outputs import Output
from goodie.analysis.runs import Runs
from goodie.analysis.table import SYNTHETIC_NOTE, Table
from goodie.files import write_text

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_FOLDED_FROM = 30  # rows
_BEYOND_THE_PAPER = ("leaderboard", "comparison", "label_budget", "quilt")  # notebooks


class Item(NamedTuple):
    output: Output
    content: Markup
    gaps: str = ""  # what a figure would show if it were measured


def _html(markdown: str) -> Markup:
    def block(text: str) -> Markup:
        html, rows = Markup(_MARKDOWN.render(text)), len(text.splitlines()) - 2
        folded = Markup("<details><summary>Show {} rows</summary>{}</details>")
        return folded.format(rows, html) if rows >= _FOLDED_FROM else html

    return Markup().join(map(block, markdown.split("\n\n")))


def _embedded(image: Image.Image, title: str) -> Markup:
    """256 colours keep the report small. Maximum coverage spares the rare ones of thin lines."""
    plain = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    small = io.BytesIO()
    plain.save(small, "WEBP", lossless=True, method=1, quality=30)
    inches = image.width / image.info["dpi"][0]
    tag = Markup('<figure><img alt="{}" width="{:.0f}" src="data:image/webp;base64,{}"></figure>')
    return tag.format(title, 100 * inches, base64.b64encode(small.getvalue()).decode())


def _item(out: Path, output: Output) -> Item:
    if output.kind == "tables":
        return Item(output, _html((out / f"{output}.md").read_text(encoding="utf-8")))
    with Image.open(out / f"{output}.png") as image:
        content = Markup() if image.info.get("Panels") == "0" else _embedded(image, output.title)
        return Item(output, content, image.info.get("Description", ""))


def write_report(runs_csv: Path, out: Path, outputs: list[Output]) -> None:
    runs, items = Runs.read(runs_csv), [_item(out, output) for output in outputs]
    sections, overview = {"Results": items}, {}
    if runs.is_paper:
        beyond = [item for item in items if item.output.notebook in _BEYOND_THE_PAPER]
        sections = {"The paper": [i for i in items if i not in beyond], "Beyond the paper": beyond}
        overview = {"Numbers": verdicts.table(runs).parts["Counts"]}
        if "tables/claims" not in map(str, outputs):  # else it comes next
            overview["Claims"] = claims.table(runs).parts[""]
    else:  # the comparison first, and then single methods' insides
        items.sort(key=lambda item: item.output.notebook in ("ablations", "quilt", "setup"))
    synthetic = SYNTHETIC_NOTE if runs.is_synthetic else ""
    keys = runs.everything["key"].unique()
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template("report.html").render(
        about=runs.about,
        records=len(keys),
        warning=f"{synthetic} {setup.unpublished(runs)}".strip(),
        overview=_html(Table(pd.DataFrame(), overview).markdown()),
        sections={name: items for name, items in sections.items() if items},
        provenance=_html(Table(pd.DataFrame(), setup.provenance(runs)).markdown()),
    )
    write_text(out / "report.html", page)
    write_text(out / "drawn.txt", "".join(f"{key}\n" for key in keys))
