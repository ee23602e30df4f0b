"""Writes a table in the format that its name asks for, whole or not at all."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from goodie.errors import UserError
from goodie.files import atomic, spreadsheet_text
from goodie.tables.reading import PARQUET
from goodie.tables.sheet import index_may_hold_ids

TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".pq", ".txt", ".gz", ".zip", "")
TYPED = (".xlsx", *PARQUET)
PAGES = (".html", ".htm")
_MOST_WORKBOOK_ROWS, _MOST_CELL_LETTERS = 2**20 - 1, 2**15 - 1


def check_output(option: str, out: Path, suffixes: Sequence[str], *inputs: object) -> None:
    """Before the training, so that none of it is wasted."""
    files = [Path(one) for one in inputs if isinstance(one, str | os.PathLike)]
    if out.exists() and any(file.exists() and out.samefile(file) for file in files):
        raise UserError(f"{option} {out} is one of the inputs. Name a new file.")
    if out.exists() and not out.is_file():
        raise UserError(f"{option} {out} is not an ordinary file.")
    if out.suffix.lower() not in suffixes:
        raise UserError(f"{option} {out}: its name should end in {' or '.join(suffixes[:4])}.")
    folder = next(parent for parent in out.resolve().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UserError(f"{option} {out}: {folder} is not a folder that can be written to.")


def write_table(
    path: Path, table: pd.DataFrame, separator: str = "", encoding: str | None = None
) -> list[str]:
    """A `separator` means that the cells came from such a file, and go back as they were.

    Returns notes for the user.
    """
    suffix = path.suffix.lower()
    if suffix not in PARQUET and index_may_hold_ids(table):
        table = table.reset_index(allow_duplicates=True)
    with atomic(path) as draft:
        if suffix in PARQUET:
            _typed(table).to_parquet(draft)
            return []
        if suffix == ".xlsx":
            _write_workbook(draft, table)
            return []
        guarded = table if separator else _guarded(table)
        packing = {"method": "zip", "archive_name": path.stem} if suffix == ".zip" else "infer"
        separator = _separator(path, separator)
        guarded.to_csv(draft, sep=separator, index=False, encoding=encoding, compression=packing)
    note = (
        "Note: text that a spreadsheet would run as a formula got a leading apostrophe. "
        "A .parquet or .xlsx output keeps it as it is."
    )
    return [] if guarded.equals(table) else [note]


def _separator(path: Path, given: str) -> str:
    """Semicolons stay, as they go with decimal commas."""
    suffixes = [suffix.lower() for suffix in path.suffixes]
    if ".tsv" in suffixes or (given == "\t" and ".csv" not in suffixes):
        return "\t"
    return given if given in (";", "|") else ","


def _guarded(table: pd.DataFrame) -> pd.DataFrame:
    def guard(column: pd.Series) -> pd.Series:
        is_safe = column.dtype.kind != "O" or all(spreadsheet_text(c) is c for c in column.unique())
        return column if is_safe else column.astype(object).map(spreadsheet_text)

    return table.apply(guard).rename(columns=spreadsheet_text)


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    """Parquet needs one type in a column, and a workbook may mix numbers and text."""
    kinds = {name: pd.api.types.infer_dtype(cells) for name, cells in table.items()}
    mixed = [name for name, kind in kinds.items() if kind in ("mixed", "mixed-integer")]
    return table.astype(dict.fromkeys(mixed, "string"))


def _write_workbook(path: Path, table: pd.DataFrame) -> None:
    from openpyxl.utils.exceptions import IllegalCharacterError

    if len(table) > _MOST_WORKBOOK_ROWS:
        raise UserError(f"A workbook holds {_MOST_WORKBOOK_ROWS:,} rows. Write CSV or Parquet.")
    for name, cells in table.items():
        for row, cell in enumerate([name, *cells] if cells.dtype.kind == "O" else [name], 1):
            if isinstance(cell, str) and len(cell) > _MOST_CELL_LETTERS:  # pandas would cut it
                raise UserError(
                    f"A workbook's cell holds {_MOST_CELL_LETTERS:,} characters, and row {row} of "
                    f"the column '{str(name)[:60]}' has {len(cell):,}. Write CSV or Parquet."
                )
    zoned = [name for name, kind in table.dtypes.items() if getattr(kind, "tz", None)]
    table = table.astype(dict.fromkeys(zoned, "string"))  # a workbook knows no time zones
    try:
        with pd.ExcelWriter(path, engine="openpyxl") as writer:
            table.to_excel(writer, index=False)
            for row in writer.book.active:
                for cell in row:
                    if isinstance(cell.value, int) and abs(cell.value) >= 10**15:  # nor more digits
                        cell.value = str(cell.value)
                    cell.data_type = "s" if cell.data_type in "fe" else cell.data_type
    except IllegalCharacterError:
        raise UserError("A workbook can't hold control characters. Write CSV or Parquet.") from None
