"""Pairs of nodes that a user asks about."""

from typing import Any

import numpy as np

from goodie.tables import joining
from goodie.tables.layout import Wanted
from goodie.tables.options import Options
from goodie.tables.sheet import Column, whole
from goodie.tables.sheets import sheet_from


def read_pairs(tables: Options, given: Any, ids: Column) -> np.ndarray:
    """2 × K row numbers, from a table like that of the edges."""
    encoding, known = tables.edges_encoding or tables.encoding, set(map(whole, ids.texts))
    wanted = Wanted("pair", [*filter(None, [tables.ends]), *joining.END_NAMES], known)
    (table := sheet_from(given, wanted, encoding)).check_names()
    ends = [end for name in tables.ends if (end := table.find(name))]
    reading = joining.choose_reading([ids], table, ends if len(ends) == 2 else [], [])
    for side, row in np.argwhere(reading.edges < 0)[:1]:
        end = reading.ends[side]
        raise end.error(row, f"'{end.texts[end.codes[row]]}' is not a node of the graph.")
    for row in np.flatnonzero(np.equal(*reading.edges))[:1]:
        raise reading.ends[1].error(row, "a pair needs two different nodes.")
    return reading.from_source().edges
