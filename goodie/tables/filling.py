"""Puts values into a column's gaps, in its own type and spelling."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd

from goodie.errors import UserError
from goodie.tables.graph import NamedGraph
from goodie.tables.numbers import spelled
from goodie.tables.sheet import plain
from goodie.tables.variables import Kind, Variable, notes_on

_EXAMPLES = 1000
_TICKS = {"1", "x", "y", "yes", "true", "✓", "✔"}


def columns_to_fill(own: NamedGraph, names: tuple[str, ...]) -> tuple[list[Variable], list[str]]:
    """The columns to fill, and what to say of them."""
    by_place = {one.column.place: one for one in own.variables}
    by_place.pop(None, None)  # an index is not filled
    asked = [own.sheet.column(name) for name in names]
    if wrong := [column.name for column in asked if column.place not in by_place]:
        raise UserError(f"--column {wrong[0]}: the id and ignored columns are not filled.")
    chosen = {by_place[column.place] for column in asked} or set(by_place.values())
    gappy = [v for v in own.variables if v in chosen and v.column.name and np.isnan(v.values).any()]
    if not gappy:
        return [], [
            "Note: no value is missing. If a placeholder stands for one, name it with --missing."
        ]
    ticks = [one for one in gappy if not names and _has_only_ticks(one)]
    left = [v for v in gappy if v.kind in (Kind.TEXT, Kind.EMPTY) and not v.is_code]
    codes = [v for v in gappy if v.is_code and (v.kind is Kind.TEXT or not names)]
    notes = {
        "free text and empty columns are not filled": left,
        "codes are not filled": codes,
        "where there are only ticks, empty may mean no. --column fills them all the same": ticks,
    }
    return [one for one in gappy if one not in left + codes + ticks], notes_on(notes)


def _has_only_ticks(one: Variable) -> bool:
    given = {plain(t) for t, v in zip(one.column.texts, one.values, strict=True) if not np.isnan(v)}
    return (distinct(one) == 1 or len(given) == 1) and bool(given & _TICKS)


def distinct(one: Variable) -> int:
    return len(np.unique(one.values[~np.isnan(one.values)]))


def as_written(one: Variable, values: np.ndarray) -> np.ndarray:
    """A number is rounded. A date becomes the nearest given one, whose spelling it then takes."""
    if one.kind is not Kind.DATES:
        return values.round(one.places) if one.kind is Kind.NUMBERS else values
    given = np.unique(one.values[~np.isnan(one.values)])
    return given[np.searchsorted((given[1:] + given[:-1]) / 2, values)]


def filled_cells(one: Variable, values: np.ndarray) -> pd.Series:
    """`values` has one for each row. The given cells stay as they are."""
    column, gaps = one.column, np.flatnonzero(np.isnan(one.by_row))
    cells, given = column.cells.copy(), np.flatnonzero(~np.isnan(one.values))
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    if one.kind is not Kind.NUMBERS:
        codes = pd.Series(given).groupby(one.values[given]).first()
        cells.iloc[gaps] = cells.array.take(column.examples[codes[values[gaps]]])
        return cells
    examples, places = column.given(given[:_EXAMPLES]), one.places
    if all(isinstance(example, str) for example in examples):
        new: list = spelled(values[gaps], places, [text.strip() for text in examples], one.mark)
    else:
        kind = Decimal if isinstance(examples[0], Decimal) else float if places else int
        new = [kind(f"{number:z.{places}f}") for number in values[gaps]]
    cells.iloc[gaps] = pd.array(new, dtype=cells.dtype)
    return cells


def is_only_numbers(one: Variable) -> bool:
    """Whether its text can become numbers with no loss, of a unit or of a code's digits."""
    return bool(one.mark) and not any(
        re.search(r"^[0+]\d|^\d{16}|[%€$£¥]", t) for t in one.column.texts
    )
