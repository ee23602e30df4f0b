"""The label column of a user's node table."""

from collections import defaultdict
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

from goodie.data.graph import UNLABELLED
from goodie.errors import UserError
from goodie.tables.gaps import is_blank, sentinel_notes
from goodie.tables.numbers import is_number, numbers_of
from goodie.tables.sheet import Column, listed, plain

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
    column = given.emptied(gaps).unified()
    classes = sorted(set(column.texts) - {""})
    number = {name: index for index, name in enumerate(classes)}
    values = column.mapped([number.get(text, UNLABELLED) for text in column.texts]).astype(int)
    count = _counted(column, values != UNLABELLED)
    are_amounts = all(map(is_number, classes)) and (
        len(classes) > min(20, count / 3)
        or not all(plain(c).lstrip("-").isdigit() for c in classes)
    )
    hint = " To predict a number, add --numeric-label." * are_amounts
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
    return Labels(column, values, classes, notes + _spelling_notes(given, classes, gaps))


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


def _spelling_notes(given: Column, classes: list[str], gaps: set[str]) -> list[str]:
    usual, alike = {plain(name): name for name in classes}, defaultdict(list)
    for name in classes:
        alike[plain(normalize("NFKC", name)).rstrip(".")].append(f"'{name}'")
    notes = [
        f"Note: {' and '.join(names)} count as different classes."
        for names in alike.values()
        if names[1:]
    ]
    others = sorted(set(given.texts) - {"", *classes})
    if merged := [f"'{t}' as '{usual[plain(t)]}'" for t in others if plain(t) in usual]:
        notes.append(f"Note: labels spelled almost alike are one class. Read {listed(merged)}.")
    if unknown := [f"'{text}'" for text in others if plain(text) in gaps]:
        notes.append(
            f"Note: no label is empty, so {listed(unknown)} is read as no label. "
            "If it is a class, add --missing= with no text."
        )
    blanks = (name for key, name in usual.items() if is_blank(key) or key in _PLACEHOLDERS)
    return notes + [
        f"Note: '{name}' is a class. If it means no label, add --missing={name}." for name in blanks
    ]
