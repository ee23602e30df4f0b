"""Whether a record is what its key says. A trial finds its record by the key alone."""

from collections.abc import Iterator
from itertools import combinations, product

from goodie.data.datasets import DATASETS
from goodie.files import digest
from goodie.methods import METHODS
from goodie.records.schema import Record, impossible_value, is_users
from goodie.spec.metrics import headline
from goodie.spec.settings import SHARED
from goodie.spec.task import TASKS
from goodie.spec.trial import Condition, identify, key_axes
from goodie.study.script import MARKS

_MASK_REVISIONS = [str(number) for number in range(1, 30)]  # no column has it


def fault(record: Record) -> str:
    """What is wrong with a record, or ""."""
    if wrong := impossible_value(record):
        return wrong
    if record["key"] not in _possible_keys(record):
        return (
            f"the key {record['key']} is not that of its dataset, method, settings, mask, rate and "
            "seed. A column may have been edited, or sorted apart from the others."
        )
    # A user's split may leave one class to test on, and so no AUC. No built-in one does.
    if record["dataset"] in DATASETS and not is_users(record) and record["metric"]:
        for name in (f"{part}_{record['metric']}" for part in ("val", "test")):
            if record.get(name) is None:
                return f"the {name} is empty."
    return ""


def _possible_keys(record: Record) -> Iterator[str]:
    """The usual one first. The others differ in what a key has and the columns don't."""
    name, task, settings = record["method"], record["task"], record["settings"]
    known = {
        **SHARED,
        **TASKS[task].settings,
        **(METHODS[name].settings if name in METHODS else {}),
    }
    # A user's setting of the same name has no implied value, and stays in the key.
    implied = [key for key in settings if key in known and settings[key] == known[key].implied]
    omitted = [some for n in range(len(implied), -1, -1) for some in combinations(implied, n)]
    cell = Condition(record["dataset"], task, record["mask"] or None, record["missing_rate"])
    metric = record["metric"] or headline(task)
    for mask_revision, mark, left_out in product(_MASK_REVISIONS, MARKS, omitted):
        kept = {key: value for key, value in settings.items() if key not in left_out}
        axes = key_axes(cell, record["split"], metric, mask_revision)
        identity = identify(cell, record["seed"], name, record["revision"] + mark, kept, axes)
        yield digest(identity, record["fingerprint"])
