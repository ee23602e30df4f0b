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
        if one.kind is Kind.TEXT:
            cells = np.array(one.column.texts, object)
            if most_letters := letters_read(one):
                cells = np.array([text[:most_letters] for text in cells], object)
            block = fitted[one].fit_transform(one.column.mapped(cells))
            if texts_apart:
                texts[len(owners)], block = block, np.ones((nodes, 1), np.float32)
            block = with_gaps(block, np.isnan(one.by_row))
        elif one.is_feature:
            block = fitted[one].fit_transform(one.by_row)
        else:
            continue
        blocks.append(block)
        owners += [place] * block.shape[1]
        if len(owners) * nodes > MOST_CELLS:
            raise UserError(f"{one.column.source} is past the limit of {MOST_CELLS:,} values.")
    places = np.array(owners, dtype=int)
    are_amounts = np.array([found[place].is_amount for place in owners], dtype=bool)
    narrow = np.bincount(places)[places] <= FEW_CATEGORIES
    narrow[[*texts]] = False
    narrow = narrow if narrow.sum() <= MOST_NARROW else are_amounts
    x = sp.csr_array(sp.hstack(blocks, format="csc"))
    return Encoded(x, places, np.flatnonzero(narrow), texts, fitted)


def letters_read(one: Variable) -> int | None:
    """How many of each cell, if a column of text is too long to be read whole."""
    lengths = one.column.mapped([*map(len, one.column.texts)])
    return MOST_LETTERS // int(np.count_nonzero(lengths)) if lengths.sum() > MOST_LETTERS else None
