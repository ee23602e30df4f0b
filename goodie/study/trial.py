"""A trial: one method with its settings, on one dataset, mask and seed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from goodie.data.catalog import Dataset
from goodie.errors import UserError, choose
from goodie.files import digest
from goodie.methods import settings as known
from goodie.methods.registry import Method, setting_names

MOST_SEEDS = 1000


@dataclass(frozen=True, eq=False)
class Trial:
    task: str
    dataset: Dataset
    method: Method
    mask: str | None  # None, like the rate, for a method that sees no features
    missing_rate: float | None
    seed: int
    settings: Mapping[str, Any]
    variant: str

    @property
    def cell(self) -> tuple[Any, ...]:
        """Trials of one cell share their inputs."""
        return self.dataset.name, self.task, self.mask, self.missing_rate, self.seed

    @cached_property
    def identity(self) -> str:
        return digest(self.cell, self.method.name, self.method.revision, self.settings)

    def key(self, fingerprint: str) -> str:
        """The record's name in the store, for the dataset with that content."""
        return digest(self.identity, fingerprint)

    def __str__(self) -> str:
        words = [
            self.dataset.name,
            self.method.name,
            self.variant,
            "link" if self.task == "link" else "",
            f"{self.mask} {spell(self.missing_rate)}" if self.mask else "",
            f"seed {self.seed}",
        ]
        return " ".join(filter(None, words))


def spell(value: object) -> str:
    """The one spelling of a value in variants and labels."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def resolve(
    method: Method, dataset: Dataset, task: str, mask: str | None, changes: Mapping[str, Any]
) -> tuple[dict[str, Any], str]:
    """All of a method's settings, and the variant: those that differ from its defaults."""
    if task not in method.tasks:
        raise UserError(f"The method {method.name} doesn't do the {task} task.")
    shared = known.defaults(dataset, task, mask)
    defaults = {key: (shared | dict(method.own))[key] for key in setting_names(method, task)}
    settings = dict(defaults)
    for name, value in changes.items():
        if not defaults:
            raise UserError(f"The method {method.name} has no settings, so {name} can't be set.")
        key = choose(f"{method.name} setting", name, defaults)
        free = key not in method.takes and not isinstance(method.entry, str)  # a user's own
        settings[key] = known.parse_free(value) if free else known.parse(key, value)
    if settings.get("contrast") == "pseudocon":
        settings["contrast"] = defaults["contrast"]
    changed = sorted(key for key in settings if settings[key] != defaults[key])
    return settings, ",".join(f"{key}={spell(settings[key])}" for key in changed)


def make_trial(
    dataset: Dataset,
    method: Method,
    task: str = "node",
    mask: str | None = "uniform",
    missing_rate: float | None = 0.9999,
    seed: int = 0,
    changes: Mapping[str, Any] | None = None,
) -> Trial:
    if not method.sees_features:
        mask = missing_rate = None
    settings, variant = resolve(method, dataset, task, mask, changes or {})
    return Trial(task, dataset, method, mask, missing_rate, seed, settings, variant)


def parse_rate(text: object) -> float:
    try:
        rate = float(str(text))
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise UserError(f"A missing rate is a number from 0 to 1, such as 0.5, and not '{text}'.")
    return abs(round(rate, 12))


def parse_seeds(text: object) -> list[int]:
    """Seeds such as `3`, `0-9` or `0-2,7`."""
    seeds: list[int] = []
    for part in re.split(r"[,;]", str(text)):
        bounds = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", part)
        span = range(int(bounds[1]), int(bounds[2] or bounds[1]) + 1) if bounds else range(0)
        if not span:
            raise UserError(f"Seeds are written as 3, 0-9 or 0-2,7, and not '{text}'.")
        if len(seeds) + len(span) > MOST_SEEDS:
            raise UserError(f"'{text}' is more than the limit of {MOST_SEEDS} seeds.")
        seeds += span
    return list(dict.fromkeys(seeds))
