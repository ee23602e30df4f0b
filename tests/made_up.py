"""Records with chosen scores, for the analysis."""

from goodie.analysis.runs import Runs
from goodie.files import digest
from goodie.methods import METHODS
from goodie.records.about import About
from goodie.records.schema import complete

SETTINGS = {"lambda": 1.0, "contrast": "exact", "fusion": "attention"}
HAIR = 2**-20  # a spread that shows in no digit, yet makes seeds more than repeats


def own(records, **about):
    return Runs.of(records, about=About("mine", **about))


def cell(method, accuracy, dataset="cora", rate=0.9999, seeds=10, spread=0.0, **more):
    blind = method in METHODS and not METHODS[method].sees_features
    fields = {"task": "node", "dataset": dataset, "method": method, "device": "cpu", "epochs": 10}
    fields |= {"mask": "" if blind else "uniform", "missing_rate": None if blind else rate}
    fields |= {"settings": SETTINGS, "val_accuracy": accuracy, "format": 1}
    fields |= {"test_macro_f1": accuracy, "fingerprint": "made up"} | more
    means = {"test_accuracy": accuracy} | {k: v for k, v in more.items() if k == "test_log_loss"}
    scores = (
        {"seed": s} | {k: v + spread * (-1) ** s for k, v in means.items()} for s in range(seeds)
    )
    return [complete(fields | one | {"key": digest(fields, one["seed"])}) for one in scores]


def variants(key, values, accuracy, **more):
    return [
        r for value in values for r in cell("goodie", accuracy, variant=f"{key}={value}", **more)
    ]


def scaled(accuracies, **more):
    """The scaled loss at each λ, with its validation and its test accuracy."""
    names = {v: "contrast=scaled" + f",lambda={v:g}" * (v != 1) for v in accuracies}
    return [
        record
        for value, (val, test) in accuracies.items()
        for record in cell("goodie", test, variant=names[value], val_accuracy=val, **more)
    ]
