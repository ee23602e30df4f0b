"""A record, which is one trial's result, and `runs.csv`, which has a row for each."""

import csv
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from goodie.errors import UserError
from goodie.files import atomic

Record = dict[str, Any]
FORMAT = 1

# Each column, with the function that reads it from text. An empty cell is None or "".
COLUMNS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("task", "dataset", "method", "variant", "mask"), str),
    "missing_rate": float,
    "seed": int,
    **dict.fromkeys(("val_accuracy", "test_accuracy", "test_macro_f1"), float),
    **dict.fromkeys(("val_auc", "test_auc", "test_ap"), float),
    **dict.fromkeys(("attention_labels", "attention_features"), float),
    **dict.fromkeys(("epochs", "best_epoch"), int),
    **dict.fromkeys(("train_seconds", "train_cpu_seconds", "seconds", "cpu_seconds"), float),
    **dict.fromkeys(("observed_entries", "nodes", "edges", "features", "classes"), int),
    **dict.fromkeys(("train_size", "val_size", "test_size"), int),
    **dict.fromkeys(("settings", "chosen"), json.loads),
    **dict.fromkeys(("device", "hardware"), str),
    "threads": int,
    **dict.fromkeys(("versions", "commit", "source", "revision", "fingerprint", "key"), str),
    "format": int,
}
METRICS = ("val_accuracy", "test_accuracy", "test_macro_f1", "val_auc", "test_auc", "test_ap")
_ALWAYS_SET = ("task", "dataset", "method", "seed", "settings", "key", "format")


def complete(fields: Record) -> Record:
    """`fields` with every column, in order."""
    return {name: fields.get(name, "" if read is str else None) for name, read in COLUMNS.items()}


def _cell(value: object) -> object:
    return json.dumps(value, separators=(",", ":")) if isinstance(value, dict) else value


def write_runs(path: Path, records: Iterable[Record]) -> None:
    with atomic(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        writer.writerows([_cell(record[name]) for name in COLUMNS] for record in records)


def read_runs(path: Path) -> list[Record]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise UserError(f"Can't read {path}: {error}") from None
    rows = csv.DictReader(lines)
    if absent := [name for name in COLUMNS if name not in (rows.fieldnames or ())]:
        raise UserError(
            f"{path} is not a runs.csv as goodie writes it: its first line, split at commas, "
            f"has no column '{absent[0]}'."
        )
    return [_parse(row, f"{path}, line {rows.line_num}") for row in rows if any(row.values())]


def _parse(row: dict[str, str], place: str) -> Record:
    fields = {}
    for name, read in COLUMNS.items():
        if row[name]:
            try:
                fields[name] = read(row[name])
            except ValueError:
                raise UserError(f"{place}: '{row[name]}' is not a valid {name}.") from None
        elif name in _ALWAYS_SET:
            raise UserError(f"{place}: the {name} is empty. The file may be cut off.")
    if fields["format"] > FORMAT:
        raise UserError(f"{place} was written by a newer goodie. Upgrade to read it.")
    return complete(fields)
