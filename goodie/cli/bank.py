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
    """Add the records in SOURCE to a study's runs.csv, without training or drawing.

    SOURCE is another runs.csv, or the output folder of a run, which may still be going.
    """
    from goodie.records.runs import read_runs
    from goodie.study import steps
    from goodie.study.plan import Plan
    from goodie.study.request import Request

    plan = Plan(Request.of({"study": study, "out": out, "data": data, "reuse": source.resolve()}))
    runs, lock = plan.folder.runs, plan.folder.lock()
    before = len(read_runs(runs)) if runs.exists() else 0
    steps.adopt(plan)
    steps.aggregate(plan)
    lock.release()
    click.echo(f"{runs} had {before:,} records, and has {len(plan.results):,}.")
