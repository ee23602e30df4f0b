"""`goodie render`"""

from pathlib import Path

import click

from goodie.cli import options
from goodie.errors import UserError


@click.command()
@click.argument("runs", type=options.FILE)
@click.option("--out", type=options.FOLDER, required=True, help="The folder to draw into.")
def render(runs: Path, out: Path) -> None:
    """Draw every figure and table, and the report, from RUNS (a runs.csv). Needs no dataset."""
    from goodie.analysis.notebooks import draw_all
    from goodie.analysis.outputs import chosen
    from goodie.analysis.runs import Runs

    if (records := Runs.read(runs)).frame.empty:
        raise UserError(f"{runs} has no records.")
    runs, out = runs.resolve(), out.resolve()
    draw_all(runs, out, chosen(["all"], ["all"], records.masks), runs.parent.name)
    click.echo(f"Report: {out / 'report.html'}, beside figures/, tables/ and notebooks/")
