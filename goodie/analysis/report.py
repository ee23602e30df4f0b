"""`report.html`: one page that needs no other file and no network."""

import base64
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from markupsafe import Markup

from goodie.analysis import claims, setup, verdicts
from goodie.analysis.outputs import Output
from goodie.analysis.runs import Runs
from goodie.analysis.table import SYNTHETIC_NOTE, Table
from goodie.files import write_text

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


def _html(markdown: str) -> Markup:
    return Markup(_MARKDOWN.render(markdown))


def _content(out: Path, output: Output) -> Markup:
    if output.kind == "tables":
        return _html((out / "tables" / f"{output.name}.md").read_text(encoding="utf-8"))
    image = base64.b64encode((out / "figures" / f"{output.name}.png").read_bytes()).decode()
    return Markup('<img alt="{}" src="data:image/png;base64,{}">').format(output.title, image)


def write_report(runs_csv: Path, out: Path, outputs: list[Output], title: str) -> None:
    runs = Runs.read(runs_csv)
    judged = claims.table(runs).parts[""].drop(columns="Rule for each case")
    overview = {"Numbers": verdicts.table(runs).parts["Counts"], "Claims": judged}
    items = [(output, _content(out, output), output.folded) for output in outputs]
    beyond = [item for item in items if item[0].notebook == "leaderboard"]
    sections = {"The paper": [i for i in items if i not in beyond], "Beyond the paper": beyond}
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template("report.html").render(
        title=title,
        records=len(runs.frame),
        warning=SYNTHETIC_NOTE if runs.is_synthetic else "",
        overview=_html(Table(pd.DataFrame(), overview).markdown()),
        sections={name: items for name, items in sections.items() if items},
        provenance=_html(Table(pd.DataFrame(), setup.provenance(runs)).markdown()),
    )
    write_text(out / "report.html", page)
    write_text(out / "drawn.txt", "".join(f"{key}\n" for key in runs.frame["key"]))
