"""Dates and times as people write them. pandas reads them, once it is clear where the day is."""

import re
import warnings
from itertools import compress, product

import numpy as np
import pandas as pd

from goodie.errors import UserError
from goodie.tables.codes import integers
from goodie.tables.gaps import is_blank
from goodie.tables.numbers import is_number, numbers_of
from goodie.tables.sheet import Column, whole

DAY = 86_400  # seconds
CENTURY = 36_525 * DAY
NEVER = 70 * CENTURY  # a later date, such as 9999-12-31, stands for no end
MOSTLY = 0.8  # of a column's texts
_SAMPLE = 200
_CLOCK = r"\d+:\d[\d:.,]*(?: ?[+-]\d\d:?\d\d)?"
_THREE_NUMBERS = r"^(?:[^\W\d_]+\.?,? )?(\d\d?)([./ -]) ?(\d\d?)[./ -]+(\d+)"  # after any weekday
# pandas also finds dates in 1.2.3, T1000 and 2020 A, so a column must first look like dates.
_LOOKS = re.compile(
    r"\d{4}([./-]\d\d?\b|[./-]\d\d?[./-]\d|\d{4}T|-?Q\d)|\b\d\d?[./-] ?(19|20)\d\d\b"
    r"|^\d\d?(?P<mark>[/-])\d\d?(?P=mark)\d\d\b|^\d\d\.\d\d\.\d\d\b"
    r"|\d{4}[年년]|(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)",
    re.IGNORECASE,
)
_DIGITS = ("%Y%m", "%y%m%d", "%Y%m%d", "%d%m%Y", "%m%d%Y", "%Y%m%d%H%M", "%Y%m%d%H%M%S")
_WAY_OUT = "Write the dates as 2024-12-31."


def read_times(column: Column, separator: str) -> np.ndarray:
    """For each row a number that rises with its time, which is a date or a number."""
    for text in filter(is_blank, column.texts):
        raise column.error_at(text, "the time is missing.")
    if all(is_number(text) and any(map(str.isdigit, text)) for text in column.texts):
        return numbers_of(column, separator)
    for text in strays(column, found := seconds(column)):
        raise column.error_at(text, f"'{text}' is neither a date with a year nor a number.")
    return column.mapped(found)


def are_dates(column: Column) -> bool:
    """Whether most of its texts are."""
    filled = [text for text in column.texts if not is_blank(text)]
    some = filled[:: len(filled) // _SAMPLE + 1]
    likely = pd.Series([text for text in some if _LOOKS.search(text[:60])], dtype=object)
    return len(likely) >= MOSTLY * len(some) > 0 and (
        np.isfinite(_parsed(likely, False)).sum() >= MOSTLY * len(some)
    )


def strays(column: Column, found: np.ndarray) -> list[str]:
    """The filled texts in which no date was `found`."""
    return [text for text in compress(column.texts, np.isnan(found)) if not is_blank(text)]


def seconds(column: Column) -> np.ndarray:
    """Since 1970, for each text, and NaN if it is no date. Without a time zone it is UTC."""
    texts = pd.Series(column.texts)
    days = texts.str.replace(_CLOCK, "", regex=True)
    found = _parsed(texts, _is_day_first(column, days))
    is_short = np.isfinite(found).any() and not days.str.contains(r"\d{4}").any()
    return _in_one_century(found) if is_short else found


def _in_one_century(times: np.ndarray) -> np.ndarray:
    """Years of two digits end before their longest pause, so that 67 can come before 05."""
    within = np.unique(times[np.isfinite(times)] % CENTURY)
    last = within[np.diff(within, append=within[0] + CENTURY).argmax()]
    return last - (last - times) % CENTURY


def digit_dates(column: Column) -> np.ndarray | None:
    """As `seconds`, if most are dates such as 20240131. The others are NaN."""
    some = pd.Series(integers(column.texts[: 5 * _SAMPLE]), dtype=object)
    if some.empty or some.str.len().median() < 6:
        return None

    def read(texts: pd.Series, format: str) -> np.ndarray:
        fitting = texts.where(texts.str.len() == len(pd.Timestamp(0).strftime(format)))
        dates = pd.to_datetime(fitting, "coerce", format=format)
        return _since_1970(dates.where(dates.dt.year.between(1800, 2100)))

    formats = [format for format in _DIGITS if np.isfinite(read(some, format)).mean() >= MOSTLY]
    texts = pd.Series([*map(whole, column.texts)])
    ways = {format: read(texts, format) for format in formats}
    fewest = min((np.isnan(found).sum() for found in ways.values()), default=0)
    best = {format: found for format, found in ways.items() if np.isnan(found).sum() == fewest}
    if [*best] == ["%d%m%Y", "%m%d%Y"]:
        for text in compress(column.texts, np.abs(np.subtract(*best.values())) > 0):
            raise _day_or_month(column, text)
    return next(iter(best.values()), None)


def _day_or_month(column: Column, text: str) -> UserError:
    return column.error_at(text, f"'{text}' may start with its day or its month. {_WAY_OUT}")


def _parsed(texts: pd.Series, is_day_first: np.ndarray | bool) -> np.ndarray:
    texts = texts.str.replace(r"[年月년월] ?(?=\d)", "-", regex=True).str.rstrip("月日월일")
    found = np.full(len(texts), np.nan)
    has_year = texts.str.replace(_CLOCK, "", regex=True).str.contains(r"\d{4}|\d\D+\d")
    # One format for all is fast. What it leaves is read cell by cell.
    for format, dayfirst in product((None, "mixed"), (False, True)):
        left = np.isnan(found) & (is_day_first == dayfirst) & has_year
        with warnings.catch_warnings(action="ignore"):  # that it found no format
            dates = pd.to_datetime(texts[left], "coerce", dayfirst, utc=True, format=format)
        dates = dates.where(dates.dt.year > 1)  # 1 stands for no year
        found[left] = _since_1970(dates.dt.tz_localize(None))
    return found


def _since_1970(dates: pd.Series) -> np.ndarray:
    return (dates.to_numpy("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _is_day_first(column: Column, days: pd.Series) -> np.ndarray:
    """True for the texts whose first number is a day, as the column's plain cases show."""
    fields, texts = days.str.extract(_THREE_NUMBERS), column.texts
    first, second, third = fields[[0, 2, 3]].astype(float).to_numpy().T
    day_first, month_first, is_open = first > 12, second > 12, np.abs(first - second) > 0
    if day_first.any() and month_first.any():
        one, other = (texts[which.argmax()] for which in (day_first, month_first))
        raise column.error_at(one, f"'{one}' starts with its day, and '{other}' not. {_WAY_OUT}")
    if is_open.any() and not (day_first | month_first).any():
        raise _day_or_month(column, texts[is_open.argmax()])
    # 24-01-15 may be in 2024, unless only its first numbers run through a month. Few write a year
    # first before a dot, and nobody with one digit.
    starts, ends = _are_days(first), _are_days(third)
    says_no = (third > 31) | (fields[0].str.len() == 1) | (starts > ends)
    says_no |= (fields[1] == ".") & (starts >= ends)
    if day_first.any() and not says_no.any():
        text = texts[day_first.argmax()]
        raise column.error_at(text, f"'{text}' may start with its day or its year. {_WAY_OUT}")
    return day_first.any() & ~np.isnan(first)


def _are_days(numbers: np.ndarray) -> bool:
    return bool(pd.Series(numbers).nunique() > 20 and 28 <= np.nanmax(numbers) <= 31)
