"""A user's table as columns of text, from CSV, TSV or Parquet as people save them."""

import csv
import gzip
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from goodie.errors import UserError, unknown

MOST_BYTES = 500 * 10**6
MOST_ROWS = 20 * 10**6
MOST_COLUMNS = 20_000
MOST_CELLS = 200 * 10**6
_SEPARATORS = "\t;|,"  # a tie goes to the earlier, as commas also occur inside numbers
_SAMPLE_ROWS = 60


def folded(text: str) -> str:
    """The same for any letter case, and for either way of encoding an accent."""
    return unicodedata.normalize("NFC", text.strip()).casefold()


@dataclass(frozen=True)
class Column:
    """Each distinct text is held, and later parsed, once."""

    path: Path
    name: str  # "" for an exported row index
    texts: list[str]
    codes: np.ndarray  # for each row, an index into `texts`
    rows: np.ndarray  # for each row, its number in the file

    def error(self, index: int, problem: str) -> UserError:
        return UserError(f"{self.path}, row {self.rows[index]}, column '{self.name}': {problem}")

    def error_at(self, text: str, problem: str) -> UserError:
        """At the first row that holds `text`."""
        return self.error(int(np.argmax(self.codes == self.texts.index(text))), problem)

    def mapped(self, values: Any) -> np.ndarray:
        """A value for each row, from one for each text."""
        return np.asarray(values)[self.codes]


@dataclass(frozen=True)
class Sheet:
    path: Path
    columns: list[Column]
    separator: str = ""

    def find(self, name: str) -> Column | None:
        return next((c for c in self.columns if folded(c.name) == folded(name)), None)

    def column(self, name: str) -> Column:
        if found := self.find(name):
            return found
        names = [column.name for column in self.columns if column.name]
        raise UserError(f"{self.path}: {unknown('column', name, names)}")


def read_sheet(path: Path, expected: set[str]) -> Sheet:
    """The header is the first row with the `expected` names or else the first full one."""
    if path.stat().st_size > MOST_BYTES:
        raise _too_large(path, f"{MOST_BYTES // 10**6} MB")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise UserError(f"{path} is a spreadsheet. Save it as CSV UTF-8.")
    is_parquet = path.suffix.lower() in (".parquet", ".pq")
    table = _read_parquet(path) if is_parquet else _read_text(path, set(map(folded, expected)))
    names = Counter(folded(column.name) for column in table.columns if column.name)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise UserError(f"{path}: two columns are called '{repeated[0]}'. Rename one.")
    if len(table.columns) < 2:
        raise UserError(f"{path} has fewer than two columns.")
    return table


def _too_large(path: Path, limit: str) -> UserError:
    return UserError(f"{path} is past the limit of {limit} for a table.")


def _check_size(path: Path, rows: int, columns: int) -> None:
    limits = {"rows": MOST_ROWS, "columns": MOST_COLUMNS, "cells": MOST_CELLS}
    for size, (unit, limit) in zip((rows, columns, rows * columns), limits.items(), strict=True):
        if size > limit:
            raise _too_large(path, f"{limit:,} {unit}")


def _column(path: Path, name: str, values: Any, rows: np.ndarray) -> Column:
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    merged, texts = pd.factorize(np.array([_text(value) for value in distinct], dtype=object))
    name = re.sub(r"^Unnamed: \d+$", "", name.strip())
    return Column(path, name, list(texts), merged.astype(np.int32)[codes], rows)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if pd.isna(value):
        return ""
    return str(value).removesuffix(".0")  # whole numbers become floats in a column with gaps


def _read_parquet(path: Path) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        shape = pq.read_metadata(path)
        _check_size(path, shape.num_rows, shape.num_columns)
        frame = pd.read_parquet(path, dtype_backend="pyarrow")
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} is not a sound Parquet file: {error}") from None
    levels = (frame.index.get_level_values(level) for level in range(frame.index.nlevels))
    named = [(i.name or "", i) for i in levels if i.name or pd.api.types.is_string_dtype(i)]
    named += frame.items()
    rows, columns = np.arange(1, len(frame) + 1), []
    for name, values in named:
        if pa.types.is_nested(getattr(values.dtype, "pyarrow_dtype", pa.null())):
            raise UserError(f"{path}, column '{name}': it holds lists. Give each value a column.")
        columns.append(_column(path, str(name), values, rows))
    return Sheet(path, columns)


def _read_text(path: Path, expected: set[str]) -> Sheet:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise _too_large(path, f"{MOST_BYTES // 10**6} MB, unpacked,")
        text = content.decode("utf-8-sig")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is not a sound gzip file: {error}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, row {line}: this is not UTF-8. Save it as CSV UTF-8.") from None

    separator, header_row, header = _find_header(path, text, expected)
    _check_size(path, max(text.count("\n"), text.count("\r")) - header_row, len(header))
    width = max(place for place, name in enumerate(header, 1) if name.strip())
    numbers, cells = [], []
    for number, row in _rows(path, text, separator, strict=True):
        if number <= header_row or row == header:  # joined files repeat their header
            continue
        if len(row) < width or "".join(row[width:]).strip():
            raise UserError(
                f"{path}, row {number}: it has {len(row)} cells, but the header in row "
                f"{header_row} has {width}. Keep a separator for each empty cell, and put quotes "
                f"around a value that contains {separator!r}."
            )
        numbers.append(number)
        cells += row[:width]
    grid, rows = np.array(cells, dtype=object).reshape(-1, width), np.array(numbers)
    columns = [_column(path, header[at], grid[:, at], rows) for at in range(width)]
    return Sheet(path, columns, separator)


def _rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, with the line on which each starts."""
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n|$)", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise UserError(f"{path}, row {start}: check the quotes here ({error}).") from None


def _find_header(path: Path, text: str, expected: set[str]) -> tuple[str, int, list[str]]:
    candidates = []
    for separator in _SEPARATORS:
        sample = list(islice(_rows(path, text, separator, strict=False), _SAMPLE_ROWS))
        widths = Counter(len(row) for _, row in sample if len(row) > 1)
        full = [(n, row) for n, row in sample if len(row) > 1 and sum(map(bool, row)) > 1]
        named = [
            (n, row) for n, row in sample if len(row) > 1 and expected <= set(map(folded, row))
        ]
        if widths and (named or full):
            usual, count = widths.most_common(1)[0]
            header = (named or [entry for entry in full if len(entry[1]) == usual] or full)[0]
            candidates.append(((bool(named), count), (separator, *header)))
    if not candidates:
        raise UserError(
            f"{path} has no header with two or more columns. It should be CSV, TSV or Parquet, "
            "with commas, semicolons or tabs between the columns."
        )
    return max(candidates, key=lambda candidate: candidate[0])[1]
