"""A label budget: how many of a split's labels a trial may use."""

import re
from contextlib import suppress
from dataclasses import dataclass

from goodie.errors import UserError
from goodie.spec.settings import counted

AS_TRAINING, NONE = "train", "none"  # validation sizes


@dataclass(frozen=True)
class Budget:
    """None leaves a part as the dataset's split has it."""

    per_class: int | None = None
    validation: int | str | None = None
    pooled: bool = False  # a method gets the training and validation labels as one set

    @staticmethod
    def parse(per_class: object, validation: object, pooled: bool = False) -> "Budget":
        labels = _size("labels_per_class", per_class, ("default",))
        nodes = _size("validation_size", validation, ("all", AS_TRAINING, NONE))
        if nodes == NONE and not pooled:
            raise UserError("validation_size can be none only where the labels are pooled.")
        if nodes == NONE and labels == 1:
            raise UserError("One label a class leaves none to hold out. Pool two or more.")
        return Budget(
            labels if isinstance(labels, int) else None, None if nodes == "all" else nodes, pooled
        )

    @staticmethod
    def read(split: str) -> "Budget":
        """From a record's description of its split."""
        found = dict(re.findall(r"(\w+)=(\w+)", split))
        sizes = found.get("per_class", "default"), found.get("validation", "all")
        return Budget.parse(*sizes, "pooled" in found)

    def __str__(self) -> str:
        """For readers, and "" for no budget."""
        labels = f"{counted(self.per_class, 'label')} a class" if self.per_class else ""
        size = "as many" if self.validation == AS_TRAINING else self.validation
        if not self.pooled:
            return ", ".join(filter(None, [labels, f"{size} to validate" if size else ""]))
        more = "" if size == NONE else f" and {size} more" if size else " and the validation set"
        return f"{labels or 'the training set'}{more}, pooled"


def _size(name: str, text: object, words: tuple[str, ...]) -> int | str:
    if (word := str(text).strip().lower()) in words:
        return word
    with suppress(ValueError):
        if int(word) > 0:
            return int(word)
    raise UserError(f"{name} is a whole number from 1, or {' or '.join(words)}, and not '{text}'.")
