"""Which figures and tables a study gets, and which report: the paper's, or any study's."""

from collections.abc import Iterable
from pathlib import Path

from goodie.analysis import outputs as general
from goodie.analysis.outputs import Output
from goodie.errors import UserError
from goodie.paper import outputs as paper
from goodie.records.schema import Record
from goodie.spec.listing import spell_listings
from goodie.study.study import Study

# A name may stand for one of each.
EVERY_OUTPUT = [*paper.OUTPUTS.values(), *general.OUTPUTS.values()]


def available(reproduces: bool) -> dict[str, Output]:
    """By name, in the report's order. A study may ask for any of them."""
    first, second = (paper, general) if reproduces else (general, paper)
    return first.OUTPUTS | {k: one for k, one in second.OUTPUTS.items() if k not in first.OUTPUTS}


def usual(records: Iterable[Record], has_tsne: bool, reproduces: bool) -> list[Output]:
    """What `all` stands for."""
    if not reproduces:
        found = general.topics(records) | ({"tsne"} if has_tsne else set())
        return general.usual(general.OUTPUTS, found)
    others = {name: one for name, one in general.OUTPUTS.items() if name not in paper.OUTPUTS}
    return [*paper.OUTPUTS.values(), *general.usual(others, paper.topics(records))]


def outputs(study: Study) -> list[Output]:
    file, trials = study.file, (*study.trials, *study.shown)
    kinds = {
        (t.condition, t.dataset.budget, t.listed): t for t in trials
    }.values()  # one seed of each
    records = (t.columns() | {"listed_as": spell_listings(t.listed)} for t in kinds)
    for_all = usual(records, bool(study.projected), file.paper)
    try:
        named = general.chosen(file.figures, file.tables, available(file.paper), for_all)
    except UserError as error:
        raise UserError(f"In the study {study.name}.yaml: {error}") from None
    return [one for one in named if file.paper or "verdict" not in one.tags]


def left_out(study: Study) -> list[str]:
    """A note, if it names verdicts. They hold only for the paper's settings."""
    judging = {one.name for one in paper.OUTPUTS.values() if "verdict" in one.tags}
    names = [name for name in study.file.tables if name.lower() in judging and not study.file.paper]
    return [f"The table {name} is left out. It needs `paper: true` in the study." for name in names]


def write_report(runs_csv: Path, out: Path, names: Iterable[str]) -> None:
    from goodie.analysis.runs import Runs
    from goodie.paper.grid import is_reproduction

    reproduces = is_reproduction(runs := Runs.read(runs_csv))
    if reproduces:
        from goodie.paper.report import write_report as write
    else:
        from goodie.analysis.report import write_report as write
    write(runs, out, [available(reproduces)[name] for name in names])


def draw_all(runs_csv: Path, out: Path, drawn: list[Output]) -> None:
    """The notebooks and the report, outside Snakemake."""
    from goodie.analysis.notebooks import execute_all

    execute_all(runs_csv, out, drawn)
    write_report(runs_csv, out, map(str, drawn))
