"""From a table's variables to features, with NaN for a gap."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from goodie.errors import UserError
from goodie.tables.sheet import MOST_CELLS
from goodie.tables.transformers import (
    Categories,
    Dates,
    Flags,
    Numbers,
    Text,
    Transformer,
    with_gaps,
)
from goodie.tables.variables import Kind, Variable

# The columns that one variable may get, and the cells that all of those past the least share.
LEAST_CATEGORIES, MOST_CATEGORIES, CATEGORY_CELLS = 50, 1000, 20 * 10**6
FEW_CATEGORIES, MOST_NARROW = 12, 64
MOST_TERMS = 100_000
MOST_LETTERS = 5 * 10**7  # of one column; each takes about 30 bytes while it is read


@dataclass(frozen=True)
class Encoded:
    x: sp.csr_array
    owners: np.ndarray  # for each feature, the place of its variable among those encoded
    narrow: np.ndarray  # the features that say much alone: numbers, and a choice among a few
    texts: dict[int, sp.csr_array]  # all terms of a text, under the feature that stands for it
    transformers: dict[Variable, Transformer]  # fitted


def encode(found: list[Variable], nodes: int, texts_apart: bool) -> Encoded:
    """A mask has a cell for each node and feature, which leaves no room for all terms of a text.

    So its commonest terms are features, or else one feature stands for it and the terms lie apart.
    """
    wide = [Kind.CATEGORIES] if texts_apart else [Kind.CATEGORIES, Kind.TEXT]
    many = sum(one.kind in wide and len(one.values) > LEAST_CATEGORIES for one in found)
    most = int(np.clip(CATEGORY_CELLS // max(1, nodes * many), LEAST_CATEGORIES, MOST_CATEGORIES))
    makers = {
        Kind.NUMBERS: Numbers,
        Kind.FLAGS: Flags,
        Kind.CATEGORIES: lambda: Categories(most),
        Kind.DATES: Dates,
        Kind.TEXT: lambda: Text(MOST_TERMS if texts_apart else most),
    }
    fitted = {one: makers[one.kind]() for one in found if one.is_feature}
    blocks, owners, texts = [sp.csc_array((nodes, 0), dtype=np.float32)], list[int](), {}
    for place, one in enumerate(found):
        if not one.is_feature:
            continue
        is_text, is_gap = one.kind is Kind.TEXT, np.isnan(one.by_row)
        if not (is_text and texts_apart):
            block = fitted[one].fit_transform(_cells(one) if is_text else one.by_row)
            blocks.append(with_gaps(block, is_gap) if is_text else block)
            owners += [place] * block.shape[1]
        if texts_apart and (is_text or _has_many_names(one)):
            reader = fitted[one] if is_text else Text(MOST_TERMS)
            texts[len(owners)] = reader.fit_transform(_cells(one))
            blocks.append(with_gaps(np.ones((nodes, 1), np.float32), is_gap))
            owners.append(place)
        if len(owners) * nodes > MOST_CELLS:
            raise UserError(f"{one.column.source} is past the limit of {MOST_CELLS:,} values.")
    places = np.array(owners, dtype=int)
    are_amounts = np.array([found[place].is_amount for place in owners], dtype=bool)
    narrow = np.bincount(places)[places] <= FEW_CATEGORIES
    narrow[[*texts]] = False
    narrow = narrow if narrow.sum() <= MOST_NARROW else are_amounts
    x = sp.csr_array(sp.hstack(blocks, format="csc"))
    return Encoded(x, places, np.flatnonzero(narrow), texts, fitted)


def _has_many_names(one: Variable) -> bool:
    """Such as job titles, which few labels can't cover but by their words."""
    is_many = len(one.values) > MOST_NARROW and not one.column.is_declared
    return one.kind is Kind.CATEGORIES and is_many


def _cells(one: Variable) -> np.ndarray:
    most = letters_read(one)
    return one.column.mapped(np.array([text[:most] for text in one.column.texts], object))


def letters_read(one: Variable) -> int | None:
    """How many of each cell, if a column of text is too long to be read whole."""
    lengths = one.column.mapped([*map(len, one.column.texts)])
    return MOST_LETTERS // int(np.count_nonzero(lengths)) if lengths.sum() > MOST_LETTERS else None
