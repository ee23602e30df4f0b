"""`OUT/store`: what all the studies of an output folder share.

A file's name says what it holds, and it is written atomically. So runs can share the store, and
another machine's store can be copied over it.
"""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from goodie.errors import UserError
from goodie.files import digest, write_text
from goodie.records import migrations
from goodie.records.schema import Check, Record, complete, impossible_value


class DamagedRecordError(Exception):
    pass


class Seen(NamedTuple):
    """What was last read under a dataset's name."""

    fingerprints: list[str]  # new records are keyed by the first
    origin: str = ""  # a hash of its files, if they were read here


@dataclass(frozen=True)
class Store:
    out: Path

    @property
    def root(self) -> Path:
        return self.out / "store"

    def record_path(self, key: str) -> Path:
        return self.root / "records" / f"{key}.json"

    def keys(self) -> set[str]:
        with suppress(FileNotFoundError):
            return {name.removesuffix(".json") for name in os.listdir(self.root / "records")}  # noqa: PTH208
        return set()

    def projection_path(self, key: str) -> Path:
        return self.root / "projections" / f"{key}.csv"

    def embedding_path(self, key: str) -> Path:
        return self.root / "embeddings" / f"{key}.npy"

    def dataset(self, name: str) -> Seen:
        try:
            fingerprints, *rest = json.loads((self.root / "datasets" / f"{name}.json").read_bytes())
            return Seen(migrations.fingerprints(fingerprints), *rest)
        except (FileNotFoundError, ValueError, TypeError):
            return Seen([])

    def note_dataset(self, name: str, seen: Seen) -> None:
        write_text(self.root / "datasets" / f"{name}.json", json.dumps(seen))

    def put(self, record: Record) -> None:
        sealed = record | {"checksum": digest(record)}
        write_text(self.record_path(record["key"]), json.dumps(sealed) + "\n")
        if not self.dataset(record["dataset"]).fingerprints:
            self.note_dataset(record["dataset"], Seen([record["fingerprint"]]))

    def put_all(self, records: list[Record]) -> None:
        """Side by side, since each write waits for the disk."""
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(self.put, records))

    def get(self, key: str) -> Record | None:
        path = self.record_path(key)
        try:
            record = json.loads(path.read_bytes())
            sound = record.pop("checksum") == digest(record) and record["key"] == key
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError, AttributeError):
            sound = False
        if not sound:
            raise DamagedRecordError(path)
        return complete(record, path)

    def everything(self, check: Check = impossible_value) -> tuple[list[Record], dict[str, str]]:
        """The undamaged records, and the projections by key. A fault in one is an error."""
        if not (self.root / "records").is_dir():
            raise UserError(f"{self.out} is no output folder: it has no store/records.")
        records = []
        for path in sorted(self.root.glob("records/[!.]*.json")):
            with suppress(DamagedRecordError):
                if record := self.get(path.stem):
                    if fault := check(record):
                        raise UserError(f"{path}: {fault}")
                    records.append(record)
        projections = {p.stem: p.read_text() for p in self.root.glob("projections/[!.]*.csv")}
        return records, projections

    def set_aside(self, key: str, reason: str) -> Path:
        """Move a record out of use, so that its trial is trained again and nothing is lost."""
        path = self.record_path(key)
        kept = self.root / reason / f"{key}-{digest(path.read_bytes())}.json"
        kept.parent.mkdir(exist_ok=True)
        return path.replace(kept)
