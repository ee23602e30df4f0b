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
    from goodie.analysis.outputs import OUTPUTS, chosen, files_of, reported, topics
    from goodie.analysis.runs import Runs
    from goodie.records.runs import read_projections, read_runs

    if (records := Runs.read(runs)).everything.empty:
        raise UserError(f"{runs} has no records.")
    runs, out = runs.resolve(), out.resolve()
    found = topics(read_runs(runs), records.is_paper) | (
        {"tsne"} if read_projections(runs) else set()
    )
    outputs = chosen(["all"], ["all"], found, records.is_paper)
    earlier = (OUTPUTS[name] for name in reported(out) if name in OUTPUTS)
    for name in files_of(earlier) - files_of(outputs):  # they show other records
        (out / name).unlink(missing_ok=True)
    draw_all(runs, out, outputs)
    click.echo(f"Report: {out / 'report.html'}, beside figures/, tables/ and notebooks/")
