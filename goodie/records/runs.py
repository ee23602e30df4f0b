"""`runs.csv`, with a row for each record, and `projections.csv` beside it."""

import csv
import json
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path

from goodie.errors import UserError
from goodie.files import atomic, write_text
from goodie.records.migrations import FIRST_COLUMNS
from goodie.records.schema import (
    COLUMNS,
    REQUIRED,
    Check,
    Record,
    complete,
    impossible_value,
)


def _text(value: object) -> object:
    return json.dumps(value, separators=(",", ":")) if isinstance(value, dict) else value


def write_runs(path: Path, records: list[Record]) -> None:
    names = list(COLUMNS | {name: None for record in records for name in record})
    with atomic(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(names)
        writer.writerows([_text(record.get(name)) for name in names] for record in records)


def read_runs(
    path: Path, check: Check = impossible_value, skip: Container[str] = ()
) -> list[Record]:
    """The first row in which `check` finds a fault is an error. `skip` has keys to pass over."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise UserError(f"Can't read {path}: {error}") from None
    rows = csv.DictReader(lines)
    if absent := [name for name in FIRST_COLUMNS if name not in (rows.fieldnames or ())]:
        raise UserError(
            f"{path} is not a runs.csv as goodie writes it: its first line, split at commas, "
            f"has no column '{absent[0]}'."
        )
    places = ((row, f"{path}, line {rows.line_num}") for row in rows if any(row.values()))
    return [_parse(row, place, check) for row, place in places if row["key"] not in skip]


def _parse(row: dict[str, str], place: str, check: Check) -> Record:
    fields = {}
    for name, text in row.items():
        if name and text:
            try:
                fields[name] = COLUMNS.get(name, str)(text)
            except ValueError:
                raise UserError(f"{place}: '{text}' is not a valid {name}.") from None
        elif name in REQUIRED:
            raise UserError(f"{place}: the {name} is empty. The file may be cut off.")
    if fault := check(record := complete(fields, place)):
        raise UserError(f"{place}: {fault}")
    return record


def write_projections(runs: Path, parts: Iterable[str]) -> None:
    write_text(runs.with_name("projections.csv"), "key,label,x,y\n" + "".join(parts))


def read_projections(runs: Path) -> dict[str, str]:
    """The rows of t-SNE coordinates for each key."""
    path, parts = runs.with_name("projections.csv"), defaultdict[str, str](str)
    for row in path.read_text().splitlines(keepends=True)[1:] if path.exists() else ():
        parts[row.partition(",")[0]] += row
    return dict(parts)
