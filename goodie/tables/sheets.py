"""A sheet from whatever a user gives as nodes or edges: a path, a frame, a graph or a matrix."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import scipy.sparse as sp

from goodie.errors import UserError
from goodie.tables import edge_formats, joining
from goodie.tables.layout import SAMPLE_ROWS, Wanted
from goodie.tables.lookalikes import refuse_other_formats
from goodie.tables.options import Options
from goodie.tables.reading import PARQUET, WORKBOOK, ragged_rows, read_sheet, read_text
from goodie.tables.sheet import Column, Sheet, whole


def sheet_from(given: Any, wanted: Wanted, encoding: str | None) -> Sheet:
    if isinstance(given, str | os.PathLike):
        return read_sheet(Path(given), wanted, encoding)
    if not isinstance(given, pd.DataFrame):
        kinds = "a frame" + (
            ", a NetworkX graph, a SciPy sparse matrix" if wanted.role == "edge" else ""
        )
        raise UserError(f"{wanted.role}s must be {kinds} or a path, not {type(given).__name__}.")
    wanted.check_size(f"{wanted.role}s", *given.shape)
    return Sheet.of(f"{wanted.role}s", given)


def edge_sheet(
    tables: Options, nodes: Sheet, candidates: list[Column], known: set[str] | None = None
) -> tuple[Sheet, list[Column]]:
    """A row for each edge, and the columns of the nodes that its ends may be in."""
    given, encoding = tables.edges, tables.edges_encoding or tables.encoding
    # A bare matrix names no node, so no column can be matched.
    ids = candidates[0] if tables.id else nodes.find("id") or nodes.columns[0]
    if sp.issparse(given):
        return edge_formats.from_sparse(given, ids), [ids]
    if hasattr(given, "adjacency") and not isinstance(given, pd.DataFrame):
        edges = given.edges(data=True)
        return edge_formats.from_graph("edges", given, edges, tables.weight), candidates

    if known is None:
        known = {whole(text) for column in candidates for text in column.texts} - {""}
    if tables.edge_format == "table":
        return _edge_table(tables, known, len(nodes.frame), encoding), candidates
    wanted = Wanted("edge", ids=known, is_grid=True)
    if tables.edge_format == "matrix":
        table, is_named = edge_formats.from_matrix(sheet_from(given, wanted, encoding), ids, known)
        return table, candidates if is_named else [ids]
    is_list = tables.edge_format == "adjacency-list"
    if not isinstance(given, str | os.PathLike) or Path(given).suffix.lower() in PARQUET + WORKBOOK:
        raise UserError(f"--edge-format {tables.edge_format} is for a text file, such as a CSV.")
    text = read_text(Path(given), "edge", encoding).removeprefix("\ufeff")
    if is_list:
        rows = ragged_rows(Path(given), text, wanted)
        table = edge_formats.from_adjacency_list(str(given), rows, known)
    else:
        table = edge_formats.from_edge_list(str(given), text, known, tables.weight, tables.time)
    return replace(table, encoding=encoding), candidates


def _edge_table(tables: Options, known: set[str], nodes: int, encoding: str | None) -> Sheet:
    check = partial(
        refuse_other_formats,
        known=known,
        nodes=nodes,
        ends=bool(tables.ends),
        weight=not (tables.weight or "0").isdecimal(),
    )
    names = [tables.ends] * any(not name.isdecimal() for name in tables.ends)
    wanted = Wanted("edge", [*names, *joining.END_NAMES], known, check=check)
    table = sheet_from(tables.edges, wanted, encoding)
    if table.has_header and not table.separator:  # frames have not been checked yet
        head = table.frame.head(SAMPLE_ROWS - 1).to_numpy(object).tolist()
        check(table.source, list(enumerate([list(table.frame.columns), *head])))
    return table


def named_columns(tables: Options, table: Sheet) -> list[Column | None]:
    names = tables.weight, tables.time, tables.edge_split
    return [None if name is None else table.column(name) for name in names]
