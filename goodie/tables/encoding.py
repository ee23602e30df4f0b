"""From a table's columns to variables, and from those to features with NaN for a gap."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from goodie.errors import UserError
from goodie.tables.codes import are_codes, are_dates, may_be_amounts
from goodie.tables.gaps import CLEAR, gap_words, placeholders, sentinel_notes
from goodie.tables.numbers import precision, readings, settle
from goodie.tables.sheet import MOST_CELLS, Column, folded, listed
from goodie.tables.spelling import spelling_notes, unified

# The 0/1 columns that one variable may get, and the cells that all of those past the least share.
LEAST_CATEGORIES, MOST_CATEGORIES, CATEGORY_CELLS = 50, 1000, 20 * 10**6
FEW_CATEGORIES = 12

NUMBERS = "Numbers"
FLAGS = "Flags, kept as 0 and 1"
CATEGORIES = "Categories, with a 0/1 column for each value"
ONE_NUMBER = "Numbers with one value, which tell nothing"
ONE_TEXT = "Left out, as they have one value"
UNVARIED = "Left out, as they don't vary among the labelled nodes"
FREE_TEXT = "Left out, as text or dates with many values"
EMPTY = "Left out, as they are empty"
NAMELESS = "Left out, as they have no name"


@dataclass(frozen=True, eq=False)
class Variable:
    column: Column
    kind: str
    values: np.ndarray  # for each text: its number, or its category's; NaN for a gap
    mark: str = ""  # the decimal mark, if they are numbers
    has_worded_gaps: bool = False  # such as NA
    is_code: bool = False  # it has no mean, and is read as text unless only its name says so
    is_date: bool = False  # its numbers, such as 20240131, have an order and no mean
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
        return self.kind in (NUMBERS, FLAGS, CATEGORIES)


@dataclass(frozen=True)
class Encoded:
    x: sp.csr_array
    owners: np.ndarray  # for each feature, the place of its variable among those encoded
    narrow: np.ndarray  # the features that say much alone: numbers, and a choice among a few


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
        is_code = bool(fitting) and are_codes(column)
        codes = _categories(column, labelled, placeholders(column)) if is_code else None
        if codes and not (codes.kind == FREE_TEXT and may_be_amounts(column)):
            found.append(replace(codes, is_code=True))
        elif fitting:
            mark = settle(column, fitting, marks, separator)
            kind, worded = _kind_of(fitting[mark]), bool(placeholders(column))
            is_date = kind == NUMBERS and are_dates(column)
            found.append(Variable(column, kind, fitting[mark], mark, worded, is_code, is_date))
        else:
            blanks = set() if column.has_empty_cell else gaps & placeholders(column)
            found.append(_categories(column, labelled, blanks))
    return found


def _kind_of(numbers: np.ndarray) -> str:
    distinct = set(numbers[~np.isnan(numbers)])
    if distinct in ({1}, {0, 1}):
        return FLAGS
    return NUMBERS if len(distinct) > 1 else ONE_NUMBER if distinct else EMPTY


def _categories(written: Column, labelled: np.ndarray, blanks: set[str]) -> Variable:
    column = unified(written := written.emptied(blanks))
    names = sorted(filter(None, column.texts), key=lambda text: (folded(text), text))
    number = {name: place for place, name in enumerate(names)}
    values = np.array([number.get(text, np.nan) for text in column.texts], dtype=float)
    given = pd.Series(column.mapped(values))
    if not column.name:
        kind = NAMELESS
    elif len(number) < 2:
        kind = ONE_TEXT if number else EMPTY
    elif len(number) > max(2, given.count() // 2) and not column.is_declared:
        kind = FREE_TEXT
    else:
        kind = CATEGORIES if given[labelled].nunique() > 1 else UNVARIED
    notes = spelling_notes(written, column, "categories") if kind != FREE_TEXT else []
    return Variable(column, kind, values, has_worded_gaps=bool(blanks), notes=tuple(notes))


def describe(found: list[Variable]) -> list[str]:
    """A sentence on what was done with each kind of column."""
    kinds: dict[str, list[str]] = defaultdict(list)
    notes: list[str] = []
    for one in found:
        is_unique_code = one.is_code and one.kind == FREE_TEXT
        kind = "Left out, as codes with many values" if is_unique_code else one.kind
        kinds[kind].append(name := one.column.name or "(no name)")
        if one.has_worded_gaps:
            way_out = (
                "" if one.mark or one.is_code else " in text (--missing= keeps it as a category)"
            )
            kinds[f"A placeholder such as NA or ? read as a gap{way_out}"].append(name)
        if one.is_feature and not one.mark and placeholders(one.column):
            kinds[
                "A placeholder such as NA or ? read as a category (--missing=NA makes it a gap)"
            ].append(name)
        if one.is_code and not is_unique_code and not one.mark:
            kinds["Codes, read as text and not as amounts"].append(name)
        if one.is_date:
            kinds["Dates written as numbers"].append(name)
        notes += one.notes
        if one.kind == NUMBERS:
            notes += sentinel_notes(one.column, one.by_row)
    return [f"{kind}: {listed(names)}." for kind, names in kinds.items()] + notes[:10]


def notes_on(columns: dict[str, list[Variable]]) -> list[str]:
    """A note for each sentence that has columns."""
    return [
        f"Note: {words}: {listed([one.column.name for one in some])}."
        for words, some in columns.items()
        if some
    ]


def encode(found: list[Variable], nodes: int) -> Encoded:
    many = sum(v.kind == CATEGORIES and len(v.values) > LEAST_CATEGORIES for v in found)
    most = np.clip(CATEGORY_CELLS // max(1, nodes * many), LEAST_CATEGORIES, MOST_CATEGORIES)
    blocks, owners = [sp.csc_array((nodes, 0), dtype=np.float32)], []
    for place, one in enumerate(found):
        if one.is_feature:
            blocks.append(_one_hot(one, int(most)) if one.kind == CATEGORIES else _scaled(one))
            owners += [place] * blocks[-1].shape[1]
            if len(owners) * nodes > MOST_CELLS:
                raise UserError(f"{one.column.source} is past the limit of {MOST_CELLS:,} values.")
    places = np.array(owners, dtype=int)
    are_numbers = np.array([found[place].kind == NUMBERS for place in owners], dtype=bool)
    narrow = np.bincount(places)[places] <= FEW_CATEGORIES
    narrow = narrow if narrow.sum() <= LEAST_CATEGORIES else are_numbers
    return Encoded(sp.csr_array(sp.hstack(blocks, format="csc")), places, np.flatnonzero(narrow))


def _scaled(one: Variable) -> sp.csc_array:
    """Numbers get mean 0 and deviation 1."""
    numbers = one.values[:, None]
    if one.kind == NUMBERS:
        numbers = numbers / np.nanmax(np.abs(numbers))  # so that squares can't overflow
        numbers = StandardScaler().fit(one.column.mapped(numbers)).transform(numbers)
    return sp.csc_array(one.column.mapped(numbers.astype(np.float32)))


def _one_hot(one: Variable, most: int) -> sp.csc_array:
    """The rarest values past the `most` share a column. A gap is NaN in them all."""
    values = one.by_row[:, None]
    is_gap = np.isnan(values)
    encoder = OneHotEncoder(max_categories=most + 1, handle_unknown="ignore", dtype=np.float32)
    ones = sp.csc_array(encoder.fit(values[~is_gap][:, None]).transform(values))
    gaps = sp.csc_array(np.where(is_gap, np.float32(np.nan), np.float32(0)))
    return ones + sp.hstack([gaps] * ones.shape[1], format="csc")
