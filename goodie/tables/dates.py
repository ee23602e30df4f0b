"""Dates and times as people write them. pandas reads them, once it is clear where the day is."""

import warnings

import numpy as np
import pandas as pd

from goodie.tables.gaps import is_blank
from goodie.tables.numbers import is_number, numbers_of
from goodie.tables.sheet import Column

_DAY_AND_MONTH = r"^(?:[^\W\d_]+\.?,? )?(\d\d?)[./ -]+(\d\d?)[./ -]+\d"  # in either order
_WAY_OUT = "Write the dates as 2024-12-31."


def read_times(column: Column, separator: str) -> np.ndarray:
    """For each row a number that rises with its time, which is a date or a number."""
    for text in filter(is_blank, column.texts):
        raise column.error_at(text, "the time is missing.")
    if all(map(is_number, column.texts)):
        return numbers_of(column, separator)
    return column.mapped(seconds(column))


def seconds(column: Column) -> np.ndarray:
    """Since 1970, for each text. Without a time zone it counts as UTC."""
    texts = pd.Series(column.texts)
    first, second = texts.str.extract(_DAY_AND_MONTH).astype(float).to_numpy().T
    day_first, month_first, is_open = first > 12, second > 12, np.abs(first - second) > 0
    if day_first.any() and month_first.any():
        one, other = (texts[which.argmax()] for which in (day_first, month_first))
        raise column.error_at(
            one, f"'{one}' starts with its day, and '{other}' doesn't. {_WAY_OUT}"
        )
    if is_open.any() and not (day_first | month_first).any():
        text = texts[is_open.argmax()]
        raise column.error_at(text, f"'{text}' may start with its day or its month. {_WAY_OUT}")
    found, starts_with_day = np.full(len(texts), np.nan), day_first.any() & ~np.isnan(first)
    # One format for all is fast. What it leaves is read cell by cell.
    for format in (None, "mixed"):
        for dayfirst in (False, True):
            left = np.isnan(found) & (starts_with_day == dayfirst) & texts.str.contains(r"\d")
            with warnings.catch_warnings(action="ignore"):  # that it found no format
                dates = pd.to_datetime(texts[left], "coerce", dayfirst, utc=True, format=format)
            found[left] = (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    for text in texts[np.isnan(found)]:
        raise column.error_at(text, f"'{text}' is neither a date nor a number.")
    return found
