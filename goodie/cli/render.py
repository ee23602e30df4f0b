"""`goodie render`"""

from pathlib import Path

import click

from goodie.cli import options
from goodie.errors import UserError, choose


@click.command()
@click.argument("runs", type=options.FILE)
@click.option("--out", type=options.FOLDER, required=True, help="The folder to draw into.")
@click.option("--only", help="Draw only these figures or tables, such as fusion,attention.")
def render(runs: Path, out: Path, only: str | None) -> None:
    """Draw figures and tables from stored records.

    RUNS is a runs.csv. No dataset is needed, and nothing is trained.
    """
    from goodie.analysis.notebooks import execute_all
    from goodie.analysis.outputs import files_of, reported
    from goodie.analysis.runs import Runs
    from goodie.paper.grid import is_reproduction
    from goodie.records.runs import read_projections, read_runs
    from goodie.workflow import drawing

    if (records := Runs.read(runs)).everything.empty:
        raise UserError(f"{runs} has no records.")
    runs, out, reproduces = runs.resolve(), out.resolve(), is_reproduction(records)
    has_tsne = bool(read_projections(runs))
    drawn = drawing.usual(read_runs(runs), has_tsne, reproduces, records.appendices)
    if only is not None:
        known = drawing.selectable(reproduces, drawn).values()
        names = [choose("figure or table", n, [o.name for o in known]) for n in only.split(",")]
        execute_all(runs, out, drawn := [one for one in known if one.name in names])
        click.echo("\n".join(str(out / file) for one in drawn for file in one.files))
        return
    shown = reported(out)
    for name in files_of(o for o in drawing.EVERY_OUTPUT if str(o) in shown) - files_of(drawn):
        (out / name).unlink(missing_ok=True)  # they show other records
    drawing.draw_all(runs, out, drawn)
    click.echo(f"Report: {out / 'report.html'}, beside figures/, tables/ and notebooks/")
