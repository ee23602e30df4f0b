"""`OUT/STUDY`: its lock, and the `runs.csv` in it."""

import fcntl
import os
import sys
from pathlib import Path

from goodie.files import digest, write_text
from goodie.study import projections
from goodie.study.records import Record, read_runs, write_runs
from goodie.study.store import Store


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
    mark_as_known(folder)


def mark_as_known(folder: Path) -> None:
    """Note that the store has all that `runs.csv` has."""
    write_text(folder / ".written", digest((folder / "runs.csv").read_bytes()))


def arrived(folder: Path) -> tuple[list[Record], dict[str, str]]:
    """The records and projections of a `runs.csv` that this folder's own runs didn't write.

    A clone's `results/measured` is one. The next run takes them into the store and carries on.
    """
    runs, written = folder / "runs.csv", folder / ".written"
    if not runs.exists() or (written.exists() and written.read_text() == digest(runs.read_bytes())):
        return [], {}
    return read_runs(runs), projections.split(folder / "projections.csv")
