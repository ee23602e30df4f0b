"""Whether a record can be trained again, and whether the result then agrees."""

from goodie.data.catalog import DATASETS
from goodie.methods.registry import METHODS
from goodie.study.records import METRICS, Record
from goodie.study.trial import Trial, make_trial

# Other kernels round differently. Early stopping can then pick another epoch, as a new seed would.
POINTS_ELSEWHERE = 3.0
AUC_ELSEWHERE = 0.03
_ROUNDING = ("device", "hardware", "threads", "versions")


def is_built_in(record: Record) -> bool:
    return record["dataset"] in DATASETS and record["method"] in METHODS


def trial_of(record: Record) -> Trial:
    dataset, method = DATASETS[record["dataset"]], METHODS[record["method"]]
    cell = (record[name] for name in ("task", "mask", "missing_rate", "seed"))
    task, mask, rate, seed = cell
    return make_trial(dataset, method, task, mask or None, rate, seed, record["settings"])


def same_rounding(stored: Record, fresh: Record) -> bool:
    return all(stored[name] == fresh[name] for name in _ROUNDING)


def mismatches(stored: Record, fresh: Record) -> list[str]:
    """On the same hardware and libraries a metric must be equal, and elsewhere close."""
    exact = same_rounding(stored, fresh)
    allowed = {
        name: 1e-6 if exact else AUC_ELSEWHERE if name.endswith(("auc", "ap")) else POINTS_ELSEWHERE
        for name in METRICS
        if fresh[name] is not None and (exact or name != "test_macro_f1")
    }
    allowed |= {"observed_entries": 0} | ({"epochs": 0} if exact else {})
    found = [
        f"{name} {stored[name]} is now {fresh[name]}"
        for name, tolerance in allowed.items()
        if stored[name] is None or not abs(stored[name] - fresh[name]) <= tolerance
    ]
    causes = {"revision": "the method has a new revision", "fingerprint": "the dataset differs"}
    return found and found + [
        cause for name, cause in causes.items() if stored[name] != fresh[name]
    ]
