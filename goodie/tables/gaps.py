"""The words and numbers that stand for a missing value."""

import re

import numpy as np

from goodie.tables.sheet import Column, folded

ALWAYS = {r"\n"}  # a database's \N
CLEAR = {"na", "n/a", "#n/a", "nan", "null", "<na>"}
_DOUBTFUL = {"none", "?", ".", "-", "–", "—"}  # as likely to be an answer
_PLACEHOLDERS = ALWAYS | CLEAR | _DOUBTFUL


def is_blank(text: str) -> bool:
    return not text or folded(text) in _PLACEHOLDERS


def placeholders(*columns: Column) -> set[str]:
    return {folded(text) for column in columns for text in column.texts} & _PLACEHOLDERS


def gap_words(*columns: Column) -> set[str]:
    """How columns that must have gaps spell them. Beside empty cells, NA may be Namibia."""
    if any("" in column.texts for column in columns):
        return set()
    found = placeholders(*columns)
    return found & CLEAR or found


def sentinel_notes(column: Column, numbers: np.ndarray) -> list[str]:
    """For a value like −999 that lies far outside the others."""
    values = np.unique(numbers[~np.isnan(numbers)])
    if len(values) < 4:
        return []
    suspects = [values[0]] if values[0] == -1 and values[1] > 0 else []
    for value, rest in ((values[0], values[1:]), (values[-1], values[:-1])):
        is_far = np.abs(rest - value).min() > np.ptp(rest) or value < 0 <= rest[0]
        suspects += [value] if is_far and re.fullmatch(r"-?99+(\.9+)?", f"{value:.12g}") else []
    return [
        f"Note: '{column.name}' has {value:.12g} in {np.sum(numbers == value):,} rows, outside "
        f"its other values. If that means missing, add --missing={value:.12g}."
        for value in suspects
    ]
