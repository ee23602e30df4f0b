"""A dataset, as far as it is known before it is read."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from goodie.errors import UserError
from goodie.spec.budget import Budget
from goodie.spec.settings import SHARED, spell
from goodie.spec.task import TASKS

EXACT_UP_TO = 20_000  # nodes; the paper uses the scaled loss on its larger graphs


@dataclass(frozen=True)
class Size:
    nodes: int
    edges: int
    features: int
    classes: int


@dataclass(frozen=True)
class SplitRule:
    """How the seed splits the nodes. Keys omit a field at its default, so never change one here."""

    development: int = 1500  # nodes that training and validation share
    per_class: int = 20  # of them for training


class Source(Hashable, Protocol):
    def files(self, data: Path | None) -> list[Path]:
        """What it is read from, unless it is downloaded."""

    def load(self, title: str, data: Path | None) -> Any:
        """The `Graph`."""


@dataclass(frozen=True)
class Dataset:
    name: str
    title: str
    size: Size
    source: Source
    split: SplitRule | None = field(default_factory=SplitRule)  # None: the graph brings its own
    settings: Mapping[str, Any] = field(default_factory=dict)  # its defaults for shared settings
    by_mask: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # and under one mask
    published: str = ""  # the fingerprint of what a download gives, where that is known
    fingerprint: str = ""  # of a user's tables, which are read with the study
    notes: tuple[str, ...] = ()  # how they were read
    metric: str = "accuracy"  # of its node task: validation stops and picks by it
    budget: Budget = field(default_factory=Budget)

    def budgeted(self, budget: Budget) -> "Dataset":
        """The split rule's own number of labels is no budget, so those trials keep their keys."""
        if budget.validation == 1 and self.metric == "auc":
            raise UserError(
                f"{self.name} is scored by AUC, which needs a validation_size of 2 or more."
            )
        is_usual = self.split is not None and budget.per_class == self.split.per_class
        budget = replace(budget, per_class=None) if is_usual else budget
        return self if budget == self.budget else replace(self, budget=budget)

    @cached_property
    def split_text(self) -> str:
        """For a record. `Budget.read` reads it."""
        sizes = asdict(self.split) if self.split else {}
        sizes |= {name: size for name, size in asdict(self.budget).items() if size}
        return ",".join(
            (["given"] if not self.split else []) + [f"{k}={spell(v)}" for k, v in sizes.items()]
        )

    def load(self, data: Path | None = None) -> Any:
        return self.source.load(self.title, data)

    def defaults(self, task: str, mask: str | None) -> dict[str, Any]:
        shared = {name: setting.default for name, setting in SHARED.items()}
        shared["contrast"] = "exact" if self.size.nodes <= EXACT_UP_TO else "scaled"
        tuned = {**self.settings, **self.by_mask.get(mask or "", {})}
        return {**shared, **TASKS[task].defaults, **tuned, **TASKS[task].overrides}
