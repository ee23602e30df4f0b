"""Puts values into a column's gaps, in its own type and spelling."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd

from goodie.tables.encoding import NUMBERS, Variable
from goodie.tables.numbers import spelled

_EXAMPLES = 1000


def filled_cells(one: Variable, values: np.ndarray) -> pd.Series:
    """`values` has one for each row. The given cells stay as they are."""
    column, gaps = one.column, np.flatnonzero(np.isnan(one.by_row))
    cells, given = column.cells.copy(), np.flatnonzero(~np.isnan(one.values))
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    if one.kind != NUMBERS:
        codes = pd.Series(given).groupby(one.values[given]).first()
        cells.iloc[gaps] = cells.array.take(column.examples[codes[values[gaps]]])
        return cells
    examples, places = column.given(given[:_EXAMPLES]), one.places
    if all(isinstance(example, str) for example in examples):
        new: list = spelled(values[gaps], places, [text.strip() for text in examples], one.mark)
    else:
        kind = Decimal if isinstance(examples[0], Decimal) else float if places else int
        new = [kind(f"{number:z.{places}f}") for number in values[gaps]]
    cells.iloc[gaps] = pd.array(new, dtype=cells.dtype)
    return cells


def is_only_numbers(one: Variable) -> bool:
    """Whether its text can become numbers with no loss, of a unit or of a code's digits."""
    return bool(one.mark) and not any(
        re.search(r"^[0+]\d|^\d{16}|[%€$£¥]", t) for t in one.column.texts
    )
