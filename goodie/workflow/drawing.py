"""Which figures and tables a study gets, and which report: the paper's, or any study's."""

from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path

from goodie.analysis import outputs as general
from goodie.analysis.outputs import Output
from goodie.errors import UserError
from goodie.paper import outputs as paper
from goodie.paths import STUDIES
from goodie.records.about import About
from goodie.records.schema import Record
from goodie.spec.listing import spell_listings
from goodie.study.study import Study

# A name may stand for one of each. Any shipped study may be an appendix.
_FOR_APPENDICES = {name: one for name, one in general.OUTPUTS.items() if one.takes_appendix}
EVERY_OUTPUT = [*paper.OUTPUTS.values(), *general.OUTPUTS.values()] + [
    one.of(file.stem, is_renamed)
    for file, one, is_renamed in product(
        STUDIES.glob("*.yaml"), _FOR_APPENDICES.values(), (False, True)
    )
]


def available(reproduces: bool) -> dict[str, Output]:
    """By name, in the report's order. A study may ask for any of them."""
    first, second = (paper, general) if reproduces else (general, paper)
    return first.OUTPUTS | {k: one for k, one in second.OUTPUTS.items() if k not in first.OUTPUTS}


def _own(records: list[Record], has_tsne: bool, reproduces: bool) -> list[Output]:
    if not reproduces:
        found = general.topics(records) | ({"tsne"} if has_tsne else set())
        return general.usual(general.OUTPUTS, found)
    others = {name: one for name, one in general.OUTPUTS.items() if name not in paper.OUTPUTS}
    return [*paper.OUTPUTS.values(), *general.usual(others, paper.topics(records))]


def usual(
    records: list[Record], has_tsne: bool, reproduces: bool, appendices: Mapping[str, About]
) -> list[Output]:
    """What `all` stands for: the study's own, and what each appendix lists.

    An appendix's output has the appendix's name in front. A reproduction, which compares no
    datasets, masks or budgets itself, needs that only for a name that is taken.
    """
    found = _own(records, has_tsne, reproduces)
    for name, about in appendices.items():
        if not (topics := general.topics(records, name)):
            continue
        listed = {f"figures/{one}".lower() for one in about.figures}
        listed |= {f"tables/{one}".lower() for one in about.tables}
        taken, for_all = set(map(str, found)), general.usual(_FOR_APPENDICES, topics)
        found += [
            one.of(name, is_renamed=key in taken or not reproduces)
            for key, one in _FOR_APPENDICES.items()
            if key in listed or (f"{one.kind}/all" in listed and one in for_all)
        ]
    return found


def selectable(reproduces: bool, for_all: list[Output]) -> dict[str, Output]:
    """By name: what is available, and then the appendices' outputs."""
    apart = {str(one): one for one in for_all if one.appendix}
    return {name: one for name, one in available(reproduces).items() if name not in apart} | apart


def outputs(study: Study) -> list[Output]:
    file, trials = study.file, (*study.trials, *study.shown)
    kinds = {
        (t.condition, t.dataset.budget, t.listed): t for t in trials
    }.values()  # one seed of each
    records = [t.columns() | {"listed_as": spell_listings(t.listed)} for t in kinds]
    for_all = usual(records, bool(study.projected), file.paper, study.about.appendix)
    try:
        named = general.chosen(file.figures, file.tables, selectable(file.paper, for_all), for_all)
    except UserError as error:
        raise UserError(f"In the study {study.name}.yaml: {error}") from None
    return [one for one in named if file.paper or "verdict" not in one.tags]


def left_out(study: Study) -> list[str]:
    """A note, if it names verdicts. They hold only for the paper's settings."""
    judging = {one.name for one in paper.OUTPUTS.values() if "verdict" in one.tags}
    names = [name for name in study.file.tables if name.lower() in judging and not study.file.paper]
    return [f"The table {name} is left out. It needs `paper: true` in the study." for name in names]


def _at(address: str, reproduces: bool) -> Output:
    *part, kind, name = address.split("/")
    if not part:
        return available(reproduces)[address]
    declared = name.removeprefix(f"{part[0]}-")
    return general.OUTPUTS[f"{kind}/{declared}"].of(part[0], is_renamed=declared != name)


def write_report(runs_csv: Path, out: Path, addresses: Iterable[str]) -> None:
    from goodie.analysis.runs import Runs
    from goodie.paper.grid import is_reproduction

    reproduces = is_reproduction(runs := Runs.read(runs_csv))
    if reproduces:
        from goodie.paper.report import write_report as write
    else:
        from goodie.analysis.report import write_report as write
    write(runs, out, [_at(address, reproduces) for address in addresses])


def draw_all(runs_csv: Path, out: Path, drawn: list[Output]) -> None:
    """The notebooks and the report, outside Snakemake."""
    from goodie.analysis.notebooks import execute_all

    execute_all(runs_csv, out, drawn)
    write_report(runs_csv, out, (one.address for one in drawn))
