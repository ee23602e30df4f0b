"""A record, which is one trial's result.

A new column needs only its line here: earlier records read as empty in it.
"""

import json
import math
from collections.abc import Callable
from typing import Any

from goodie.records.migrations import FIRST_MEASURES, upgraded
from goodie.spec.metrics import MEASURES

Record = dict[str, Any]
Check = Callable[[Record], str]  # says what is wrong with it, or ""

# Each column, with the function that reads it from text. An empty one is None or "".
COLUMNS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("task", "dataset", "method", "variant", "mask"), str),
    "missing_rate": float,
    "seed": int,
    **dict.fromkeys((*MEASURES, "attention_labels", "attention_features", "attention_std"), float),
    **dict.fromkeys(("epochs", "best_epoch"), int),
    **dict.fromkeys(("train_seconds", "train_cpu_seconds", "seconds", "cpu_seconds"), float),
    **dict.fromkeys(("observed_entries", "nodes", "edges", "features", "classes"), int),
    **dict.fromkeys(("train_size", "val_size", "test_size"), int),
    **dict.fromkeys(("split", "metric", "listed_as"), str),
    **dict.fromkeys(("settings", "chosen"), json.loads),
    **dict.fromkeys(("device", "hardware"), str),
    "threads": int,
    **dict.fromkeys(("versions", "commit", "source", "revision", "fingerprint", "key"), str),
    "format": int,
}
REQUIRED = ("task", "dataset", "method", "seed", "settings", "fingerprint", "key", "format")
_EMPTY: Record = {name: "" if read is str else None for name, read in COLUMNS.items()}
_HIGHEST = {name: math.inf if one.is_loss else one.scale for name, one in MEASURES.items()}


def complete(fields: Record, place: object = "A record") -> Record:
    """`fields` with every column in order, and then any that a later goodie added."""
    return _EMPTY | upgraded(fields, place)


def impossible_value(record: Record) -> str:
    """The first that no trial could give, in words, or ""."""
    if record["task"] not in FIRST_MEASURES:
        return f"'{record['task']}' is not a task."
    if not isinstance(record["settings"], dict):
        return "the settings are not a JSON object."
    for name in FIRST_MEASURES[record["task"]]:
        if record[name] is None:
            return f"the {name} is empty."
    for name, highest in _HIGHEST.items():
        if (value := record[name]) is not None and not (0 <= value <= highest and value < math.inf):
            allowed = f"from 0 to {highest}" if highest < math.inf else "finite, and not negative"
            return f"the {name} is {value:.12g}, and must be {allowed}."
    return ""


def is_users(record: Record) -> bool:
    """A user's method has a hash as its revision. Its name may be a built-in one too."""
    return len(record["revision"]) == 16
