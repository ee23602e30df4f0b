"""From a file to a `Sheet`: text, also packed, a workbook or Parquet."""

import csv
import gzip
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from goodie.errors import UserError
from goodie.tables.layout import SAMPLE_ROWS, Row, Wanted, sheet_of
from goodie.tables.sheet import (
    Sheet,
    check_size,
    folded,
    index_may_hold_ids,
    listed,
    text_of,
    too_large,
)

MOST_BYTES = 500 * 10**6
PARQUET, WORKBOOK = (".parquet", ".pq"), (".xlsx", ".xlsm")
_SEPARATORS = "\t;|, "  # a tie goes to the earlier, as commas also occur inside numbers


def read_sheet(path: Path, wanted: Wanted, encoding: str | None) -> Sheet:
    _check_bytes(path, path.stat().st_size)
    if (suffix := path.suffix.lower()) in (".xls", ".xlsb", ".ods"):
        raise UserError(f"{path} is a kind of workbook that isn't read. Save it as .xlsx or CSV.")
    if suffix in PARQUET:
        return _read_parquet(path)
    if suffix in WORKBOOK:
        return _read_workbook(path, wanted)
    text = _decoded(path, _unpacked(path, wanted.role), encoding)
    sheet = _read_text(path, text.removeprefix("\ufeff"), wanted)
    return replace(sheet, encoding="utf-8-sig" if text.startswith("\ufeff") else encoding)


def _check_bytes(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise too_large(path, f"{MOST_BYTES // 10**6} MB, unpacked,")


def _read_parquet(path: Path) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        shape = pq.read_metadata(path)
        check_size(path, shape.num_rows, shape.num_columns)
        table = pq.read_table(path)
        frame = table.to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} is not a sound Parquet file: {error}") from None
    # Arrow restores only the categories that are text.
    stored = (table.schema.pandas_metadata or {}).get("columns", [])
    declared = [one["name"] for one in stored if one["pandas_type"] == "categorical"]
    frame = frame.astype({name: "category" for name in declared if name in frame})
    return Sheet.of(
        str(path), frame, None if index_may_hold_ids(frame) else range(1, len(frame) + 1)
    )


def _read_workbook(path: Path, wanted: Wanted) -> Sheet:
    """The sheet that is named after its role, else the first with the names, else the first."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_bytes(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # of styles
            grids = pd.read_excel(path, None, header=None, dtype=object, na_filter=False)
    except (zipfile.BadZipFile, KeyError, SyntaxError, zlib.error) as error:
        raise UserError(f"{path} is not a sound workbook: {error}") from None
    sheets = {
        name: [(n, row) for n, row in enumerate(grid.values.tolist(), 1) if any(map(text_of, row))]
        for name, grid in grids.items()
        if grid.size
    }
    if not sheets:
        raise UserError(f"{path} is empty.")
    name = max(
        sheets, key=lambda one: (wanted.role in folded(one), bool(wanted.named(sheets[one])))
    )
    rows = ((n, [None if cell == "" else cell for cell in row]) for n, row in sheets[name])
    sheet = sheet_of(str(path), rows, wanted)
    notes = [f"{path.name}: read the sheet '{name}'."] if len(sheets) > 1 else []
    return replace(sheet, notes=(*notes, *sheet.notes))


def _unpacked(path: Path, role: str) -> bytes:
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive, archive.open(_member(archive, role)) as member:
                content = member.read(MOST_BYTES + 1)
        else:
            with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
                content = file.read(MOST_BYTES + 1)
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error, RuntimeError) as error:
        raise UserError(f"{path} can't be unpacked: {error}") from None
    _check_bytes(path, len(content))
    return content


def _member(archive: zipfile.ZipFile, role: str) -> str:
    files = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
    fitting = [name for name in files if role in folded(Path(name).name)] or files
    if len(fitting) != 1 or Path(fitting[0]).suffix.lower() in (*PARQUET, *WORKBOOK):
        held = listed(files) or "no file"
        raise UserError(f"{archive.filename} holds {held}. Unpack it, and name the {role} table.")
    return fitting[0]


def _decoded(path: Path, content: bytes, encoding: str | None) -> str:
    try:
        return content.decode(encoding or "utf-8")
    except LookupError:
        raise UserError(f"--encoding: '{encoding}' is unknown. Try cp1252 or utf-16.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UserError(
            f"{path}, row {line}: this is not {encoding or 'UTF-8'}. Name the encoding of both "
            "files, such as --encoding cp1252 or --encoding utf-16."
        ) from None


def _read_text(path: Path, text: str, wanted: Wanted) -> Sheet:
    def fit(separator: str) -> tuple[bool, float]:
        rows = _rows(path, text, separator, strict=False)
        sample = [row for row in islice(rows, SAMPLE_ROWS) if len(row[1]) > 1]
        agreeing = max(Counter(len(cells) for _, cells in sample).values(), default=0)
        if separator == " ":  # titles, names and comments have spaces too
            return False, agreeing / 2
        return bool(wanted.named(sample)), agreeing

    separator = max(_SEPARATORS, key=fit)
    lines = max(text.count("\n"), text.count("\r"))
    return sheet_of(str(path), _rows(path, text, separator, strict=True), wanted, separator, lines)


def _rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[Row]:
    """The rows that are not empty. pandas' reader would not tell their lines and lengths."""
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
