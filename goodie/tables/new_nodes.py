"""Adds empty rows to a node table, for ids that only the edges name."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from goodie.tables.sheet import NO_ROW, Column, Sheet, check_nodes


def with_nodes(nodes: Sheet, ids: Column, new: list[str]) -> tuple[Sheet, Column]:
    """The table with a row for each `new` id, and its id column."""
    frame, count = nodes.frame, len(nodes.frame) + len(new)
    check_nodes(nodes.source, count)
    added = pd.Series(new, dtype=object)
    if not isinstance(ids.cells.iloc[0], str) and all(map(_is_integer, new)):
        added = added.map(int)

    def extended(cells: pd.Series, is_id: bool) -> Any:
        if is_id:
            return pd.concat([cells, added], ignore_index=True)
        if cells.dtype.kind in "iub":  # NaN would turn them into floats
            cells = cells.convert_dtypes()
        return cells.reset_index(drop=True).reindex(range(count))

    levels = [frame.index.get_level_values(n).to_series() for n in range(frame.index.nlevels)]
    is_id = [
        (one.name or "") == ids.name and (ids.place is None or bool(ids.name)) for one in levels
    ]
    if is_id == [False] and frame.index.dtype.kind in "iu" and not frame.index.name:
        index = frame.index.append(pd.RangeIndex(len(new)) + frame.index.max() + 1)
    else:
        index = pd.concat(map(extended, levels, is_id), axis=1).pipe(pd.MultiIndex.from_frame)
        index = index.set_names(frame.index.names)
        index = index if len(levels) > 1 else index.get_level_values(0)
    cells = [extended(one, place == ids.place) for place, (_, one) in enumerate(frame.items())]
    frame = pd.concat(cells, axis=1).set_axis(frame.columns, axis=1).set_axis(index)

    rows = np.r_[ids.rows, np.full(len(new), NO_ROW)]
    has_index = nodes.columns[0].place is None
    columns = Sheet.of(nodes.source, frame, None if has_index else rows).columns
    columns = [replace(column, rows=rows, added=len(new)) for column in columns]
    return replace(nodes, frame=frame, columns=columns), columns[nodes.columns.index(ids)]


def _is_integer(text: str) -> bool:
    return bool(re.fullmatch(r"0|-?[1-9]\d{0,17}", text))
