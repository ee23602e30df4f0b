"""`OUT/store`: what all the studies of an output folder share.

A file's name says what it holds, and it is written atomically. So runs can share the store, and
another machine's store can be copied over it.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from goodie.errors import UserError
from goodie.files import digest, write_text
from goodie.study.records import FORMAT, Record


class DamagedRecordError(Exception):
    pass


@dataclass(frozen=True)
class Store:
    out: Path

    @property
    def root(self) -> Path:
        return self.out / "store"

    def record_path(self, key: str) -> Path:
        return self.root / "records" / f"{key}.json"

    def projection_path(self, key: str) -> Path:
        return self.root / "projections" / f"{key}.csv"

    def graph_path(self, fingerprint: str) -> Path:
        return self.root / "graphs" / f"{fingerprint}.npz"

    def embedding_path(self, key: str) -> Path:
        return self.root / "embeddings" / f"{key}.npy"

    def dataset(self, name: str) -> tuple[str, str] | None:
        """The fingerprint last seen under this name, and the origin of its files if it is known."""
        try:
            fingerprint, origin = json.loads((self.root / "datasets" / f"{name}.json").read_bytes())
        except (FileNotFoundError, ValueError, TypeError):
            return None
        return fingerprint, origin

    def note_dataset(self, name: str, fingerprint: str, origin: str) -> None:
        write_text(self.root / "datasets" / f"{name}.json", json.dumps([fingerprint, origin]))

    def put(self, record: Record) -> None:
        sealed = record | {"checksum": digest(record)}
        write_text(self.record_path(record["key"]), json.dumps(sealed) + "\n")
        if self.dataset(record["dataset"]) is None:
            self.note_dataset(record["dataset"], record["fingerprint"], "")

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
        if record["format"] > FORMAT:
            raise UserError(f"{path} was written by a newer goodie. Upgrade to read it.")
        return record

    def set_aside(self, key: str, reason: str) -> Path:
        """Move a record out of use, so that its trial is trained again and nothing is lost."""
        path = self.record_path(key)
        kept = self.root / reason / f"{key}-{digest(path.read_bytes())}.json"
        kept.parent.mkdir(exist_ok=True)
        return path.replace(kept)
