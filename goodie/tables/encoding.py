"""From a table's columns to features on a common scale, with NaN for an empty cell."""

from collections import defaultdict

import numpy as np
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from goodie.errors import UserError
from goodie.tables.numbers import is_blank, readings, settle
from goodie.tables.sheet import MOST_CELLS, Column, folded

MOST_CATEGORIES = 50
_NAMES_SHOWN = 6


def encode(
    columns: list[Column], labelled: np.ndarray, separator: str
) -> tuple[np.ndarray, list[str]]:
    """The N × F features, and a sentence on what was done with each kind of column."""
    kinds: dict[str, list[str]] = defaultdict(list)
    ways = [readings(column) if column.name else {} for column in columns]
    marks = {mark for fitting in ways if len(fitting) == 1 for mark in fitting}
    blocks, width = [np.empty((len(labelled), 0), np.float32)], 0
    for column, fitting in zip(columns, ways, strict=True):
        if not column.name:
            kind, by_text = "Left out, as they have no name", None
        elif fitting:
            kind, by_text = _numeric(column, settle(column, fitting, marks, separator))
        else:
            kind, by_text = _categorical(column, labelled)
        kinds[kind].append(column.name or "(no name)")
        if by_text is not None:
            if any(text and is_blank(text) for text in column.texts):
                meaning = "missing" if fitting else "a category (empty the cell if it is missing)"
                kinds[f"A placeholder such as NA or ? read as {meaning}"].append(column.name)
            if (width := width + by_text.shape[1]) * len(labelled) > MOST_CELLS:
                raise UserError(f"{column.path} is past the limit of {MOST_CELLS:,} values.")
            blocks.append(column.mapped(by_text.astype(np.float32)))
    return np.hstack(blocks), [f"{kind}: {listed(names)}." for kind, names in kinds.items()]


def listed(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def _numeric(column: Column, numbers: np.ndarray) -> tuple[str, np.ndarray | None]:
    distinct = set(numbers[~np.isnan(numbers)])
    if not distinct:
        return "Left out, as they are empty", None
    if distinct in ({1}, {0, 1}):
        return "Flags, kept as 0 and 1", numbers[:, None]
    if len(distinct) == 1:
        return "Left out, as they have one value", None
    numbers = numbers[:, None] / np.nanmax(np.abs(numbers))  # so that squares can't overflow
    scaled = StandardScaler().fit(column.mapped(numbers)).transform(numbers)
    return "Numbers, scaled to mean 0 and deviation 1", scaled


def _categorical(column: Column, labelled: np.ndarray) -> tuple[str, np.ndarray | None]:
    names = [folded(text) for text in column.texts]
    categories = sorted(set(names) - {""})
    filled = int(column.mapped([bool(name) for name in names]).sum())
    if len(categories) > min(MOST_CATEGORIES, max(2, filled // 2)):
        return "Left out, as text with many values", None
    if len({names[code] for code in np.unique(column.codes[labelled])} - {""}) < 2:
        return "Left out, as they don't vary among the labelled nodes", None
    texts = np.array(names, dtype=object)[:, None]
    encoder = OneHotEncoder(categories=[categories], handle_unknown="ignore", sparse_output=False)
    one_hot = np.where(texts == "", np.nan, encoder.fit_transform(texts))
    return "Categories, with a 0/1 column for each value", one_hot
