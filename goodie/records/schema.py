"""A record, which is one trial's result.

A new column needs only its line here: earlier records read as empty in it. `FORMAT` is raised only
when a column changes its meaning, and `complete` then converts the earlier formats.
"""

import json
import math
from collections.abc import Callable
from typing import Any

from goodie.errors import UserError
from goodie.spec.metrics import MEASURES

Record = dict[str, Any]
Check = Callable[[Record], str]  # says what is wrong with it, or ""
FORMAT = 1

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
# Every file has the first release's columns, so an absent one of those was renamed or deleted.
FIRST_COLUMNS = """task dataset method variant mask missing_rate seed val_accuracy test_accuracy
    test_macro_f1 val_auc test_auc test_ap attention_labels attention_features epochs best_epoch
    train_seconds train_cpu_seconds seconds cpu_seconds observed_entries nodes edges features
    classes train_size val_size test_size settings chosen device hardware threads versions commit
    source revision fingerprint key format""".split()  # noqa: SIM905
REQUIRED = ("task", "dataset", "method", "seed", "settings", "fingerprint", "key", "format")
_ALWAYS_MEASURED = {
    "node": ("val_accuracy", "test_accuracy", "test_macro_f1"),
    "link": ("val_auc", "test_auc", "test_ap"),
}
_EMPTY: Record = {name: "" if read is str else None for name, read in COLUMNS.items()}
_HIGHEST = {name: math.inf if one.is_loss else one.scale for name, one in MEASURES.items()}


def complete(fields: Record, place: object = "A record") -> Record:
    """`fields` with every column in order, and then any that a later goodie added."""
    if (fields.get("format") or FORMAT) > FORMAT:
        raise UserError(f"{place} was written by a newer goodie. Upgrade to read it.")
    return _EMPTY | fields


def impossible_value(record: Record) -> str:
    """The first that no trial could give, in words, or ""."""
    if record["task"] not in _ALWAYS_MEASURED:
        return f"'{record['task']}' is not a task."
    if not isinstance(record["settings"], dict):
        return "the settings are not a JSON object."
    for name in _ALWAYS_MEASURED[record["task"]]:
        if record[name] is None:
            return f"the {name} is empty."
    for name, highest in _HIGHEST.items():
        if (value := record[name]) is not None and not (0 <= value <= highest and value < math.inf):
            allowed = f"from 0 to {highest}" if highest < math.inf else "finite, and not negative"
            return f"the {name} is {value:.12g}, and must be {allowed}."
    return ""


def is_users(record: Record) -> bool:
    """A user's method has a hash as its revision. Its name may since have become a built-in one."""
    return len(record["revision"]) == 16
