"""All that files of earlier releases need. It is applied on reading, and rewrites none of them.

What shapes a key is declared beside the key: see `Setting.implied` and `Task.former`.
"""

from typing import Any

from goodie.errors import UserError
from goodie.spec.metrics import METRICS

FORMAT = 1  # raised only when a column changes its meaning; `upgraded` then converts the others

# Every file has these columns, so an absent one was renamed or deleted. Later ones read as empty.
FIRST_COLUMNS = """task dataset method variant mask missing_rate seed val_accuracy test_accuracy
    test_macro_f1 val_auc test_auc test_ap attention_labels attention_features epochs best_epoch
    train_seconds train_cpu_seconds seconds cpu_seconds observed_entries nodes edges features
    classes train_size val_size test_size settings chosen device hardware threads versions commit
    source revision fingerprint key format""".split()  # noqa: SIM905
FIRST_MEASURES = {
    "node": ("val_accuracy", "test_accuracy", "test_macro_f1"),
    "link": ("val_auc", "test_auc", "test_ap"),
}
# 9c7e697 wrote a hash of its whole source where later releases write "checked".
CHECKED = (
    "checked",
    "15b8270c2b42f8a8",
    "4433d934f6ea0c4d",
    "95322bdc27fd2a56",
    "a1f3d882770b1cb5",
)


def upgraded(record: dict[str, Any], place: object) -> dict[str, Any]:
    if (record.get("format") or FORMAT) > FORMAT:
        raise UserError(f"{place} was written by a newer goodie. Upgrade to read it.")
    return record


def predates(record: dict[str, Any], metric: str) -> bool:
    """Whether it was made before that metric was recorded."""
    if not METRICS[metric].applies(record["task"], record["classes"]):
        return False
    # An AUC is also empty where the test set has one class, so a column as old as it decides.
    witness = {"auc": "log_loss", "linked_auc": "mrr"}.get(metric, metric)
    return record[f"test_{witness}"] is None and record[f"test_{metric}"] is None


def about(given: dict[str, Any]) -> dict[str, Any]:
    """Of `study.json`. bbb8bb9 wrote `is_paper`."""
    return {"paper": given.get("is_paper", False)} | given


def fingerprints(given: str | list[str]) -> list[str]:
    """Of the store's note on a dataset. 9c7e697 wrote one alone."""
    return [given] if isinstance(given, str) else given
