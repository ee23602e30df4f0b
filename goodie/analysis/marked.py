"""Methods as rows under grouped columns, with marks for the best two and for the tests."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from goodie.analysis.headings import GROUPED
from goodie.analysis.paired import Compared, against_reference, corrected_test, count_tests
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import moments, seed_count, summary, summary_note
from goodie.analysis.table import Cells, Table, best_cells
from goodie.analysis.titles import NOT_MEASURED
from goodie.spec.settings import counted

_ACROSS = 8  # columns that stay legible in a page's width
_LINES = 48  # and rows in its height


class Column(NamedTuple):
    place: dict[str, Any]  # for the CSV
    headings: tuple[str, ...]  # its dataset, and then each condition, which may be ""
    scores: pd.DataFrame  # by seed and method


def _headings(columns: Sequence[Column]) -> tuple[list[str], list[str]]:
    """Each column's heading, and for the caption the conditions that all of them share."""
    datasets, *conditions = zip(*(column.headings for column in columns), strict=True)
    varied = [level for level in conditions if len(set(level) - {""}) > 1]
    shared = [max(level) for level in conditions if len(set(level) - {""}) == 1]
    paths = zip(datasets, *varied, strict=True)
    return [GROUPED.join(name or "any" for name in path) for path in paths], shared


def _even(items: list[Any], most: int) -> Iterator[list[Any]]:
    size = math.ceil(len(items) / math.ceil(len(items) / most))
    return (items[start : start + size] for start in range(0, len(items), size))


def _blocks(columns: Sequence[Column]) -> list[list[int]]:
    """The columns' numbers, in runs that fit a page's width. A dataset stays whole if it can."""
    datasets = groupby(range(len(columns)), lambda number: columns[number].headings[0])
    groups = [piece for _, numbers in datasets for piece in _even(list(numbers), _ACROSS)]
    together = _ACROSS // max(map(len, groups))
    return [[number for group in some for number in group] for some in _even(groups, together)]


def fits_a_page(columns: Sequence[Column], methods: int) -> bool:
    heading_rows = _headings(columns)[0][0].count(GROUPED) + 1
    return len(_blocks(columns)) * (methods + heading_rows) <= _LINES


def _arrow(one: Compared | None) -> str:
    """It points the way that the score differs, also where lower is better."""
    if not (one and one.is_significant):
        return ""
    return " ↑" if one.difference.mean > 0 else " ↓"


def _first_and_second(means: pd.DataFrame, digits: int) -> tuple[Cells, Cells]:
    """As printed. Where two share the first place, no one is second."""
    shown = means.round(digits)
    is_best = shown.eq(shown.max())
    rest = shown.mask(is_best | (is_best.sum() > 1))
    return best_cells(shown, digits, 1), best_cells(rest, digits, 1)


def _tidy(column: Column, compared: Mapping[str, Compared]) -> Iterator[dict[str, Any]]:
    for method, scores in column.scores.items():
        row = column.place | {"method": method} | moments(scores.dropna())
        if one := compared.get(str(method)):
            row |= {"difference": one.difference.mean, "margin": one.difference.margin}
            row |= {"holm_p": one.holm_p, "outcome": one.outcome}
        yield row


def _notes(runs: Runs, seeds: pd.Series, tests: int, unranked: list[str]) -> list[str]:
    notes = [f"{summary_note(seeds)}. The best of a column is in bold, and the second underlined."]
    if tests:
        up, down = ("better", "worse")[:: runs.sign]
        test = corrected_test(f"the whole table ({counted(tests, 'test')})")
        notes.append(f"↑ is {up} and ↓ {down} than {runs.title(runs.reference)} by {test}.")
    if seeds.nunique() > 1:
        notes.append(
            "n counts a cell's seeds where it has fewer. A test takes those that both have."
        )
    return notes + runs.unranked_notes(unranked)


def table(runs: Runs, methods: list[str], columns: Sequence[Column]) -> Table:
    """A method without a column in some `scores` is not measured there."""
    if not columns:
        return Table(pd.DataFrame(columns=["method"]), {}, [f"{NOT_MEASURED.capitalize()}."])
    ranked = [method for method in methods if not runs.unranked(method)]
    unranked = [method for method in methods if runs.unranked(method)]
    compared = against_reference(runs, {n: column.scores for n, column in enumerate(columns)})
    data = pd.DataFrame(row for n, one in enumerate(columns) for row in _tidy(one, compared[n]))
    (headings, shared), most = _headings(columns), data["seeds"].max()

    def cell(number: int, method: str) -> str:
        scores = columns[number].scores.get(method, pd.Series()).dropna()
        return summary(scores, runs.digits, most, _arrow(compared[number].get(method)))

    parts, bold, underlined, blocks = {}, {}, {}, _blocks(columns)
    caption = f"{', '.join([runs.label(), *shared])}; {seed_count([most])}"
    for count, block in enumerate(blocks, 1):
        heading = caption if count == 1 else f"Continued, {count} of {len(blocks)}"
        rows = [
            [runs.title(m) + (" (unranked)" if m in unranked else ""), *(cell(n, m) for n in block)]
            for m in (*ranked, *unranked)
        ]
        parts[heading] = pd.DataFrame(rows, columns=["Method", *(headings[n] for n in block)])
        means = pd.DataFrame({n: columns[n].scores.mean() for n in block}).reindex(ranked)
        bold[heading], underlined[heading] = _first_and_second(runs.sign * means, runs.digits)
    return Table(
        data,
        parts,
        _notes(runs, data["seeds"], count_tests(compared), unranked),
        bold,
        underlined=underlined,
        is_one_float=True,
        ruled=len(ranked) if unranked else None,
    )
