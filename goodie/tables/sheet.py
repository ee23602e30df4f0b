"""A user's table as columns of text, wherever it came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from goodie.errors import UserError, unknown

MOST_BYTES = 500 * 10**6
MOST_NODES = 5 * 10**6
MOST_ROWS = 20 * 10**6
MOST_COLUMNS = 20_000
MOST_CELLS = 200 * 10**6
NO_ROW = 0  # the row number of what no row of a file holds
_NAMES_SHOWN, _LETTERS_SHOWN = 6, 60


def folded(text: str) -> str:
    """The same for any letter case, and for either way of encoding an accent."""
    return unicodedata.normalize("NFC", text.strip()).casefold()


def whole(text: str) -> str:
    """7 for 7.0, which is what a whole number becomes in a column with gaps.

    And 100000 for 1e+05, which R writes where that is exact and shorter. A spreadsheet's rounded
    1.23457E+11 has a capital.
    """
    if text[-4:-2] == "e+" and re.fullmatch(r"[1-9](\.[0-9]+)?e\+(0[5-9]|1[0-4])", text):
        digits = f"{Decimal(text):f}"
        return digits if len(text) < len(digits) else text
    return re.sub(r"^(-?\d+)(?:\.0{1,2}|,0|\.0{4,})$", r"\1", text) if text[-1:] == "0" else text


def plain(text: str) -> str:
    """The same for all spellings of one class or category."""
    return whole(folded(text))


def listed(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


@dataclass(frozen=True, eq=False)
class Column:
    """Each distinct text is held, and later parsed, once."""

    source: str
    name: str  # "" for a row index
    texts: list[str]
    codes: np.ndarray  # for each row, an index into `texts`
    rows: np.ndarray  # for each row, its number in the file
    cells: pd.Series  # as they were given
    examples: np.ndarray  # for each text, the index of a cell that holds it
    place: int | None  # among the frame's columns; None for its index
    is_declared: bool = False  # to hold categories
    added: int = 0  # its last rows, which stand for unknown ends

    @property
    def words(self) -> list[str]:
        """node, id and 1, from NodeID_1."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name)
        return re.findall(r"[^\W\d_]+|\d+", folded(spaced))

    @property
    def has_empty_cell(self) -> bool:
        """Among those that the user gave."""
        given = self.codes[: len(self.codes) - self.added]
        return "" in self.texts and self.texts.index("") in given

    def error(self, index: int, problem: str) -> UserError:
        row = "" if self.rows[index] == NO_ROW else f", row {self.rows[index]}"
        if len(text := self.texts[self.codes[index]]) > _LETTERS_SHOWN:
            problem = problem.replace(text, f"{text[:_LETTERS_SHOWN]}…")
        return UserError(f"{self.source}{row}, column '{self.name}': {problem}")

    def error_at(self, text: str, problem: str) -> UserError:
        """At the first row that holds `text`."""
        return self.error(int(np.argmax(self.codes == self.texts.index(text))), problem)

    def mapped(self, values: Any) -> np.ndarray:
        """A value for each row, from one for each text."""
        return np.asarray(values)[self.codes]

    def given(self, codes: np.ndarray) -> Any:
        """For each of those texts, a cell that spells it so."""
        return self.cells.array.take(self.examples[codes])

    def respelled(self, texts: list[str]) -> "Column":
        """With a new text in place of each, where those that are now equal become one."""
        if texts == self.texts and len(set(texts)) == len(texts):
            return self
        merged, distinct = pd.factorize(new := np.array(texts, dtype=object))
        examples, kept = np.empty(len(distinct), int), new == np.array(self.texts, dtype=object)
        examples[merged] = self.examples
        examples[merged[kept]] = self.examples[kept]
        codes = merged.astype(np.int32)[self.codes]
        return replace(self, texts=list(distinct), codes=codes, examples=examples)

    def emptied(self, words: Collection[str]) -> "Column":
        """With a gap for each of `words`, which are `plain`."""
        return self.respelled(["" if plain(text) in words else text for text in self.texts])


@dataclass(frozen=True)
class Sheet:
    source: str
    frame: pd.DataFrame
    columns: list[Column]
    separator: str = ""  # of a text file
    encoding: str | None = None  # likewise
    has_header: bool = True
    notes: tuple[str, ...] = ()
    is_undirected: bool = False  # its edges come from a graph that says so

    @staticmethod
    def of(source: str, frame: pd.DataFrame, rows: Any = None, **more: Any) -> "Sheet":
        """Without the `rows` of a file, the frame's index gives columns too."""
        check_size(source, *frame.shape)
        named: list[tuple[Any, Any, int | None]] = []
        if rows is None:
            levels = map(frame.index.get_level_values, range(frame.index.nlevels))
            named += [(level.name or "", level.to_series(), None) for level in levels]
            rows = np.arange(1, len(frame) + 1)
        named += [(name, cells, place) for place, (name, cells) in enumerate(frame.items())]
        # `set_index(drop=False)` leaves a column in both places.
        named = [one for one in named if one[2] is not None or one[0] not in frame.columns]
        columns = [_column(source, np.asarray(rows), *one) for one in named]
        return Sheet(source, frame, columns, **more)

    def find(self, name: str) -> Column | None:
        return next((c for c in self.columns if folded(c.name) == folded(name)), None)

    def column(self, name: object) -> Column:
        if found := self.find(str(name)):
            return found
        names = [column.name for column in self.columns if column.name]
        raise UserError(f"{self.source}: {unknown('column', name, names)}")

    def check_names(self, fewest: int = 2) -> None:
        names = Counter(folded(column.name) for column in self.columns if column.name)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise UserError(f"{self.source}: two columns are called '{repeated[0]}'. Rename one.")
        if len(self.columns) < fewest:
            raise UserError(f"{self.source} has fewer than two columns.")


def index_may_hold_ids(frame: pd.DataFrame) -> bool:
    """Whole numbers without a name only count the rows."""
    return any(frame.index.names) or frame.index.dtype.kind not in "iu"


def too_large(source: object, limit: str) -> UserError:
    return UserError(f"{source} is past the limit of {limit} for a table.")


def check_bytes(source: object, size: int) -> None:
    if size > MOST_BYTES:
        raise too_large(source, f"{MOST_BYTES // 10**6} MB, unpacked,")


def check_nodes(source: object, count: int) -> None:
    if count > MOST_NODES:
        raise UserError(f"{source} is past the limit of {MOST_NODES:,} nodes.")


def check_size(source: object, rows: int, columns: int) -> None:
    limits = {"rows": MOST_ROWS, "columns": MOST_COLUMNS, "cells": MOST_CELLS}
    for size, (unit, limit) in zip((rows, columns, rows * columns), limits.items(), strict=True):
        if size > limit:
            raise too_large(source, f"{limit:,} {unit}")


def text_of(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if pd.isna(value) is True else str(value).removesuffix(".0")


def _column(source: str, rows: np.ndarray, name: Any, cells: Any, place: int | None) -> Column:
    name = re.sub(r"^Unnamed: \d+$", "", str(name).strip())
    try:
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    except TypeError:  # lists, which count as text
        codes, distinct = pd.factorize(cells.map(str, na_action="ignore"), use_na_sentinel=False)
    texts, examples = list(map(text_of, distinct.tolist())), np.empty(len(distinct), int)
    examples[codes] = np.arange(len(codes))
    declared = isinstance(cells.dtype, pd.CategoricalDtype)
    return Column(
        source, name, texts, codes.astype(np.int32), rows, cells, examples, place, declared
    ).respelled(texts)
