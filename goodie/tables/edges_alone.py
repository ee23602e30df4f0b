"""An edge table without a node table. Its nodes are those that it names."""

import os
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from goodie.errors import UserError
from goodie.tables.gaps import check_no_errors, is_blank
from goodie.tables.joining import NO_END, check_last_row, ends_rank
from goodie.tables.layout import Wanted
from goodie.tables.numbers import is_number, spellings
from goodie.tables.options import Options
from goodie.tables.reading import PARQUET, WORKBOOK, ragged_rows, read_sheet, read_text
from goodie.tables.sheet import NO_ROW, Column, Sheet, check_nodes, folded, plain, text_of, whole
from goodie.tables.sheets import edge_sheet, named_columns

_NAME_THEM = "A file whose first row is source,target leaves no doubt."
_RARELY = 0.01  # a first row that is stranger than all but this share of the rows is a header


def read_alone(tables: Options) -> tuple[Sheet, Sheet, list[Column]]:
    """The nodes, a row for each edge, and its ends."""
    encoding = tables.edges_encoding or tables.encoding
    known, count = _likely_ids(tables, encoding)
    numbered = Sheet.of("edges", pd.DataFrame({"id": range(count)}), np.full(count, NO_ROW))
    table, _ = edge_sheet(tables, numbered, numbered.columns, known)
    others = [*filter(None, named_columns(tables, table))]
    ends = _ends_of(table, tables.ends, others)
    if tables.edge_format == "matrix":
        _check_not_rectangular(table, *ends)
    missing = set(map(plain, tables.missing))
    emptied = {end: end.emptied(spellings(end, missing)) for end in ends}
    table = replace(table, columns=[emptied.get(column, column) for column in table.columns])
    return _nodes_of(tables.edges, table, ends := [*emptied.values()]), table, ends


def _likely_ids(tables: Options, encoding: str | None) -> tuple[set[str], int]:
    """The texts that recur, by which an edge is told from a header, and the number of rows."""
    if not isinstance(given := tables.edges, str | os.PathLike):
        return set(), given.shape[0] if hasattr(given, "shape") else 0
    path, grid = Path(given), Wanted("edge", is_grid=True)
    if path.suffix.lower() in PARQUET + WORKBOOK:
        rows = read_sheet(path, grid, encoding).frame.to_numpy(object).tolist()
    else:
        text = read_text(path, "edge", encoding).removeprefix("\ufeff")
        rows = [cells for _, cells in ragged_rows(path, text, grid)]
    top = rows[:5]  # joined files repeat their header
    counts = Counter(cell for row in (*top, *(r for r in rows[5:] if r not in top)) for cell in row)
    return {whole(text_of(cell)) for cell, count in counts.items() if count > 1} - {""}, len(rows)


def _ends_of(table: Sheet, named: tuple[str, ...], others: list[Column]) -> list[Column]:
    """Those that are `named`, or that have the names of ends, or the only two that are left."""
    table.check_names()
    if not len(table.frame):
        raise UserError(f"{table.source} has a header and no edges.")
    if named:
        return [*map(table.column, named)]
    columns = [column for column in table.columns if column.name and column not in others][:50]
    ranks = {pair: ends_rank(table, *pair) for pair in combinations(columns, 2)}
    if table.separator and table.has_header:
        _check_is_header(table, columns)
    if (best := max(ranks.values(), default=0)) > 0 and [*ranks.values()].count(best) == 1:
        return [*max(ranks, key=ranks.__getitem__)]
    ends = [column for column in columns if not NO_END & set(column.words)]
    if not table.has_header and len(ends) > 2 and _look_like_ends(*ends[:2]):
        ends = ends[:2]
    if len(ends) != 2:
        raise UserError(f"{table.source}: name the columns with an edge's two ends with --ends.")
    if table.has_header and not all(is_number(end.name) for end in ends):
        _check_odd_names(table, *ends)
    return ends


def _look_like_ends(first: Column, second: Column) -> bool:
    """And not like a count, a date or a relation, which may come first too."""
    return len(first.texts) < len(first.codes) and not set(first.texts).isdisjoint(second.texts)


def _check_is_header(table: Sheet, columns: list[Column]) -> None:
    """n7 above n1 and n2 is an id that no other row has."""
    for column in (
        one for one in columns if re.search(r"\d", one.name) and not is_number(one.name)
    ):
        if re.sub(r"\d+", "0", column.name) in {re.sub(r"\d+", "0", t) for t in column.texts[:99]}:
            raise UserError(
                f"{table.source}: '{column.name}' may be a header or an id. {_NAME_THEM}"
            )


def _check_no_shared_number(table: Sheet, first: Column, second: Column, if_one: str) -> None:
    if shared := [text for text in set(first.texts) & set(second.texts) if text.isdecimal()]:
        raise UserError(
            f"{table.source}: the number {min(shared, key=int)} is at both ends of edges. If that "
            f"is one node, {if_one}. If there are two kinds of nodes, give each its own ids, such "
            "as a1 and b1."
        )


def _check_not_rectangular(table: Sheet, rows: Column, columns: Column) -> None:
    """Of a matrix. Rows and columns that hardly differ are those of a directed graph."""
    if len(set(rows.texts) ^ set(columns.texts)) > len({*rows.texts, *columns.texts}) / 10:
        _check_no_shared_number(table, rows, columns, "give --nodes")


def _check_odd_names(table: Sheet, first: Column, second: Column) -> None:
    names, way_out = f"'{first.name}' and '{second.name}'", f"--ends {first.name},{second.name}"
    _check_no_shared_number(table, first, second, f"add {way_out}")
    counts = pd.concat([first.cells, second.cells], ignore_index=True).duplicated(keep=False)
    are_new = ~counts.to_numpy().reshape(2, -1).any(axis=0)
    if table.separator and are_new.mean() > _RARELY and not all(map(is_number, first.texts)):
        raise UserError(
            f"{table.source}: {names} may be the header or an edge. If they are the header, add "
            f"{way_out}. {_NAME_THEM}"
        )


def _nodes_of(given: Any, table: Sheet, ends: list[Column]) -> Sheet:
    """Sorted, so that no result depends on the order of the edges."""
    for end in ends:
        check_no_errors(end)
        check_last_row(end, (end.codes == end.codes[-1]).sum() > 1)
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
    notes = _twins(table.source, order)
    return Sheet.of(table.source, frame.infer_objects(), np.full(len(frame), NO_ROW), notes=notes)


def _twins(source: str, ids: list[str]) -> tuple[str, ...]:
    """Two spellings of one id would split a node. Letter case may be meant, so it gets a note."""
    seen, notes = dict[str, str](), []
    for text in ids:
        bare = unicodedata.normalize("NFKC", text).replace("’", "'")
        if re.fullmatch(r"\d{1,15}|\d\.\d+E\+\d\d", bare):
            bare = f"{float(bare):.15g}"
        if (other := seen.setdefault(folded(bare), text)) == text:
            continue
        if text.casefold() != other.casefold():
            raise UserError(
                f"{source}: {other!r} and {text!r} may be one node. Spell both alike or, if they "
                "are two, list them in --nodes."
            )
        notes.append(f"Note: '{other}' and '{text}' differ in letter case, so are two nodes.")
    return tuple(notes[:1])
