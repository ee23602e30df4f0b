"""The words and numbers that stand for a missing value."""

import re

import numpy as np

from goodie.tables.sheet import Column, folded

ALWAYS = {r"\n", "#n/a"}  # a database's \N, and a spreadsheet's
CLEAR = {"na", "n/a", "nan", "null", "<na>"}
_DOUBTFUL = {"none", "?", ".", "-", "–", "—"}  # as likely to be an answer
_PLACEHOLDERS = ALWAYS | CLEAR | _DOUBTFUL
_ERRORS = {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!"}


def is_blank(text: str) -> bool:
    return not text or folded(text) in _PLACEHOLDERS


def placeholders(*columns: Column) -> set[str]:
    return {folded(text) for column in columns for text in column.texts} & _PLACEHOLDERS


def gap_words(*columns: Column) -> set[str]:
    """How columns that must have gaps spell them. Beside empty cells, NA may be Namibia."""
    if any(column.has_empty_cell for column in columns):
        return set()
    found = placeholders(*columns)
    return found & CLEAR or found


def check_no_errors(column: Column) -> None:
    """A failed formula is neither a gap nor a category."""
    if failed := next((text for text in column.texts if text in _ERRORS), None):
        problem = f"'{failed}' is a spreadsheet's error. Correct it, or add --missing='{failed}'."
        raise column.error_at(failed, problem)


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
