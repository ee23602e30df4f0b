"""`goodie.impute`: a node table with its gaps filled."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from goodie.api.frames import inputs_of, several, tables_of
from goodie.api.inputs import as_seed
from goodie.api.summary import joined
from goodie.errors import enough_memory
from goodie.fitting.columns import Guess, fill_each
from goodie.fitting.folds import HeldOut
from goodie.fitting.scores import Score
from goodie.fitting.shift import Shift
from goodie.fitting.wide import fill_together
from goodie.methods.quilt.views import Views
from goodie.spec.metrics import METRICS
from goodie.tables.filling import (
    as_written,
    columns_to_fill,
    distinct,
    filled_cells,
    is_only_numbers,
)
from goodie.tables.graph import NamedGraph, Tables, read_graph
from goodie.tables.labels import FEWEST_LABELS
from goodie.tables.sheet import listed
from goodie.tables.variables import Kind, Variable

MOST_MODELS, MOST_MODELLED_CELLS = 30, 10**6  # columns, and columns × nodes, with a model each
MOST_DOUBT = 1.25 / 0.75  # the ratio of the ends of an error's interval
LONG_TAIL = 10  # the errors' excess kurtosis
MOST_NOTES = 10


@dataclass(frozen=True)
class Filling:
    variable: Variable
    values: np.ndarray  # for each row
    error: float = np.nan  # held out: the root mean square for numbers, else the share wrong
    plain_error: float = np.nan  # that of the mean, or of the commonest value
    is_plain: bool = True  # it is filled with that
    doubt: str = ""  # why the errors can't be told

    @property
    def gaps(self) -> int:
        return int(np.isnan(self.variable.by_row).sum())

    @property
    def cells(self) -> tuple[str, ...]:
        """Its row in the printed table."""
        is_number = self.variable.is_amount

        def spell(error: float) -> str:
            if np.isnan(error):
                return "can't tell" if self.doubt else "not measured"
            unit = " days" if self.variable.kind is Kind.DATES else ""
            return METRICS["rmse"].spell(error) + unit if is_number else f"{error:.1%} wrong"

        baseline = ("mean" if is_number else "commonest value") + (
            " (used)" if self.is_plain else ""
        )
        baseline = "" if np.isnan(self.error) and not self.is_plain else baseline
        errors = map(spell, (self.error, self.plain_error))
        return self.variable.column.name, f"{self.gaps:,}", *errors, baseline


@dataclass(frozen=True)
class Imputation:
    own: NamedGraph
    fillings: list[Filling]

    def table(self, typed: bool) -> pd.DataFrame:
        """With `typed`, the numbers of a text file become numbers."""
        table = self.own.sheet.frame.copy()
        filled = {one.variable: as_written(one.variable, one.values) for one in self.fillings}
        for one in self.own.variables:
            if typed and self.own.sheet.separator and is_only_numbers(one):
                numbers = np.where(np.isnan(one.by_row), filled.get(one, np.nan), one.by_row)
                is_whole = (numbers == numbers.round()).all() and abs(numbers).max() < 2**53
                table.isetitem(one.column.place, numbers.astype(int if is_whole else float))
            elif one in filled:
                table.isetitem(one.column.place, filled_cells(one, filled[one]).array)
        return table


def impute(
    nodes: Any = None,
    edges: Any = None,
    *,
    column: Any = (),
    graph: str | Path | None = None,
    id: str | None = None,
    ends: Any = (),
    weight: str | None = None,
    undirected: bool = False,
    edge_format: str = "table",
    unknown_ends: str = "error",
    ignore: Any = (),
    categorical: Any = (),
    missing: Any = (),
    encoding: str | None = None,
    edges_encoding: str | None = None,
    seed: int = 0,
    device: Any = "auto",
    on_note: Callable[[str], None] = lambda line: None,
    on_start: Callable[[str], None] = lambda stage: None,
) -> pd.DataFrame:
    """A copy of `nodes` in which missing values are predicted.

    The frame's `attrs["errors"]` has the `error` to expect in each column's gaps, and the
    `baseline`'s. They are NaN where the given cells can't tell.

    Parameters
    ----------
    column
        One or more columns to fill. The default is all.
    nodes, edges, graph, id, ends, weight, undirected, edge_format, unknown_ends
        The graph, as for `goodie.predict`.
    ignore, categorical, missing, encoding, edges_encoding
        How to read it, likewise.
    seed, device, on_note, on_start
        As for `goodie.predict`.

    Example
    -------
    >>> import goodie
    >>> filled = goodie.impute("examples/members.csv", "examples/friendships.csv", column="income")
    >>> int(filled["income"].isna().sum())
    0
    """
    done = fill_table(tables_of(locals()), column, seed, device, on_note, on_start)
    table = done.table(typed=True)
    table = table if isinstance(nodes, pd.DataFrame) else table.infer_objects()
    table.attrs["errors"] = {
        one.variable.column.name: {"error": one.error, "baseline": one.plain_error}
        for one in done.fillings
    }
    return table


@enough_memory()
def fill_table(
    tables: Tables,
    column: Any,
    seed: int,
    device: Any,
    on_note: Callable[[str], None],
    on_start: Callable[[str], None],
) -> Imputation:
    seed, own = as_seed(seed), read_graph(tables)
    on_note("\n".join(own.notes))
    targets, notes = columns_to_fill(own, several(column))
    for note in notes:
        on_note(note)

    views = Views(*inputs_of(own, device), seed)
    modelled = [
        one
        for one in targets
        if distinct(one) > 1 and np.isfinite(one.by_row).sum() >= FEWEST_LABELS
    ]
    if len(modelled) > max(1, min(MOST_MODELS, MOST_MODELLED_CELLS // views.graph.nodes)):
        on_note(
            f"Note: {len(modelled):,} columns are too many for a model each. They share a linear "
            "one, of the neighbours' means and the other columns, without text or direction. "
            "--column gives a few their own."
        )
        on_start("all columns")
        guesses = fill_together(views, own, modelled)
    else:
        guesses = fill_each(views, own, modelled, on_start)
    judged = {guess.variable: _judged(guess) for guess in guesses if len(guess.held.rows)}
    fillings = [
        judged.get(one) or Filling(one, np.full(views.graph.nodes, _baseline(one)))
        for one in targets
    ]
    return Imputation(own, sorted(fillings, key=lambda one: one.variable.column.place or 0))


def _baseline(one: Variable) -> float:
    """The mean, or the commonest value."""
    given = one.by_row
    return float(np.nanmean(given) if one.is_amount else pd.Series(given).mode()[0])


def _judged(guess: Guess) -> Filling:
    """The model's values if they beat the plain one on held-out cells, as they would be written."""
    one, rows, usual = guess.variable, guess.held.rows, _baseline(guess.variable)
    is_number, shift = one.is_amount, guess.shift
    metric = METRICS["rmse" if is_number else "accuracy"]
    given = one.by_row if is_number else np.nan_to_num(one.by_row, nan=-1).astype(int)
    ours, theirs = (
        Score(metric, HeldOut(rows, as_written(one, said)), given, shift)
        for said in (guess.held.answers, np.full(len(rows), usual))
    )
    if doubt := _doubt(ours):  # the weights are then mostly chance, so they choose nothing
        ours, theirs = (replace(score, shift=Shift.none(shift.known)) for score in (ours, theirs))
    error, plain = (score.value if is_number else 1 - score.value for score in (ours, theirs))
    is_plain = error >= plain and not guess.is_dummy
    values = np.full(len(given), usual) if is_plain else guess.values
    errors = (np.nan, np.nan) if doubt else (plain if is_plain else error, plain)
    return Filling(one, values, *errors, is_plain, doubt)


def _doubt(score: Score) -> str:
    """Why the held-out cells can't tell the error in the gaps, if they can't."""
    unlike = "too few given rows are like those with missing values, which have "
    if score.is_too_far:
        return unlike + joined(score.shift.reasons)
    if not score.of_numbers or not score.value:
        return ""
    has_tail = pd.Series((score.held.answers - score.truth) / score.value).kurt() > LONG_TAIL
    if not (has_tail or score.shift.differences):
        return ""
    low, high = score.interval
    if high <= MOST_DOUBT * low:
        return ""
    if has_tail:
        return "a few large misses make up most of it"
    return unlike + joined(score.shift.differences)


def error_lines(fillings: list[Filling]) -> list[str]:
    rows = [("Column", "Filled", "Error", "Baseline", ""), *(one.cells for one in fillings)]
    w = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        f"  {name:<{w[0]}}   {gaps:>{w[1]}}   {error:>{w[2]}}   {plain:>{w[3]}}  {used}".rstrip()
        for name, gaps, error, plain, used in rows
    ]
    names = defaultdict(list)
    for one in fillings:
        names[one.doubt].append(one.variable.column.name)
    notes = [
        f"Note: the error can't be told for {listed(some)}, as {doubt}."
        for doubt, some in names.items()
        if doubt
    ]
    title = "Expected error of the filled values (for numbers, the root mean square):"
    return ["", title, *lines, *notes[:MOST_NOTES]] if fillings else []
