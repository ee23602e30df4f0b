"""Finds the header among a file's rows, and tells the data from titles and comments."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from goodie.errors import UserError
from goodie.tables.numbers import is_number
from goodie.tables.sheet import Sheet, check_nodes, check_size, folded, listed, text_of, whole

SAMPLE_ROWS = 60
Row = tuple[int, list[Any]]  # its number in the file, and its cells


@dataclass(frozen=True)
class Wanted:
    role: str  # "node" or "edge"
    names: Sequence[Sequence[str]] = ()  # any one of these sets marks the header
    ids: Container[str] | None = None  # the nodes, by which an edge is told from a header
    is_grid: bool = False  # every row is data
    ids_suffice: bool = False  # it may have one column
    check: Callable[[str, list[Row]], None] = lambda source, sample: None  # of the first rows

    def check_size(self, source: object, rows: int, columns: int) -> None:
        if self.role == "node":
            check_nodes(source, rows)
        check_size(source, rows, columns)

    def named(self, rows: list[Row]) -> Row | None:
        sets = [set(map(folded, names)) for names in self.names]

        def has_names(cells: list[Any]) -> bool:
            texts = {folded(text_of(cell)) for cell in cells}
            texts.add(folded(text_of(cells[0])).lstrip("# "))
            return len(cells) > 1 and any(names <= texts for names in sets)

        # A title may have the names too, and fewer cells.
        found = [row for row in rows[:SAMPLE_ROWS] if has_names(row[1])]
        return max(found, key=lambda row: _reach(row[1]), default=None)

    def is_edge(self, cells: list[Any]) -> bool:
        texts = [whole(text_of(cell)) for cell in cells]
        if self.ids is None or not texts[0]:
            return False
        are_ids = [text in self.ids for text in texts[:2]]
        if texts == [str(place) for place in range(len(texts))]:  # as pandas names its columns
            return all(are_ids)
        return any(are_ids) or all(map(is_number, texts))

    def is_comment(self, cells: list[Any], width: int, separator: str) -> bool:
        """#python may be an id, and a full row of nodes may start with "# 12"."""
        first = cells[0]
        if len(cells) == 1 and re.fullmatch(r"\(\d+ rows?\)|```\w*", str(first)):  # psql, Markdown
            return True
        if not (isinstance(first, str) and first.startswith(("#", "%"))):
            return False
        if self.ids is not None and first.strip() in self.ids:
            return False
        if first[1:2] not in ("", " ", "#", "%"):
            return len(cells) == 1
        return self.ids is not None or separator == " " or len(cells) != width or _reach(cells) == 1


def sheet_of(
    source: str,
    rows: Iterator[Row],
    wanted: Wanted,
    separator: str = "",
    count: int = 0,
    is_quoted: bool = False,
) -> Sheet:
    """A text file's `count` of rows lets a limit stop it before they are parsed."""
    sample = list(islice(rows, SAMPLE_ROWS))
    wanted.check(source, sample)
    start, header = _header(source, sample, wanted, separator, is_quoted)
    names = header or [str(n + 1) for n in range(max(_reach(c) for n, c in sample if n > start))]
    width, size = _reach(names), len(names)
    wanted.check_size(source, count - sum(number <= start for number, _ in sample), width)
    numbers: list[int] = []
    short, skipped, cells = [], 0, []
    for number, row in chain(sample, rows):
        if row == header:  # joined files repeat it
            continue
        if number <= start or wanted.is_comment(row, size, separator):
            skipped += 1
            continue
        if len(row) > width and _reach(row) > width:
            quotes = f" Put quotes around a value that contains {separator!r}." if separator else ""
            if header and not numbers and len(row) == width + 1:
                quotes += " If the rows start with their names, give the header a cell for those."
            problem = f"it has {len(row)} cells, but the table has {width} columns.{quotes}"
            raise UserError(f"{source}, row {number}: {problem}")
        if len(row) < width:
            short.append(number)
            row += [""] * width
        numbers.append(number)
        cells += row[:width]
    wanted.check_size(source, len(numbers), width)
    file = Path(source).name  # notes reach the report, which gets passed on
    notes = [f"Rows of {file} skipped as titles or comments: {skipped:,}."] if skipped else []
    if short:
        notes.append(
            f"Note: {len(short):,} rows of {file} are short, the first being row {short[0]}. "
            "Their last cells count as empty."
        )
    titles = [re.sub(r"^# +(?=id$)", "", text_of(name), flags=re.I) for name in names[:width]]
    frame = pd.DataFrame(np.array(cells, object).reshape(-1, width), columns=titles, dtype=object)
    more = {"separator": separator, "has_header": bool(header), "notes": tuple(notes)}
    return Sheet.of(source, frame, numbers, **more)


def no_header(nodes: Sheet, reason: str = "") -> UserError:
    titles = listed([column.name for column in nodes.columns])
    return UserError(
        f"{nodes.source}: the node table has no header, as "
        f"{reason or f'its first row holds values ({titles})'}. "
        "Start it with a row that names the columns."
    )


def _header(source: str, sample: list[Row], wanted: Wanted, separator: str, is_quoted: bool) -> Row:
    """The last row before the data, and its names if it is a header."""
    width = max((len(row) for _, row in sample[-10:]), default=0)
    full = [
        (n, row)
        for n, row in sample
        if _reach(row) > 1 and not wanted.is_comment(row, width, separator)
    ]
    if not full and wanted.ids_suffice and sample:
        return sample[0]
    if not full:
        raise UserError(
            f"{source} has no header with two or more columns. It should have commas, "
            "semicolons, tabs or spaces between them."
        )
    if wanted.is_grid:
        return full[0][0] - 1, []
    named = wanted.named(full)
    # R's write.table has no name over its row names, but a title may be one cell short too.
    top, is_sure = named or full[0], named or is_quoted or _has_values_next(full, wanted)
    if is_sure and _is_one_short(top, full) and (named or not wanted.is_edge(top[1])):
        # Where nothing is quoted, a decimal comma gives each row one more cell as well.
        return top if separator == "," and not is_quoted else (top[0], ["", *top[1]])
    if named:
        return named
    # A comment may be the header, as in "# source target", if it has a name for each column.
    unsigned = [(n, row[1:] if row[0] in ("#", "%") else row) for n, row in sample]
    named = wanted.named([row for row in unsigned if row[1]])
    if named and len(named[1]) == max(len(row) for _, row in full):
        return named
    first = next((at for at, (_, row) in enumerate(full[:5]) if wanted.is_edge(row)), None)
    if first is not None:
        has_header = first and _reach(full[first - 1][1]) >= _reach(full[first][1])
        return full[first - 1] if has_header else (full[first][0] - 1, [])
    # A title is narrower than the rows below it, or by its commas wider than them all.
    usual = np.quantile([_reach(row) for _, row in full], 0.75, method="lower")
    for at, (number, row) in enumerate(full[:-1]):
        if _reach(row) >= usual and len(row) <= max(len(later) for _, later in full[at + 1 :]):
            return number, row
    return full[0]


def _has_values_next(rows: list[Row], wanted: Wanted) -> bool:
    """Whether a node table's second row is no header: it has a number, or a value that recurs."""
    columns = zip(*(map(text_of, row) for _, row in rows[1:]), strict=False)
    return wanted.role == "node" and any(
        is_number(first) or (first and first in rest) for first, *rest in columns
    )


def _is_one_short(header: Row, rows: list[Row]) -> bool:
    below, size = [row for number, row in rows if number > header[0]], len(header[1]) + 1
    is_wider = any(_reach(row) == size for row in below)  # and not by a closing separator
    return is_wider and all(len(row) == size or _reach(row) == size for row in below)


def _reach(cells: list[Any]) -> int:
    """How many there are up to the last that is filled."""
    return next((at for at in range(len(cells), 0, -1) if text_of(cells[at - 1])), 0)
