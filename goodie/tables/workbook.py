"""From a workbook to a `Sheet`, with the cells that pandas alone would read as empty."""

import warnings
import zipfile
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element, iterparse

import numpy as np
import pandas as pd
from openpyxl.utils import coordinate_to_tuple, get_column_letter, range_boundaries

from goodie.errors import UserError
from goodie.tables.layout import Row, Wanted, sheet_of
from goodie.tables.sheet import Sheet, check_bytes, folded, text_of


@dataclass
class _Markup:
    """Places are a row and a column, from 1."""

    merged: list[str] = field(default_factory=list)  # ranges, such as B2:B4
    errors: dict[tuple[int, int], str] = field(default_factory=dict)  # such as #DIV/0!
    uncalculated: list[tuple[int, int]] = field(default_factory=list)


def read_workbook(path: Path, wanted: Wanted) -> Sheet:
    """The sheet that is named after its role, else the first with the names, else the first."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_bytes(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"), pd.ExcelFile(path, "openpyxl") as file:
            frames = file.parse(None, header=None, dtype=object, na_filter=False)
            grids = {name: np.array(one, object) for name, one in frames.items() if one.size}
            if not grids:
                raise UserError(f"{path} is empty.")
            rows = {name: _rows(grid) for name, grid in grids.items()}
            name = max(rows, key=lambda n: (wanted.role in folded(n), bool(wanted.named(rows[n]))))
            with file.book[name]._get_source() as xml:
                markup = _markup(xml)
    except (zipfile.BadZipFile, KeyError, SyntaxError, zlib.error) as error:
        raise UserError(f"{path} is not a valid workbook: {error}") from None
    for (row, column), text in markup.errors.items():
        grids[name][row - 1, column - 1] = text
    source = f"{path}, sheet '{name}'" if len(grids) > 1 else str(path)
    sheet = sheet_of(source, iter(_rows(grids[name]) if markup.errors else rows[name]), wanted)
    if markup.uncalculated:
        raise _uncalculated(sheet, *markup.uncalculated[0])
    notes = [f"{path.name}: read the sheet '{name}'."] if len(grids) > 1 else []
    sheet = _unmerged(sheet, markup.merged) if markup.merged else sheet
    return replace(sheet, notes=(*notes, *sheet.notes))


def _rows(grid: np.ndarray) -> list[Row]:
    return [
        (number, [None if cell == "" else cell for cell in row])
        for number, row in enumerate(grid.tolist(), 1)
        if any(map(text_of, row))
    ]


def _markup(xml: IO[bytes]) -> _Markup:
    """openpyxl tells these only by loading every cell as an object, and twice."""
    found, row = _Markup(), 0
    for _, element in iterparse(xml):
        if element.tag.endswith("}mergeCell"):
            found.merged.append(element.attrib["ref"])
        elif element.tag.endswith("}row"):
            row, space = int(element.get("r", row + 1)), element.tag.removesuffix("row")
            for column, cell in enumerate(element, 1):
                value, kind = cell.findtext(f"{space}v"), cell.get("t")
                # A formula whose result is the empty text has the type "str".
                is_bare = not value and kind != "str" and cell.find(f"{space}f") is not None
                if is_bare:
                    found.uncalculated.append(_place(cell, row, column))
                elif kind == "e" and value:
                    found.errors[_place(cell, row, column)] = value
            element.clear()
    return found


def _place(cell: Element, row: int, column: int) -> tuple[int, int]:
    """A cell needs no address where none before it is left out."""
    return coordinate_to_tuple(cell.attrib["r"]) if "r" in cell.attrib else (row, column)


def _uncalculated(sheet: Sheet, row: int, column: int) -> UserError:
    letter = get_column_letter(column)
    name = sheet.columns[column - 1].name if column <= len(sheet.columns) else letter
    return UserError(
        f"{sheet.source}, row {row}, column '{name}': the formula in {letter}{row} has no saved "
        "value. Open the workbook in Excel or LibreOffice, and save it again."
    )


def _unmerged(sheet: Sheet, ranges: list[str]) -> Sheet:
    """With a range's value in each of its cells. The header comes first: titles are merged too."""
    cells, rows = np.array(sheet.frame, object), sheet.columns[0].rows
    is_lone = np.count_nonzero(pd.notna(cells), axis=1) == 1
    for left, top, right, bottom in map(range_boundaries, ranges):
        first, end = np.searchsorted(rows, [top, bottom + 1])
        is_inside = first < end and rows[first] == top and left <= cells.shape[1]
        if is_inside and not (is_lone[first] and left < right):  # that is a footer
            cells[first:end, left - 1 : right] = cells[first, left - 1]
    frame = pd.DataFrame(cells, columns=sheet.frame.columns, dtype=object)
    return replace(sheet, frame=frame, columns=Sheet.of(sheet.source, frame, rows).columns)
