"""`goodie bank`"""

from pathlib import Path

import click

from goodie.cli import options


@click.command()
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option("--study", default="measured", show_default=True, help="A name or FILE.yaml.")
@options.out
@options.data
def bank(source: Path, study: str, out: Path, data: Path | None) -> None:
    """Merge records from elsewhere into a study's runs.csv.

    SOURCE is a runs.csv, or the output folder of a run that may still be going. Nothing is
    trained or drawn.
    """
    from goodie.study import steps
    from goodie.study.plan import Plan
    from goodie.study.request import Request

    plan = Plan(Request.of({"study": study, "out": out, "data": data, "reuse": source.resolve()}))
    click.get_current_context().call_on_close(plan.folder.lock().release)
    for note in plan.notes:
        click.echo(note)
    steps.adopt(plan)
    steps.aggregate(plan)
    click.echo(f"{plan.folder.runs} now has {len(plan.results):,} records.")
