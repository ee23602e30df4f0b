"""What each column of a table holds: numbers, flags, categories, dates or text."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from goodie.errors import UserError
from goodie.tables.codes import are_codes, may_be_amounts
from goodie.tables.dates import DAY, NEVER, are_dates, digit_dates, seconds, strays
from goodie.tables.gaps import CLEAR, gap_words, placeholders, sentinel_notes
from goodie.tables.numbers import precision, readings, settle
from goodie.tables.sheet import Column, folded, listed
from goodie.tables.spelling import spelling_notes, unified

T = TypeVar("T")


class Kind(Enum):
    NUMBERS = "numbers"
    FLAGS = "flags"
    CATEGORIES = "categories"
    DATES = "dates"
    TEXT = "text"
    # These tell nothing:
    ONE_NUMBER = "one number"
    ONE_VALUE = "one value"
    UNVARIED = "one value among the labelled nodes"
    EMPTY = "empty"
    NAMELESS = "no name"


_USED = {
    Kind.NUMBERS: "Numbers",
    Kind.FLAGS: "Flags, kept as 0 and 1",
    Kind.CATEGORIES: "Categories, with a 0/1 column for each value",
    Kind.DATES: "Dates",
    Kind.TEXT: "Text, read by its words and their parts",
}
_LEFT_OUT = {
    Kind.ONE_NUMBER: "Numbers with one value, which tell nothing",
    Kind.ONE_VALUE: "Left out, as they have one value",
    Kind.UNVARIED: "Left out, as they don't vary among the labelled nodes",
    Kind.EMPTY: "Left out, as they are empty",
    Kind.NAMELESS: "Left out, as they have no name",
}


@dataclass(frozen=True, eq=False)
class Variable:
    column: Column
    kind: Kind
    # For each text: its number, its days since 1970, or its place among the texts; NaN for a gap.
    values: np.ndarray
    mark: str = ""  # the decimal mark, if they are numbers
    has_worded_gaps: bool = False  # such as NA
    is_code: bool = False  # it has no mean, and is read as text unless only its name says so
    notes: tuple[str, ...] = ()

    @property
    def by_row(self) -> np.ndarray:
        return self.column.mapped(self.values)

    @cached_property
    def places(self) -> int:
        """The decimals of its numbers."""
        return precision(self.values)

    @property
    def is_feature(self) -> bool:
        return self.kind in _USED

    @property
    def is_amount(self) -> bool:
        """Whether its values have an order and a mean."""
        return self.kind in (Kind.NUMBERS, Kind.DATES)


def variables(
    columns: list[Column], separator: str, labelled: np.ndarray, guesses: bool, gaps: set[str]
) -> list[Variable]:
    """If it `guesses`, a placeholder in text is a gap where the numbers or `gaps` spell one so."""
    ways = [
        readings(column) if column.name and not column.is_declared else {} for column in columns
    ]
    marks = {mark for fitting in ways if len(fitting) == 1 for mark in fitting}
    if guesses:
        numeric = (column for column, fitting in zip(columns, ways, strict=True) if fitting)
        gaps = (gaps | placeholders(*numeric)) or gap_words(*columns) & CLEAR
    found = []
    for column, fitting in zip(columns, ways, strict=True):
        if fitting:
            found.append(_digits(column, labelled, fitting, marks, separator))
        else:
            found.append(_words(column, labelled, gaps))
    return found


def _digits(
    column: Column,
    labelled: np.ndarray,
    fitting: dict[str, np.ndarray],
    marks: set[str],
    separator: str,
) -> Variable:
    """Dates, codes, flags or numbers."""
    is_code = are_codes(column)
    # 010203 is likelier a code than a date, but 01022024 is not.
    may_be_dates = not is_code or (max(map(len, column.texts)) == 8 and not may_be_amounts(column))
    times = _read(digit_dates, column) if may_be_dates else None
    odd = [] if times is None else strays(column, times)
    if times is not None and not odd:
        return _dates(column, times)
    if is_code:
        codes = _categories(column, labelled, placeholders(column))
        if not (codes.kind is Kind.TEXT and may_be_amounts(column)):
            return replace(codes, is_code=True)
    mark = settle(column, fitting, marks, separator)
    numbers, worded = fitting[mark], bool(placeholders(column))
    is_code |= bool(odd)  # 99999999 may mean "never", and then the dates have no mean
    notes = _no_date(column, odd)
    return Variable(column, _kind_of(numbers), numbers, mark, worded, is_code, notes)


def _words(column: Column, labelled: np.ndarray, gaps: set[str]) -> Variable:
    """Dates, categories or text."""
    notes: tuple[str, ...] = ()
    if column.name and not column.is_declared and are_dates(column):
        times = _read(seconds, column)
        if not (odd := strays(column, np.where(times < NEVER, times, np.nan))):
            return _dates(column, times)
        notes = _no_date(column, odd)
    blanks = set() if column.has_empty_cell else gaps & placeholders(column)
    one = _categories(column, labelled, blanks)
    return replace(one, notes=(*notes, *one.notes))


def _read(reader: Callable[[Column], T], column: Column) -> T:
    try:
        return reader(column)
    except UserError as error:
        raise UserError(f"{error} Or use --ignore or --categorical.") from None


def _no_date(column: Column, odd: list[str]) -> tuple[str, ...]:
    problem = "is no date, so the column is not read as dates. Correct it, or use --missing."
    return tuple(f"Note: {column.error_at(text, f'{text!r} {problem}')}" for text in odd[:1])


def _dates(column: Column, times: np.ndarray) -> Variable:
    kind = Kind.DATES if np.nanmin(times) < np.nanmax(times) else Kind.ONE_VALUE
    return Variable(column, kind, times / DAY, has_worded_gaps=bool(placeholders(column)))


def _kind_of(numbers: np.ndarray) -> Kind:
    distinct = set(numbers[~np.isnan(numbers)])
    if distinct in ({1}, {0, 1}):
        return Kind.FLAGS
    return Kind.NUMBERS if len(distinct) > 1 else Kind.ONE_NUMBER if distinct else Kind.EMPTY


def _categories(written: Column, labelled: np.ndarray, blanks: set[str]) -> Variable:
    column = unified(written := written.emptied(blanks))
    names = sorted(filter(None, column.texts), key=lambda text: (folded(text), text))
    number = {name: place for place, name in enumerate(names)}
    values = np.array([number.get(text, np.nan) for text in column.texts], dtype=float)
    given = pd.Series(column.mapped(values))
    if not column.name:
        kind = Kind.NAMELESS
    elif len(number) < 2:
        kind = Kind.ONE_VALUE if number else Kind.EMPTY
    elif len(number) > max(2, given.count() // 2) and not column.is_declared:
        kind = Kind.TEXT
    else:
        kind = Kind.CATEGORIES if given[labelled].nunique() > 1 else Kind.UNVARIED
    notes = spelling_notes(written, column, "categories") if kind is not Kind.TEXT else []
    return Variable(column, kind, values, has_worded_gaps=bool(blanks), notes=tuple(notes))


def describe(found: list[Variable]) -> list[str]:
    """A sentence on what was done with each kind of column."""
    kinds: dict[str, list[str]] = defaultdict(list)
    notes: list[str] = []
    for one in found:
        name = one.column.name or "(no name)"
        kinds[(_USED | _LEFT_OUT)[one.kind]].append(name + _span(one))
        is_worded = one.kind in (Kind.CATEGORIES, Kind.TEXT)
        if one.has_worded_gaps:
            is_doubtful = not (one.mark or one.is_code or one.kind is Kind.DATES)
            way_out = " in text (--missing= keeps it as a category)" if is_doubtful else ""
            kinds[f"A placeholder such as NA or ? read as missing{way_out}"].append(name)
        if is_worded and placeholders(one.column):
            kinds[
                "A placeholder such as NA or ? read as a category (--missing=NA makes it missing)"
            ].append(name)
        if one.is_code and not one.mark:
            kinds["Codes, read as text and not as amounts"].append(name)
        notes += one.notes
        if one.kind is Kind.NUMBERS:
            notes += sentinel_notes(one.column, one.by_row)
    return [f"{kind}: {listed(names)}." for kind, names in kinds.items()] + notes[:10]


def _span(one: Variable) -> str:
    """Of dates, by which a user sees whether they were read as meant."""
    if one.kind is not Kind.DATES:
        return ""
    first, last = np.floor([np.nanmin(one.values), np.nanmax(one.values)]).astype("M8[D]")
    return f" ({first} to {last})"


def notes_on(columns: dict[str, list[Variable]]) -> list[str]:
    """A note for each sentence that has columns."""
    return [
        f"Note: {words}: {listed([one.column.name for one in some])}."
        for words, some in columns.items()
        if some
    ]
