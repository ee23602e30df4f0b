"""`OUT/STUDY`: its lock, and the `runs.csv` in it."""

import fcntl
import os
import sys
import uuid
from pathlib import Path

from goodie.errors import UserError
from goodie.files import write_text
from goodie.study import projections
from goodie.study.records import Record, read_runs, write_runs
from goodie.study.store import Store

STAMP = ".changed"


def lock(folder: Path) -> int:
    """Wait for the study's folder. The system frees it when every holder of the descriptor dies.

    So a killed run leaves nothing to unlock, and a child that inherits it keeps it held.
    """
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder / ".lock", os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print(f"Another run is using {folder}. Waiting for it to end.", file=sys.stderr)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor


def write_results(folder: Path, store: Store, records: list[Record]) -> None:
    projections.gather(store, [record["key"] for record in records], folder / "projections.csv")
    write_runs(folder / "runs.csv", records)


def mark_changed(folder: Path) -> None:
    """Have `runs.csv` gathered again. Snakemake ignores a newer input with the same content."""
    write_text(folder / STAMP, uuid.uuid4().hex)


def written(folder: Path) -> tuple[list[Record], dict[str, str]]:
    """The records and projections in the folder, which its store may lack.

    They may have come with a clone, as `results/measured` does, or from another machine.
    """
    if not (runs := folder / "runs.csv").exists():
        return [], {}
    try:
        return read_runs(runs), projections.split(folder / "projections.csv")
    except UserError as error:
        raise UserError(f"{error} Move it away, and it is written anew from the store.") from None
