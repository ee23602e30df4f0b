"""The label column of a user's node table."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from goodie.data.graph import UNLABELLED
from goodie.errors import UserError
from goodie.tables.gaps import is_blank, sentinel_notes
from goodie.tables.numbers import is_number, numbers_of
from goodie.tables.sheet import Column, listed, plain
from goodie.tables.spelling import spelling_notes, unified

MOST_CLASSES = 1000
FEWEST_LABELS = 10
_PLACEHOLDERS = ("-1", "-99", "-999", "-9999", "unknown", "missing")


@dataclass(frozen=True)
class Labels:
    column: Column
    values: np.ndarray  # a class from 0 or UNLABELLED; if there are no classes, a number or NaN
    classes: list[str]
    notes: list[str]

    @property
    def known(self) -> np.ndarray:
        return self.values != UNLABELLED if self.classes else ~np.isnan(self.values)


def read_classes(given: Column, gaps: set[str]) -> Labels:
    column = unified(written := given.emptied(gaps))
    classes = sorted(set(column.texts) - {""})
    number = {name: index for index, name in enumerate(classes)}
    values = column.mapped([number.get(text, UNLABELLED) for text in column.texts]).astype(int)
    count = _counted(column, values != UNLABELLED)
    are_amounts = all(map(is_number, classes)) and (
        len(classes) > min(20, count / 3)
        or not all(plain(c).lstrip("-").isdigit() for c in classes)
    )
    hint = " To predict a number, add --numeric-label." * are_amounts
    if tags := None if are_amounts else _tag_set(classes):
        hint = " To predict tags, give each a column of 0 and 1, and predict one column at a time."
    place = f"{column.source}, column '{column.name}'"
    if len(classes) > MOST_CLASSES:
        problem = f"{len(classes):,} classes are past the limit of {MOST_CLASSES:,}."
        raise UserError(f"{place}: {problem}{hint}")
    if len(classes) == 1:
        raise column.error_at(classes[0], f"'{classes[0]}' is the only class. Label a second one.")
    if count == len(classes):
        hint = hint or " Is it the right column?"
        raise UserError(f"{place}: too few labels, as no class has two.{hint}")
    notes = [f"{count:,} labels in {len(classes)} classes: {listed(classes)}."]
    notes += [f"Note: each of these numbers counts as a class.{hint}"] * are_amounts
    if tags:
        notes.append(f"Note: each set of tags, such as '{tags}', counts as one class.{hint}")
    notes += spelling_notes(written, column, "classes")
    return Labels(column, values, classes, notes + _placeholder_notes(given, classes, gaps))


def read_numbers(column: Column, separator: str) -> Labels:
    values = numbers_of(column, separator)
    count = _counted(column, ~np.isnan(values))
    note = f"{count:,} labels, from {np.nanmin(values):.6g} to {np.nanmax(values):.6g}."
    return Labels(column, values, [], [note, *sentinel_notes(column, values)])


def _counted(column: Column, known: np.ndarray) -> int:
    if (count := int(known.sum())) < FEWEST_LABELS:
        raise UserError(
            f"{column.source}, column '{column.name}': {count} rows have a label, too few. "
            f"Give {FEWEST_LABELS} or more."
        )
    return count


def _tag_set(classes: list[str]) -> str | None:
    """A class such as a|b, whose parts also occur in other classes."""
    # Names hold commas, slashes and spaces too, so there all parts must recur.
    for separators, enough in (("|;", any), (",", all), ("+/&", all), (" ", all)):
        tags = {
            name: {part.strip(" '\"[]{}") for part in re.split(f"[{separators}]", name)} - {""}
            for name in classes
        }
        counts = Counter(tag for some in tags.values() for tag in some)
        for name, some in tags.items():
            recur = (tag in tags if separators == " " else counts[tag] > 1 for tag in some)
            if len(some) > 1 and enough(recur):
                return name
    return None


def _placeholder_notes(given: Column, classes: list[str], gaps: set[str]) -> list[str]:
    notes = []
    if unknown := [f"'{text}'" for text in sorted(given.texts) if plain(text) in gaps]:
        notes.append(
            f"Note: no label is empty, so {listed(unknown)} is read as no label. "
            "If it is a class, add --missing= with no text."
        )
    blanks = (name for name in classes if is_blank(name) or plain(name) in _PLACEHOLDERS)
    return notes + [
        f"Note: '{name}' is a class. If it means no label, add --missing={name}." for name in blanks
    ]
