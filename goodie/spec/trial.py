"""A trial: one method with its settings, on one dataset, mask, rate and seed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from goodie.errors import UserError, choose
from goodie.files import digest
from goodie.spec.dataset import Dataset, SplitRule
from goodie.spec.listing import Listing
from goodie.spec.method import Mask, Method
from goodie.spec.metrics import headline
from goodie.spec.pooled import pooled_defaults
from goodie.spec.settings import spell
from goodie.spec.task import TASKS

if TYPE_CHECKING:
    from goodie.spec.search import Search

MOST_SEEDS = 1000
# The first release's keys name no split. They stand for the default one, and here for these.
_IMPLIED_SPLITS = {"coauthor-cs": SplitRule(5000), "synthetic": SplitRule(250)}


class Condition(NamedTuple):
    """A point of a study's grid. Its trials with one seed share their inputs."""

    dataset: str
    task: str
    mask: str | None  # None, like the rate, for methods that see no features
    missing_rate: float | None


@dataclass(frozen=True, eq=False)
class Trial:
    task: str
    dataset: Dataset
    method: Method
    mask: Mask | None
    missing_rate: float | None
    seed: int
    settings: Mapping[str, Any]
    variant: str  # the settings that differ from the method's defaults
    # Its place in a study, which shapes no result.
    listed: tuple[Listing, ...] = ()
    is_projected: bool = False  # its Z is kept as t-SNE coordinates
    is_candidate: bool = False
    search: "Search | None" = None  # until that has picked, this trial only holds a place
    pinned: tuple[str, ...] = ()  # settings that the pick leaves alone

    @property
    def place(self) -> tuple[Dataset, Method, str, Mask | None, float | None, int]:
        return self.dataset, self.method, self.task, self.mask, self.missing_rate, self.seed

    def changed(self, changes: Mapping[str, Any]) -> "Trial":
        return make_trial(*self.place, changes, self.settings)

    @cached_property
    def condition(self) -> Condition:
        mask = self.mask.name if self.mask else None
        return Condition(self.dataset.name, self.task, mask, self.missing_rate)

    @property
    def observed(self) -> float:
        return 1 - (self.missing_rate or 0)

    @property
    def metric(self) -> str:
        return self.dataset.metric if TASKS[self.task].on_labels else headline(self.task)

    @property
    def self_loops(self) -> bool:
        return "self_loops" not in TASKS[self.task].settings or self.settings.get(
            "self_loops", True
        )

    @property
    def needs_no_mask(self) -> bool:
        """Nothing or everything is hidden, so the same trial under another mask may stand in."""
        return bool(self.mask and self.mask.plain_ends and self.missing_rate in (0, 1))

    @cached_property
    def identity(self) -> str:
        """All that shapes the result, but the dataset's content.

        Whatever has the value that earlier records imply is left out, so they keep their keys.
        """
        known = self.method.settings_for(self.task)
        settings = {k: value for k, value in self.settings.items() if value != known[k].implied}
        revision = self.mask.revision if self.mask else "1"
        axes = key_axes(self.condition, self.dataset.split_text, self.metric, revision)
        if self.search:
            axes["search"] = [self.search.identity, *self.pinned]
        return identify(
            self.condition, self.seed, self.method.name, self.method.version, settings, axes
        )

    def key(self, fingerprint: str) -> str:
        """The record's name in the store, for the dataset with that content."""
        return digest(self.identity, fingerprint)

    @property
    def former(self) -> "Trial | None":
        """What a study that asks for this trial trained before a default changed."""
        known, former = self.method.settings_for(self.task), self.method.former(self.task)
        changes = {
            k: value for k, value in former.items() if self.settings.get(k) == known[k].default
        }
        if not changes or self.search or self.is_candidate:
            return None
        listed = (
            one._replace(variant=spell_variant(parse_variant(one.variant) | changes))
            for one in self.listed
        )
        return replace(self.changed(changes), listed=tuple(listed))

    def columns(self) -> dict[str, Any]:
        """What a record says of its trial."""
        return self.condition._asdict() | {
            "mask": self.condition.mask or "",
            "method": self.method.name,
            "revision": self.method.revision,
            "variant": self.variant,
            "seed": self.seed,
            "split": self.dataset.split_text,
            "metric": self.metric,
            "settings": dict(self.settings),
        }

    def __str__(self) -> str:
        words = [self.dataset.name, self.method.name, self.variant, TASKS[self.task].tag]
        words += [self.mask.name, spell(self.missing_rate)] if self.mask else []
        return " ".join(filter(None, [*words, str(self.dataset.budget), f"seed {self.seed}"]))


def key_axes(cell: Condition, split: str, metric: str, mask_revision: str) -> dict[str, Any]:
    """The split's sizes, the metric and the mask's revision, where they aren't the implied ones."""
    axes = dict(_unusual_sizes(cell.dataset, split))
    if metric != headline(cell.task):
        axes["metric"] = metric
    if mask_revision != "1":
        axes["mask_revision"] = mask_revision
    return axes


@cache
def _unusual_sizes(dataset: str, split: str) -> dict[str, Any]:
    sizes = {k: int(v) if v.isdecimal() else v for k, v in parse_variant(split).items()}
    implied = {} if split.startswith("given") else vars(_IMPLIED_SPLITS.get(dataset, SplitRule()))
    return {name: size for name, size in sizes.items() if size != implied.get(name)}


def identify(
    cell: Condition, seed: int, method: str, version: str, settings: object, axes: Mapping[str, Any]
) -> str:
    return digest([*cell, seed], method, version, settings, *([axes] if axes else []))


def default_settings(
    dataset: Dataset, method: Method, task: str, mask: Mask | None
) -> dict[str, Any]:
    if not dataset.budget.pooled:
        return method.defaults(task, dataset.defaults(task, mask.name if mask else None))
    if not TASKS[task].on_labels:
        raise UserError(f"The task {task} is not scored on labels, so they can't be pooled.")
    if method.needs_validation:
        raise UserError(f"{method.name} needs a validation set, so it can't have pooled labels.")
    defaults = pooled_defaults(method, dataset.size.nodes)
    # A built-in dataset's settings were tuned on labels that a small budget doesn't have.
    given = dataset.settings if dataset.fingerprint else {}
    return defaults | {name: given[name] for name in method.takes if name in given}


def make_trial(
    dataset: Dataset,
    method: Method,
    task: str,
    mask: Mask | None,
    missing_rate: float | None,
    seed: int,
    changes: Mapping[str, Any],
    start: Mapping[str, Any] | None = None,
) -> Trial:
    """With `changes` to the defaults, or to the parsed settings `start`."""
    if task not in method.tasks:
        raise UserError(f"The method {method.name} doesn't do the {task} task.")
    method = method.on(task)
    if dataset.size.nodes and not dataset.size.classes:
        _check_needs_no_labels(dataset, method, task, mask)
    if not method.sees_features:
        mask = missing_rate = None
    known = method.settings_for(task)
    defaults = default_settings(dataset, method, task, mask)
    settings = defaults | dict(start or {})
    for spelled, text in changes.items():
        if not known:
            raise UserError(f"The method {method.name} has no settings, so {spelled} can't be set.")
        name = choose(f"{method.name} setting", spelled, known)
        if isinstance(text, list):  # for the folds of pooled labels to choose from
            settings[name] = [known[name].parse(name, one) for one in text]
            continue
        value = known[name].parse(name, text)
        settings[name] = defaults[name] if value and value == known[name].default_word else value
    settings = method.effective(settings)
    variant = spell_variant({k: value for k, value in settings.items() if value != defaults[k]})
    return Trial(task, dataset, method, mask, missing_rate, seed, settings, variant)


def _check_needs_no_labels(dataset: Dataset, method: Method, task: str, mask: Mask | None) -> None:
    needs = {
        f"the task {task}": TASKS[task].on_labels,
        f"the method {method.name}": method.needs_labels,
        f"the mask {mask and mask.name}": mask and mask.needs_labels and method.sees_features,
    }
    if needing := [name for name, does in needs.items() if does]:
        raise UserError(f"The dataset {dataset.name} has no label, and {needing[0]} needs one.")


def spell_variant(changes: Mapping[str, Any]) -> str:
    return ",".join(f"{name}={spell(changes[name])}" for name in sorted(changes))


def parse_variant(variant: str) -> dict[str, Any]:
    return dict(pair.split("=", 1) for pair in variant.split(",") if "=" in pair)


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


def spell_seeds(seeds: Iterable[int]) -> str:
    """The shortest form that `parse_seeds` reads."""
    in_a_row = groupby(enumerate(sorted(set(seeds))), lambda pair: pair[1] - pair[0])
    spans = ([seed for _, seed in pairs] for _, pairs in in_a_row)
    return ",".join(f"{span[0]}" + (f"-{span[-1]}" if len(span) > 1 else "") for span in spans)
