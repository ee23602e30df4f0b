"""Records as a study lists them: a row for each name that one has, with the study's measure."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from goodie.data.datasets import DATASETS
from goodie.methods import METHODS
from goodie.records.about import About
from goodie.records.schema import Record, is_users
from goodie.spec.budget import Budget
from goodie.spec.dataset import SplitRule
from goodie.spec.listing import Listing, parse_listings
from goodie.spec.metrics import METRICS, headline
from goodie.spec.trial import parse_variant, spell_variant

# `method` and `dataset` are the study's names for the built-in `algorithm`, if it is one, and for
# `graph` under its budget.
ADDED = ["part", "algorithm", "graph", "measure", "score", "val_score"]


def listings(record: Record) -> list[Listing]:
    return parse_listings(record.get("listed_as") or "") or [
        Listing(record["method"], _by_todays_defaults(record))
    ]


@cache
def budget(split: str) -> Budget:
    """Beyond what the paper's split rule sets."""
    found = Budget.read(split)
    is_usual = found.per_class == SplitRule().per_class and not split.startswith("given")
    return replace(found, per_class=None) if is_usual else found


def rows(record: Record, about: About) -> Iterator[Record]:
    own = record.get("metric") or headline(record["task"])
    name = ", ".join(filter(None, [record["dataset"], str(budget(record["split"]))]))
    for one in listings(record):
        asked = about.appendix.get(one.part[0], about).measure if one.part else about.measure
        measure = (
            asked if asked and METRICS[asked].applies(record["task"], record["classes"]) else own
        )
        yield record | {
            "part": "/".join(one.part),
            "method": one.name,
            "algorithm": "" if is_users(record) else record["method"],
            "variant": one.variant,
            "dataset": name,
            "graph": record["dataset"],
            "measure": measure,
            "score": _points(record, "test", measure),
            "val_score": _points(record, "val", own),
        }


def _points(record: Record, part: str, name: str) -> float | None:
    """Out of 100, so that one graph's AUC stands beside another's accuracy."""
    metric, value = METRICS[name], record.get(f"{part}_{name}")
    return value if value is None or metric.is_loss else value * (100 // metric.scale)


def _by_todays_defaults(record: Record) -> str:
    """What an earlier release ran as a default is a variant, if that default has changed."""
    method = METHODS.get(record["method"])
    # An own dataset can set any default. A record with a split was described by today's rules.
    if not method or (record["split"] and record["dataset"] not in DATASETS):
        return record["variant"]
    used, former = method.recorded(record["settings"]), method.former(record["task"])
    kept = {name: value for name, value in former.items() if used.get(name) == value}
    return spell_variant(parse_variant(record["variant"]) | kept) if kept else record["variant"]
