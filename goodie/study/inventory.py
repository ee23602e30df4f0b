"""Which of a study's trials already have a record."""

from dataclasses import dataclass, field
from pathlib import Path

from goodie.data.catalog import Dataset, Tables
from goodie.files import digest
from goodie.paths import PACKAGE
from goodie.study.records import Record
from goodie.study.store import DamagedRecordError, Store
from goodie.study.study import Study
from goodie.study.trial import Trial

ANY_ORIGIN = "any"


def origin(dataset: Dataset, data: Path | None) -> str:
    """Changes whenever the dataset's files may have, at far less cost than reading them."""
    if dataset.source is None:
        return digest((PACKAGE / "data" / "generated.py").read_bytes())
    files = dataset.files(data)
    if not files or not all(file.is_file() for file in files):
        return ANY_ORIGIN
    if isinstance(dataset.source, Tables):
        return digest(repr(dataset.source), *(file.read_bytes() for file in files))
    return digest([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files])


@dataclass
class Inventory:
    done: dict[Trial, Record] = field(default_factory=dict)
    damaged: list[str] = field(default_factory=list)  # keys


def take_inventory(
    study: Study, store: Store, fingerprints: dict[str, str], arrived: list[Record] | None = None
) -> Inventory:
    """`arrived` holds records that count although they are not in the store yet."""
    inventory, others = Inventory(), {record["key"]: record for record in arrived or ()}
    for trial in study.trials:
        if trial.dataset.name in fingerprints:
            key = trial.key(fingerprints[trial.dataset.name])
            try:
                if record := store.get(key) or others.get(key):
                    # The defaults that a variant differs from can change after it was trained.
                    inventory.done[trial] = record | {"variant": trial.variant}
            except DamagedRecordError:
                inventory.damaged.append(key)
    return inventory
