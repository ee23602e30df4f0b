"""Numbers as people write them: with a decimal point or comma, grouped digits and a unit."""

import math
import re
from collections import Counter
from decimal import Decimal

import numpy as np

from goodie.tables.gaps import is_blank
from goodie.tables.sheet import Column, plain

_UNIT = r"(?:(?<!\s)\s+)?[%€$£¥]\s*"  # a run of spaces is tried once, not from each of them
_WAY_OUT = "Correct it, or use --missing, --categorical or --ignore."


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group}\s'’]\d{{3}})+"
    digits = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[+-]?(?:(?:{digits})(?:e[+-]?\d+)?|inf|infinity)")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = re.compile(r"(-?[0-9]{1,99}(\.[0-9]+)?(e[+-]?[0-9]{1,2})?)?")  # as programs write them


def is_number(text: str) -> bool:
    return not is_blank(text) and any(_parse(text, mark) is not None for mark in _PATTERNS)


def _parse(text: str, decimal: str) -> float | None:
    if is_blank(text):
        return math.nan
    bare = re.sub(_UNIT, "", text.lower()).replace("−", "-").replace("∞", "inf")
    if not _PATTERNS[decimal].fullmatch(bare):
        return None
    return float(re.sub(rf"[^\w{decimal}+-]", "", bare).replace(",", "."))


def spellings(column: Column, words: set[str]) -> set[str]:
    """`words`, and the column's other ways to write the numbers among them."""
    numbers = {_parse(word, mark) for word in words if is_number(word) for mark in _PATTERNS}
    if not numbers:
        return words
    numbers.discard(None)
    return words | {
        plain(t) for t in column.texts if any(_parse(t, m) in numbers for m in _PATTERNS)
    }


def readings(column: Column) -> dict[str, np.ndarray]:
    """A number for each text, under each decimal mark that fits them all. None for a text column.

    A column is numeric when at least half of its filled cells, or most of its values, are numbers.
    """
    if all(map(_PLAIN.fullmatch, column.texts)) and not all(
        _PATTERNS[","].fullmatch(text) for text in filter(None, column.texts)
    ):
        return {".": np.array([text or "nan" for text in column.texts], dtype=float)}
    parsed = {mark: [_parse(text, mark) for text in column.texts] for mark in _PATTERNS}
    counts = dict(zip(column.texts, np.bincount(column.codes), strict=True))
    filled = [text for text in column.texts if not is_blank(text)]
    words = [
        t for t, *ways in zip(column.texts, *parsed.values(), strict=True) if ways == [None] * 2
    ]
    mostly_words = 2 * sum(counts[word] for word in words) > sum(counts[text] for text in filled)
    if mostly_words and 2 * len(words) >= len(filled):
        return {}
    if words:
        raise column.error_at(words[0], f"'{words[0]}' is text in a column of numbers. {_WAY_OUT}")

    units = {text: "".join(re.findall(_UNIT, text)).strip() for text in filled}
    if len(tally := Counter(units.values())) > 1:
        odd = min(filled, key=lambda text: tally[units[text]])
        raise column.error_at(odd, f"'{odd}' has another unit than the other rows. {_WAY_OUT}")
    fitting = {mark: np.array(values) for mark, values in parsed.items() if None not in values}
    if not fitting:
        odd = column.texts[min(parsed.values(), key=lambda values: values.count(None)).index(None)]
        raise column.error_at(odd, f"'{odd}' has another decimal mark than other rows. {_WAY_OUT}")
    if (infinite := np.isinf(next(iter(fitting.values())))).any():
        odd = column.texts[infinite.argmax()]
        raise column.error_at(odd, f"'{odd}' is not a finite number. {_WAY_OUT}")
    return fitting


def settle(column: Column, ways: dict[str, np.ndarray], marks: set[str], separator: str) -> str:
    """The mark of one of the `readings`. `marks` are those that the table's other columns prove."""
    first, *others = ways.values()
    if not others or np.array_equal(first, others[0], equal_nan=True):
        return next(iter(ways))
    if not any(isinstance(cell, str) for cell in column.cells[column.mapped(~np.isnan(first))]):
        return "."  # they were numbers already
    if len(marks) == 1:
        return next(iter(marks))
    if separator != ";" and not any("," in text for text in column.texts):
        return "."
    odd = column.texts[np.argmax((first != others[0]) & ~np.isnan(first))]
    if "," in odd and re.match(r"[-−]?[$£¥]", odd):  # those who write it first group by commas
        return "."
    raise column.error_at(
        odd,
        f"'{odd}' may have a decimal mark or a thousands separator. Save the column without "
        "thousands separators. If those are decimals, write two or four of them.",
    )


def numbers_of(column: Column, separator: str) -> np.ndarray:
    """A number or NaN for each row of a column that must hold numbers."""
    if not (ways := readings(column)):
        word = next(text for text in column.texts if not (is_blank(text) or is_number(text)))
        raise column.error_at(word, f"'{word}' is not a number.")
    marks = {","} if separator == ";" and any("," in text for text in column.texts) else set()
    return column.mapped(ways[settle(column, ways, marks, separator)])


def precision(numbers: np.ndarray) -> int:
    """The decimals that they use, but none finer than a millionth of their range."""
    distinct = np.unique(numbers[~np.isnan(numbers)])
    used = max(-int(Decimal(repr(n)).normalize().as_tuple().exponent) for n in distinct.tolist())
    return max(0, min(used, 6 - math.floor(math.log10(np.ptp(distinct) or 1e-30))))


def spelled(numbers: np.ndarray, places: int, examples: list[str], mark: str) -> list[str]:
    """With the unit, the decimal mark, the grouping and any fixed decimals of the `examples`."""
    before, after = re.split(r"[-+−]?[\d.,].*(?<=[\d.,])", examples[0], maxsplit=1)
    groups = re.findall(rf"\d([^\w{mark}+-])\d{{3}}", "_".join(examples))
    written = {len(re.sub(rf"^[^{mark}]*.?|\D*$", "", text)) for text in examples}
    is_fixed = len(written) == 1 and not re.search(r"\de", examples[0].lower())
    places = written.pop() if is_fixed else places
    marks = str.maketrans({".": mark, ",": groups[0] if groups else ""})
    digits = (f"{number:z,.{places}f}".translate(marks) for number in numbers)
    return [re.sub("^-?", lambda sign: sign[0] + before.lstrip("-+−"), d) + after for d in digits]
