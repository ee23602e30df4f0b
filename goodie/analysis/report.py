"""`report.html`: one page that needs no other file and no network."""

import base64
import io
import json
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from PIL import Image

from goodie.analysis import setup
from goodie.analysis.headings import GROUPED, heading_rows
from goodie.analysis.outputs import Output
from goodie.analysis.runs import Runs
from goodie.analysis.table import SYNTHETIC_NOTE, Table
from goodie.files import write_text

_HERE = Path(__file__).parent
_FOLDED_FROM = 30  # rows


def _only_underlines(renderer: Any, tokens: list[Token], at: int, *_: Any) -> str:
    """Markdown needs a tag to underline. Any other tag stays text."""
    tag = tokens[at].content
    return tag if tag in ("<ins>", "</ins>") else str(escape(tag))


_MARKDOWN = MarkdownIt("commonmark").enable("table").disable("html_block")
_MARKDOWN.add_render_rule("html_inline", _only_underlines)


class Item(NamedTuple):
    output: Output
    content: Markup
    gaps: str = ""  # what a figure would show if it were measured


@cache
def _templates(folder: Path) -> Environment:
    loader = FileSystemLoader([folder, _HERE])
    templates = Environment(loader=loader, autoescape=True, trim_blocks=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return templates


def _with_groups(head: re.Match[str]) -> str:
    """Rows for the columns' groups, above that of their names."""
    if GROUPED not in head[0]:
        return head[0]
    *groups, names = heading_rows(re.findall("<th>(.*?)</th>", head[0]))
    rows = ["".join(f'<th colspan="{span}">{name}</th>' for name, span in row) for row in groups]
    rows.append("".join(f"<th>{name}</th>" for name, _ in names))
    return f"<thead><tr>{'</tr><tr>'.join(rows)}</tr></thead>"


def _rendered(markdown: str) -> Markup:
    text = re.sub("<thead>.*?</thead>", _with_groups, _MARKDOWN.render(markdown), flags=re.DOTALL)
    # HTML needs no end to a cell, and those are a third of a large report.
    return Markup(text.replace("</td>\n", "").replace("<tr>\n", "<tr>"))


def html(markdown: str, fold: bool = True, open_parts: int | None = None) -> Markup:
    """Long tables are folded under their headings, and so are all after the first `open_parts`."""
    blocks, heading, tables = [], "", 0
    for block in markdown.strip().split("\n\n"):
        if re.fullmatch(r"\*\*.*\*\*", block):
            heading = block
        elif block.startswith("|"):
            rows, tables = block.count("\n") - 1, tables + 1
            if fold and (rows >= _FOLDED_FROM or tables > (open_parts or tables)):
                title = Markup(_MARKDOWN.renderInline(heading[2:-2] or "Show the table"))
                folded = Markup("<details><summary>{} ({} rows)</summary>{}</details>")
                blocks.append(folded.format(title, rows, _rendered(block)))
            else:
                blocks.append(_rendered(f"{heading}\n\n{block}"))
            heading = ""
        elif not block.startswith("# "):  # the report has the title already
            blocks.append(_rendered(block))
    return Markup().join(blocks)


def _embedded(image: Image.Image, title: str) -> Markup:
    """Few colours keep the report small. Maximum coverage spares the rare ones of thin lines."""
    plain = image.convert("RGB").quantize(128, method=Image.Quantize.MAXCOVERAGE)
    small = io.BytesIO()
    plain.save(small, "WEBP", lossless=True, method=1, quality=30)
    source = f"data:image/webp;base64,{base64.b64encode(small.getvalue()).decode()}"
    width, lines = round(100 * image.width / image.info["dpi"][0]), image.info.get("Lines", "null")
    macros: Any = _templates(_HERE).get_template("item.html").module
    return macros.picture(title, source, width, json.loads(lines))


def item(out: Path, output: Output, open_parts: int | None = None) -> Item:
    if output.kind == "tables":
        markdown = (out / f"{output}.md").read_text(encoding="utf-8")
        return Item(output, html(markdown, open_parts=open_parts))
    with Image.open(out / f"{output}.png") as image:
        content = Markup() if image.info.get("Panels") == "0" else _embedded(image, output.title)
        return Item(output, content, image.info.get("Description", ""))


def write(runs: Runs, out: Path, template: Path, **more: Any) -> None:
    """`template` is this folder's `report.html`, or extends it."""
    synthetic = SYNTHETIC_NOTE if runs.is_synthetic else ""
    keys = runs.everything["key"].unique()
    page = (
        _templates(template.parent)
        .get_template(template.name)
        .render(
            about=runs.about,
            appendices=runs.appendices,
            records=f"{len(keys):,}",
            warning=f"{synthetic} {setup.unpublished(runs)}".strip(),
            provenance=html(Table(pd.DataFrame(), setup.provenance(runs)).markdown()),
            **more,
        )
    )
    write_text(out / "report.html", page.lstrip())
    write_text(out / "drawn.txt", "".join(f"{key}\n" for key in keys))


def write_report(runs: Runs, out: Path, outputs: list[Output]) -> None:
    write(runs, out, _HERE / "report.html", items=[item(out, output) for output in outputs])
