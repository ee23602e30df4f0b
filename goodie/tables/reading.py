"""From a file to a `Sheet`: text, also packed, a workbook or Parquet."""

import csv
import gzip
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from goodie.errors import UserError
from goodie.tables.layout import SAMPLE_ROWS, Row, Wanted, sheet_of
from goodie.tables.sheet import (
    MOST_BYTES,
    MOST_NODES,
    Sheet,
    check_bytes,
    folded,
    index_may_hold_ids,
    listed,
)

PARQUET, WORKBOOK = (".parquet", ".pq"), (".xlsx", ".xlsm")
GRAPHS = {".graphml": "GraphML", ".gml": "GML", ".gexf": "GEXF"}
_SEPARATORS = "\t;|, "  # a tie goes to the earlier, as commas also occur inside numbers
_FILLED_ROW = re.compile(r'(?=[^\s,;|])(?:[^\r\n"]++|"[^"]*+"|")++')


def read_sheet(path: Path, wanted: Wanted, encoding: str | None) -> Sheet:
    check_bytes(path, path.stat().st_size)
    if (suffix := path.suffix.lower()) in (".xls", ".xlsb", ".ods"):
        raise UserError(f"{path} is a kind of workbook that isn't read. Save it as .xlsx or CSV.")
    if suffix in PARQUET:
        return _read_parquet(path, wanted)
    if suffix in WORKBOOK:
        from goodie.tables.workbook import read_workbook  # openpyxl is slow to import

        return read_workbook(path, wanted)
    text = read_text(path, wanted.role, encoding)
    sheet = _parsed(path, text.removeprefix("\ufeff"), wanted)
    return replace(sheet, encoding="utf-8-sig" if text.startswith("\ufeff") else encoding)


def read_text(path: Path, role: str, encoding: str | None) -> str:
    if kind := graph_suffix(path):
        raise UserError(
            f"{path} is a {GRAPHS[kind]} file, with both nodes and edges. Name it with --graph, "
            "in place of --nodes and --edges."
        )
    option = "--edges-encoding" if role == "edge" else "--encoding"
    return decoded(path, unpacked(path, role), encoding, option)


def graph_suffix(path: Path) -> str:
    """Empty for a file that is no graph file."""
    suffix = Path(re.sub(r"\.(gz|zip|xml)$", "", path.name.lower())).suffix
    return suffix if suffix in GRAPHS else ""


def _read_parquet(path: Path, wanted: Wanted) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        shape = pq.read_metadata(path)
        wanted.check_size(path, shape.num_rows, shape.num_columns)
        table = pq.read_table(path)
        frame = table.to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} is not a valid Parquet file: {error}") from None
    # Arrow restores only the categories that are text.
    stored = (table.schema.pandas_metadata or {}).get("columns", [])
    declared = [one["name"] for one in stored if one["pandas_type"] == "categorical"]
    frame = frame.astype({name: "category" for name in declared if name in frame})
    return Sheet.of(
        str(path), frame, None if index_may_hold_ids(frame) else range(1, len(frame) + 1)
    )


def unpacked(path: Path, role: str) -> bytes:
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive, archive.open(_member(archive, role)) as member:
                content = member.read(MOST_BYTES + 1)
        else:
            with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
                content = file.read(MOST_BYTES + 1)
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error, RuntimeError) as error:
        raise UserError(f"{path} can't be unpacked: {error}") from None
    check_bytes(path, len(content))
    return content


def _member(archive: zipfile.ZipFile, role: str) -> str:
    files = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
    fitting = [name for name in files if role in folded(Path(name).name)] or files
    if len(fitting) != 1 or Path(fitting[0]).suffix.lower() in (*PARQUET, *WORKBOOK):
        held = listed(files) or "no file"
        raise UserError(f"{archive.filename} holds {held}. Unpack it, and name the {role} table.")
    return fitting[0]


def decoded(path: Path, content: bytes, encoding: str | None, option: str) -> str:
    """`option` is the one that names this file's encoding."""
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise UserError(f"The encoding '{encoding}' is unknown. Try cp1252 or utf-16.") from None
    except UnicodeError as error:
        start = getattr(error, "start", 0)
    else:
        # UTF-16 decodes almost any bytes, but to one line. Read as anything else, it has NULs.
        if "\0" not in text[:4] and ("\n" in text or "\r" in text or b"\n" not in content):
            return text
        start = 0
    line = content.count(b"\n", 0, start) + 1
    others = (name for name in ("utf-8", "cp1252", "utf-16") if name != (encoding or "utf-8"))
    raise UserError(
        f"{path}, row {line}: this is not {encoding or 'UTF-8'}. Name the file's encoding, such as "
        f"{' or '.join(f'{option} {name}' for name in others)}."
    )


def ragged_rows(path: Path, text: str, wanted: Wanted) -> list[Row]:
    """The rows of a text that is no table, without its comments."""
    separator = _separator(path, text, wanted)
    rows = _rows(path, text, separator, strict=True)
    return [(n, row) for n, row in rows if row[0][:1] != "#" or row[0] in (wanted.ids or ())]


def _parsed(path: Path, text: str, wanted: Wanted) -> Sheet:
    separator = _separator(path, text, wanted)
    count = max(text.count("\n"), text.count("\r"))
    if wanted.role == "node" and count > MOST_NODES:  # lines may be empty, or inside quotes
        count = sum(1 for _ in islice(_FILLED_ROW.finditer(text), MOST_NODES + SAMPLE_ROWS + 1))
    rows = _rows(path, text, separator, strict=True)
    is_quoted = bool(re.match(r'"[^\r\n]*+[\r\n]+"', text))  # the first two rows start so
    return sheet_of(str(path), rows, wanted, separator, count, is_quoted)


def _separator(path: Path, text: str, wanted: Wanted) -> str:
    def fit(separator: str) -> tuple[bool, float]:
        rows = _rows(path, text, separator, strict=False)
        sample = [row for row in islice(rows, SAMPLE_ROWS) if len(row[1]) > 1]
        agreeing = max(Counter(len(cells) for _, cells in sample).values(), default=0)
        if separator == " ":  # titles, names and comments have spaces too
            return False, agreeing / 2
        return bool(wanted.named(sample)), agreeing

    if wanted.ids_suffice and re.match(r"[^\s,;|]+[\r\n][^\t,;|]*\Z", text):
        return ","  # one column, whose spaces belong to the ids
    return max(_SEPARATORS, key=fit)


def _rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[Row]:
    """The rows that are not empty. pandas' reader would not tell their lines and lengths."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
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
