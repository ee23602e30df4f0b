"""An edge table without a node table. Its nodes are those that it names."""

import os
from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from goodie.errors import UserError
from goodie.tables.gaps import is_blank
from goodie.tables.joining import NO_END, ends_rank
from goodie.tables.layout import Wanted
from goodie.tables.numbers import is_number
from goodie.tables.options import Options
from goodie.tables.reading import PARQUET, WORKBOOK, ragged_rows, read_sheet, read_text
from goodie.tables.sheet import NO_ROW, Column, Sheet, check_nodes, folded, text_of, whole

_RARELY = 0.01  # a first row that is stranger than all but this share of the rows is a header


def likely_ids(tables: Options, encoding: str | None) -> tuple[set[str], int]:
    """The texts that recur, by which an edge is told from a header, and the number of rows."""
    if not isinstance(given := tables.edges, str | os.PathLike):
        return set(), given.shape[0] if hasattr(given, "shape") else 0
    path, grid = Path(given), Wanted("edge", is_grid=True)
    if path.suffix.lower() in PARQUET + WORKBOOK:
        rows = read_sheet(path, grid, encoding).frame.to_numpy(object).tolist()
    else:
        text = read_text(path, "edge", encoding).removeprefix("\ufeff")
        rows = [cells for _, cells in ragged_rows(path, text, grid)]
    counts = Counter(cell for row in rows for cell in row)
    return {whole(text_of(cell)) for cell, count in counts.items() if count > 1} - {""}, len(rows)


def ends_of(table: Sheet, named: tuple[str, ...], others: list[Column]) -> list[Column]:
    """Those that are `named`, or that have the names of ends, or the only two that are left."""
    table.check_names()
    if not len(table.frame):
        raise UserError(f"{table.source} has a header and no edges.")
    if named:
        return [*map(table.column, named)]
    columns = [column for column in table.columns if column.name and column not in others][:50]
    ranks = {pair: ends_rank(table, *pair) for pair in combinations(columns, 2)}
    if (best := max(ranks.values(), default=0)) > 0 and [*ranks.values()].count(best) == 1:
        return [*max(ranks, key=ranks.__getitem__)]
    ends = [c for c in columns if not NO_END & set(c.words)] if table.has_header else columns[:2]
    if len(ends) != 2:
        raise UserError(f"{table.source}: name the columns with an edge's two ends with --ends.")
    if table.has_header and not all(is_number(end.name) for end in ends):
        _check_odd_names(table, *ends)
    return ends


def _check_odd_names(table: Sheet, first: Column, second: Column) -> None:
    names, way_out = f"'{first.name}' and '{second.name}'", f"--ends {first.name},{second.name}"
    shared = [text for text in set(first.texts) & set(second.texts) if text.isdecimal()]
    if shared:
        raise UserError(
            f"{table.source}: {names} both have the number {min(shared, key=int)}. If that is one "
            f"node, add {way_out}. If they are two kinds of nodes, give each its own ids, such as "
            "a1 and b1."
        )
    counts = pd.concat([first.cells, second.cells], ignore_index=True).duplicated(keep=False)
    are_new = ~counts.to_numpy().reshape(2, -1).any(axis=0)
    if table.separator and are_new.mean() > _RARELY and not all(map(is_number, first.texts)):
        raise UserError(
            f"{table.source}: {names} may be the header or an edge. If they are the header, add "
            f"{way_out}. If not, start the file with a row that calls them source and target."
        )


def nodes_of(given: Any, table: Sheet, ends: list[Column]) -> Sheet:
    """Sorted, so that no result depends on the order of the edges."""
    cells = {
        whole(text): cell
        for end in ends
        for text, cell in zip(end.texts, end.given(np.arange(len(end.texts))), strict=True)
        if not is_blank(text)
    }
    if sp.issparse(given) or (hasattr(given, "adjacency") and not isinstance(given, pd.DataFrame)):
        everyone = range(given.shape[0]) if sp.issparse(given) else given.nodes  # also lone ones
        cells |= {whole(text_of(node)): node for node in everyone}
    if not cells:
        raise UserError(f"{table.source} names no node.")
    check_nodes(table.source, len(cells))
    order = sorted(cells, key=lambda text: (len(text) if text.isdecimal() else np.inf, text))
    frame = pd.DataFrame({"id": pd.Series([cells[text] for text in order], dtype=object)})
    spelled = {folded(text): text for text in order}
    notes = [
        f"Note: '{text}' and '{spelled[folded(text)]}' differ in letter case, so are two nodes."
        for text in order
        if spelled[folded(text)] != text
    ]
    return Sheet.of(
        table.source, frame.infer_objects(), np.full(len(frame), NO_ROW), notes=tuple(notes[:1])
    )
