"""Dates and times as people write them. pandas reads them, once it is clear where the day is."""

import warnings
from itertools import product

import numpy as np
import pandas as pd

from goodie.tables.gaps import is_blank
from goodie.tables.numbers import is_number, numbers_of
from goodie.tables.sheet import Column

_CLOCK = r"\d+:\d.*"
_THREE_NUMBERS = r"^(?:[^\W\d_]+\.?,? )?(\d\d?)([./ -]) ?(\d\d?)[./ -]+(\d+)"  # after any weekday
_WAY_OUT = "Write the dates as 2024-12-31."


def read_times(column: Column, separator: str) -> np.ndarray:
    """For each row a number that rises with its time, which is a date or a number."""
    for text in filter(is_blank, column.texts):
        raise column.error_at(text, "the time is missing.")
    if all(is_number(text) and any(map(str.isdigit, text)) for text in column.texts):
        return numbers_of(column, separator)
    return column.mapped(seconds(column))


def seconds(column: Column) -> np.ndarray:
    """Since 1970, for each text. Without a time zone it counts as UTC."""
    texts = pd.Series(column.texts)
    days = texts.str.replace(_CLOCK, "", regex=True)
    is_day_first = _is_day_first(column, days)
    found, has_year = np.full(len(texts), np.nan), days.str.contains(r"\d{4}|\d\D+\d")
    # One format for all is fast. What it leaves is read cell by cell.
    for format, dayfirst in product((None, "mixed"), (False, True)):
        left = np.isnan(found) & (is_day_first == dayfirst) & has_year
        with warnings.catch_warnings(action="ignore"):  # that it found no format
            dates = pd.to_datetime(texts[left], "coerce", dayfirst, utc=True, format=format)
        dates = dates.where(dates.dt.year > 1).dt.tz_localize(None)  # 1 stands for no year
        found[left] = (dates.to_numpy("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    for text in texts[np.isnan(found)]:
        raise column.error_at(text, f"'{text}' is neither a date with a year nor a number.")
    return found


def _is_day_first(column: Column, days: pd.Series) -> np.ndarray:
    """True for the texts whose first number is a day, as the column's plain cases show."""
    fields, texts = days.str.extract(_THREE_NUMBERS), column.texts
    first, second, third = fields[[0, 2, 3]].astype(float).to_numpy().T
    day_first, month_first, is_open = first > 12, second > 12, np.abs(first - second) > 0
    if day_first.any() and month_first.any():
        one, other = (texts[which.argmax()] for which in (day_first, month_first))
        raise column.error_at(one, f"'{one}' starts with its day, and '{other}' not. {_WAY_OUT}")
    if is_open.any() and not (day_first | month_first).any():
        text = texts[is_open.argmax()]
        raise column.error_at(text, f"'{text}' may start with its day or its month. {_WAY_OUT}")
    # 24-01-15 may be in 2024. Nobody writes a year first before a dot, or with one digit.
    says_no = (third > 31) | (fields[1] == ".") | (fields[0].str.len() == 1)
    if day_first.any() and not says_no.any():
        text = texts[day_first.argmax()]
        raise column.error_at(text, f"'{text}' may start with its day or its year. {_WAY_OUT}")
    return day_first.any() & ~np.isnan(first)
