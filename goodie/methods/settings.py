"""Every setting of the built-in methods: its valid values, and its default for each dataset."""

import csv
import math
from contextlib import suppress
from functools import cache
from typing import Any

import click

from goodie.data.catalog import Dataset
from goodie.errors import UserError, choose
from goodie.paths import PUBLISHED

MASKS = ("uniform", "structural")
TASKS = ("node", "link")
FUSIONS = ("attention", "random", "sum", "mean", "concat")
CONTRASTS = ("pseudocon", "none", "supcon", "weak", "strong", "exact", "scaled")

_CHOICES = {
    "fusion": FUSIONS,
    "contrast": CONTRASTS,
    "label_step": ("residual", "restore"),
    "aggregation": ("mean", "symmetric"),
}
_POSITIVE = click.FloatRange(0, min_open=True)
_TYPES: dict[str, click.ParamType[Any]] = {
    "alpha": click.FloatRange(0, 1),
    "tau": _POSITIVE,
    "lambda": click.FloatRange(0),
    "learning_rate": _POSITIVE,
    "hidden": click.IntRange(1, 4096),
    "dropout": click.FloatRange(0, 1, max_open=True),
    "max_epochs": click.IntRange(1, 10**6),
    "patience": click.IntRange(1, 10**6),
    "output_activation": click.BOOL,
    "eval_dropout": click.BOOL,
    "autoscale": click.BOOL,
    "components": click.IntRange(1, 64),
    "decay": click.FloatRange(0, 1, min_open=True),
    "beta": click.FloatRange(0, 1),
    "gamma": click.FloatRange(0, 1),
}

_WORDS = {
    "true": True,
    "yes": True,
    "on": True,
    "false": False,
    "no": False,
    "off": False,
    "null": None,
}

_PROTOCOL: dict[str, dict[str, Any]] = {
    "node": {
        "learning_rate": 0.005,
        "hidden": 64,
        "dropout": 0.5,
        "max_epochs": 10_000,
        "patience": 200,
    },
    "link": {
        "learning_rate": 0.01,
        "hidden": 32,
        "dropout": 0.0,
        "max_epochs": 1000,
        "patience": 200,
    },
}
EXACT_UP_TO = 20_000  # nodes; the paper uses the scaled loss on its larger graphs


DATASET_KEYS = ("alpha", "tau", "lambda", "contrast", *_PROTOCOL["node"])


def parse(key: str, value: object) -> Any:
    """The value of a built-in setting, in its one canonical form."""
    if key in _CHOICES:
        return choose(key, value, _CHOICES[key])
    try:
        parsed = _TYPES[key].convert(str(value).strip(), None, None)
    except click.BadParameter as error:
        raise UserError(f"The setting {key} is wrong: {error.message}") from None
    if not math.isfinite(parsed):
        raise UserError(f"The setting {key} is wrong: {value} is not a finite number.")
    return parsed


def parse_free(text: object) -> Any:
    """A setting that only a user's method knows: a number, a YAML word, or else text."""
    if (word := str(text).lower()) in _WORDS:
        return _WORDS[word]
    for read in (int, float):
        with suppress(ValueError):
            if math.isfinite(value := read(word)):
                return value
    return text


@cache
def published_settings() -> dict[str, dict[str, str]]:
    with (PUBLISHED / "hyperparameters.csv").open(encoding="utf-8") as file:
        return {row["dataset"]: row for row in csv.DictReader(file)}


def defaults(dataset: Dataset, task: str, mask: str | None) -> dict[str, Any]:
    """The paper's settings for one of its datasets, and ours for any other."""
    if row := published_settings().get(dataset.name):
        own: dict[str, Any] = {
            "alpha": float(row["alpha"]),
            "tau": float(row["tau"]),
            "lambda": float(row[f"lambda_{mask or 'uniform'}"]),
            "contrast": "scaled" if row["scaled"] == "true" else "exact",
        }
    else:
        form = "exact" if dataset.size.nodes <= EXACT_UP_TO else "scaled"
        own = {"alpha": 0.9, "tau": 0.01, "lambda": 0.001, "contrast": form}
    settings = own | _PROTOCOL[task] | dict(dataset.settings)
    return settings | {"lambda": 0.0} if task == "link" else settings
