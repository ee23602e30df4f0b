"""`goodie render`"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from goodie.analysis.catalog import OUTPUTS, by_notebook
from goodie.cli import options
from goodie.errors import UserError


@click.command()
@click.argument("runs", type=options.FILE)
@click.option("--out", type=options.FOLDER, required=True, help="The folder to draw into.")
def render(runs: Path, out: Path) -> None:
    """Draw every figure and table, and the report, from RUNS (a runs.csv). Needs no dataset."""
    from goodie.analysis.notebooks import execute
    from goodie.analysis.report import write_report
    from goodie.analysis.runs import Runs

    if Runs.read(runs).frame.empty:
        raise UserError(f"{runs} has no records.")
    runs, out = runs.resolve(), out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(3) as pool:  # each waits for a kernel of its own
        list(pool.map(lambda name: execute(name, runs, out, OUTPUTS), by_notebook(OUTPUTS)))
    write_report(runs, out, OUTPUTS, runs.parent.name)
    click.echo(f"Report: {out / 'report.html'}, beside figures/, tables/ and notebooks/")
