"""A setting with its valid values, and the settings that several methods share."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from goodie.errors import UserError, choose

_WORDS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_FLAGS = _WORDS | dict.fromkeys("1ty", True) | dict.fromkeys("0fn", False)


@dataclass(frozen=True)
class Setting:
    """A flag, one of `choices`, or a number `within` an interval, of the default's type.

    For a setting that is added to a method with records, `implied` is the value that they were
    trained with. That value stays out of a trial's key, so nothing is trained again.
    """

    default: Any
    within: str = "(-inf, inf)"
    choices: tuple[str, ...] = ()
    default_word: str | None = None  # a choice that means the dataset's default
    implied: Any = ...
    needs: str = ""  # a flag; while that is off, this setting does nothing and is left out
    unranked: str = ""  # why a method is not ranked while this is on

    def parse(self, name: str, value: object) -> Any:
        """The value in its one canonical form."""
        if self.choices:
            return choose(name, value, self.choices)
        text, kind = str(value).strip().lower(), type(self.default)
        if kind is bool:
            return _FLAGS[choose(f"value of {name}", text, _FLAGS)]
        with suppress(ValueError):
            number, (low, high) = kind(text), map(float, self.within[1:-1].split(","))
            closed_ends = ([low] if self.within[0] == "[" else []) + (
                [high] if self.within[-1] == "]" else []
            )
            if low < number < high or number in closed_ends:
                return number
        wanted = f"a {'whole' if kind is int else 'finite'} number in {self.within}"
        raise UserError(f"The setting {name} is wrong: {value} is not {wanted}.")


class Free(Setting):
    """A setting that only a user's method knows: a number, a YAML word, or else text."""

    def parse(self, name: str, value: object) -> Any:
        if (word := str(value).lower()) in (*_WORDS, "null"):
            return _WORDS.get(word)
        for read in (int, float):
            with suppress(ValueError, OverflowError):
                if math.isfinite(number := read(word)):
                    return number
        return value


@dataclass(frozen=True)
class Subset(Setting):
    """One or more of `choices`, joined by +."""

    retired: tuple[str, ...] = ()  # choices that stored studies may name, and that do nothing

    def parse(self, name: str, value: object) -> Any:
        given = (one for one in str(value).split("+") if one.strip().lower() not in self.retired)
        parts = {choose(name, part, self.choices) for part in given}
        return "+".join(sorted(parts - {self.default})) or self.default


FUSIONS = ("attention", "random-half", "random", "sum", "mean", "concat")
# The exact loss, and those that keep some of its pairs. `strong` has the neutral ones too.
PAIRWISE = ("exact", "strong-only", "neutral", "weak", "strong")
CONTRASTS = ("pseudocon", "none", "supcon", *PAIRWISE, "scaled", "repulsion")

# A task, and then a dataset, can give these other defaults.
SHARED = {
    "alpha": Setting(0.9, "[0, 1]"),
    "tau": Setting(0.01, "(0, inf)"),
    "lambda": Setting(0.001, "[0, inf)"),
    "contrast": Setting("exact", choices=CONTRASTS, default_word="pseudocon"),
    "learning_rate": Setting(0.005, "(0, inf)"),
    "weight_decay": Setting(0.0, "[0, inf)", implied=0.0),
    "hidden": Setting(64, "[1, 4096]"),
    "dropout": Setting(0.5, "[0, 1)"),
    "max_epochs": Setting(10_000, "[1, 1000000]"),
    "patience": Setting(200, "[1, 1000000]"),
}
BACKBONE = Setting("mean-2", choices=("mean-2", "symmetric-3"), implied="mean-2")
LOOP = ("learning_rate", "weight_decay", "hidden", "max_epochs", "patience")
NETWORK = (*LOOP, "dropout")
GOODIE_TAKES = (*LOOP, "alpha", "tau", "lambda", "contrast")
# A search takes the earlier values first.
NETWORK_GRID = {"learning_rate": (0.005, 0.0001, 0.001, 0.02), "weight_decay": (0, 5e-4)}


def parse(name: str, value: object) -> Any:
    return SHARED[name].parse(name, value)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def spell(value: object) -> str:
    """The one spelling of a value in variants, labels and file names."""
    if isinstance(value, list):
        return "|".join(map(spell, value))
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)
