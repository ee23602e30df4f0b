"""Whether a record can be trained again, and whether the result then agrees."""

from goodie.data.datasets import DATASETS
from goodie.data.masks import MASKS
from goodie.methods import METHODS
from goodie.ops.partition import LOW_RANK_FROM
from goodie.records.schema import Record, is_users
from goodie.spec.budget import Budget
from goodie.spec.metrics import MEASURES, METRICS
from goodie.spec.trial import Trial, make_trial

_ROUNDING = ("device", "hardware", "threads", "versions")


def is_built_in(record: Record) -> bool:
    return record["dataset"] in DATASETS and record["method"] in METHODS and not is_users(record)


def is_repeatable(record: Record, device: str) -> bool:
    """A CPU and a card draw other dropout from one seed, and that is as another seed."""
    return record["device"] == device or not record["settings"].get("dropout")


def trial_of(record: Record) -> Trial:
    dataset, method = DATASETS[record["dataset"]], METHODS[record["method"]].on(record["task"])
    dataset = dataset.budgeted(Budget.read(record["split"]))
    place = (record["task"], MASKS.get(record["mask"]), record["missing_rate"], record["seed"])
    return make_trial(dataset, method, *place, method.recorded(record["settings"]))


def same_rounding(stored: Record, fresh: Record, content: str) -> bool:
    """`content` is the hash of the graph just read, which may be another copy of the dataset."""
    is_copy = stored["fingerprint"] != content and fresh["fingerprint"] != content
    trial = trial_of(stored)
    varies = trial.method.rounding_varies(trial)
    # So does that of a loss over all pairs, on a large graph.
    varies |= bool(trial.method.cost.pairs(trial)) and stored["nodes"] >= LOW_RANK_FROM
    return not (is_copy or varies) and all(stored[name] == fresh[name] for name in _ROUNDING)


def comparison(stored: Record, fresh: Record) -> str:
    """The headline metric, as stored and as found again."""
    name = fresh["metric"]
    digits, column = METRICS[name].digits, f"test_{name}"
    old = "none" if stored[column] is None else f"{stored[column]:.{digits}f}"
    return f"test {name} stored {old}, new {fresh[column]:.{digits}f}"


def mismatches(stored: Record, fresh: Record, exact: bool) -> list[str]:
    """With the same rounding a metric must be equal, and else close."""
    drifts = {name: 1e-6 if exact else metric.drift for name, metric in MEASURES.items()}
    allowed = {name: drift for name, drift in drifts.items() if drift and fresh[name] is not None}
    # A record that is older than a metric lacks it. None lacks the one that it stopped by.
    stopped_by = {f"{part}_{fresh['metric']}" for part in ("val", "test")}
    allowed = {k: v for k, v in allowed.items() if stored[k] is not None or k in stopped_by}
    allowed |= {"observed_entries": 0} | ({"epochs": 0} if exact else {})
    found = [
        f"{name} {stored[name]} is now {fresh[name]}"
        for name, tolerance in allowed.items()
        if stored[name] is None or not abs(stored[name] - fresh[name]) <= tolerance
    ]
    causes = {"revision": "the method has a new revision", "fingerprint": "the dataset differs"}
    return found and found + [why for name, why in causes.items() if stored[name] != fresh[name]]
