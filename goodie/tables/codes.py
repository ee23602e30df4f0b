"""Digits that are no amount: codes, such as postcodes."""

import re
from dataclasses import replace

import pandas as pd

from goodie.tables.gaps import is_blank
from goodie.tables.sheet import Column, whole

# The first may stand anywhere in a name. The second only ends it, unlike in account_balance.
_CODES = {"zip", "zipcode", "postcode", "postal", "postalcode", "plz", "fips", "ssn", "isbn", "ean"}
_ENDINGS = {"code", "phone", "telephone", "tel", "mobile", "fax", "account", "acct", "card", "sku"}
_EXACT_DIGITS = 15  # that a float holds


def are_codes(column: Column) -> bool:
    """Whether a column of numbers is written, or named, as no amount would be."""
    words = [w for w in column.words if w.isalpha() and w not in ("number", "num", "no", "nr")]
    if words[-1:] == ["version"]:  # 1.10 is not 1.1
        return True
    if not (texts := integers(column.texts)):
        return False
    is_unsigned, widths = not any(text[0] == "-" for text in texts), pd.Series(map(len, texts))
    is_long, has_one_width = widths.median() >= 4, widths.value_counts().max() >= 0.9 * len(texts)
    return bool(
        any(text[0] == "0" and len(text) > (1 if has_one_width else 2) for text in texts)
        or (is_unsigned and any(text[0] == "+" and len(text) > 8 for text in texts))
        or 2 * sum(len(text.lstrip("+-")) > _EXACT_DIGITS for text in texts) > len(texts)
        or (words[-1:] == ["id"] and len(texts) > 2)
        or (is_long and (_CODES | _ENDINGS).intersection(words[-1:]))
        or (is_long and has_one_width and _CODES.intersection(words))
    )


def may_be_amounts(column: Column) -> bool:
    """Codes by their name alone, as a savings_account's balance would be."""
    return not are_codes(replace(column, name="x"))


def integers(texts: list[str]) -> list[str]:
    """Those that are filled, without spaces, if they are all whole numbers."""
    found = []
    for text in texts:
        if text.isdecimal():
            found.append(text)
        elif re.fullmatch(r"[+-]?\d+", bare := whole("".join(text.split()))):
            found.append(bare)
        elif not is_blank(text):
            return []
    return found
