"""Reads the nodes and the edges, in whichever form they come, and joins them."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from goodie.errors import UserError, choose
from goodie.tables import edge_formats, edges_alone, joining, unknown_ends
from goodie.tables.dates import read_times
from goodie.tables.graph_files import read_graph_file
from goodie.tables.layout import SAMPLE_ROWS, Wanted, no_header
from goodie.tables.lookalikes import refuse_other_formats
from goodie.tables.new_nodes import with_nodes
from goodie.tables.numbers import is_number, spellings
from goodie.tables.options import Options
from goodie.tables.reading import PARQUET, WORKBOOK, ragged_rows, read_sheet, read_text
from goodie.tables.sheet import NO_ROW, Column, Sheet, folded, plain, whole
from goodie.tables.splits import read_edge_parts


class Linked(NamedTuple):
    nodes: Sheet
    ids: Column
    edges: np.ndarray  # 2 × E row numbers of the nodes
    weights: np.ndarray | None
    times: np.ndarray | None  # numbers that rise with the time
    parts: np.ndarray | None  # TRAIN, VAL or TEST
    notes: list[str]


def read_linked(tables: Options) -> Linked:
    tables = _checked(tables)
    is_table = tables.graph is None and tables.edge_format == "table"
    if tables.graph is None and tables.nodes is None:
        table, found = _edges_alone(tables)
        nodes = edges_alone.nodes_of(tables.edges, table, found)
        tables, candidates = replace(tables, ends=tuple(end.name for end in found)), nodes.columns
    elif tables.graph is None:
        nodes = _node_sheet(tables)
        table, candidates = _edge_sheet(tables, nodes, _id_candidates(tables, nodes))
    else:
        options = tables.id, tables.label, tables.weight, tables.encoding
        nodes, ids, table = read_graph_file(Path(tables.graph), *options)
        nodes.check_names(fewest=1 if tables.nodes_optional else 2)
        candidates = _id_candidates(replace(tables, id=ids.name), nodes)
    table.check_names()
    ends = [*map(table.column, tables.ends if is_table else edge_formats.ENDS)]
    weight, time, split = named = _named_columns(tables, table)
    reading = joining.choose_reading(candidates, table, ends, others := [*filter(None, named)])
    ids, edges = reading.ids, reading.edges
    if is_number(ids.name) and not _are_numbered(nodes):
        raise no_header(nodes)
    joining.check_ids(ids)
    notes = [joining.describe_edges(table, reading.ends, weight, others), *table.notes]
    notes += unknown_ends.check_ends(reading, nodes, table, tables.unknown_ends)
    joining.check_last_row(ids, edges)
    notes += joining.footer_notes(ids, edges, nodes)

    if reading.strangers and tables.unknown_ends == "add":
        nodes, ids = with_nodes(nodes, ids, unknown_ends.unknown_ids(reading))
        edges = replace(reading, ids=ids).edges
    weights = joining.read_weights(weight, table.separator) if weight else None
    if not (kept := (edges >= 0).all(axis=0)).any():
        raise UserError(f"{table.source}: no edge joins two nodes of {nodes.source}.")
    times = read_times(time, table.separator) if time else None
    parts = read_edge_parts(split, edges) if split else None
    weights, times, parts = (None if one is None else one[kept] for one in (weights, times, parts))
    return Linked(nodes, ids, edges[:, kept], weights, times, parts, notes)


def read_pairs(tables: Options, given: Any, ids: Column) -> np.ndarray:
    """2 × K row numbers, from a table like that of the edges."""
    encoding, known = tables.edges_encoding or tables.encoding, set(map(whole, ids.texts))
    wanted = Wanted("pair", [*filter(None, [tables.ends]), *joining.END_NAMES], known)
    (table := _sheet(given, wanted, encoding)).check_names()
    ends = [end for name in tables.ends if (end := table.find(name))]
    reading = joining.choose_reading([ids], table, ends if len(ends) == 2 else [], [])
    for side, row in np.argwhere(reading.edges < 0)[:1]:
        end = reading.ends[side]
        raise end.error(row, f"'{end.texts[end.codes[row]]}' is not a node of the graph.")
    for row in np.flatnonzero(np.equal(*reading.edges))[:1]:
        raise reading.ends[1].error(row, "a pair needs two different nodes.")
    is_turned = tuple(folded(end.name) for end in reading.ends[::-1]) in joining.END_NAMES
    return reading.edges[::-1].copy() if is_turned else reading.edges


def _named_columns(tables: Options, table: Sheet) -> list[Column | None]:
    names = tables.weight, tables.time, tables.edge_split
    return [None if name is None else table.column(name) for name in names]


def _edges_alone(tables: Options) -> tuple[Sheet, list[Column]]:
    """A row for each edge, and its ends, where no node table says what an id is."""
    encoding = tables.edges_encoding or tables.encoding
    known, count = edges_alone.likely_ids(tables, encoding)
    numbered = Sheet.of("edges", pd.DataFrame({"id": range(count)}), np.full(count, NO_ROW))
    table, _ = _edge_sheet(tables, numbered, numbered.columns, known)
    others = [*filter(None, _named_columns(tables, table))]
    ends = edges_alone.ends_of(table, tables.ends, others)
    if tables.edge_format == "matrix":
        edges_alone.check_not_rectangular(table, *ends)
    missing = set(map(plain, tables.missing))
    emptied = {end: end.emptied(spellings(end, missing)) for end in ends}
    return replace(table, columns=[emptied.get(c, c) for c in table.columns]), [*emptied.values()]


def _checked(tables: Options) -> Options:
    edge_format = choose("edge format", tables.edge_format, edge_formats.FORMATS)
    choice = choose("choice for unknown ends", tables.unknown_ends, unknown_ends.CHOICES)
    given = [one is not None for one in (tables.nodes, tables.edges, tables.graph)]
    if tables.nodes_optional and given[1] == given[2]:
        raise UserError(
            "Give --edges, with or without --nodes, or one --graph file in their place. "
            "In Python the nodes come first, and may be None."
        )
    if tables.nodes_optional and given == [False, True, False]:
        of_nodes = {"id": tables.id, "ignore": tables.ignore, "categorical": tables.categorical}
        for name in (name for name, value in of_nodes.items() if value):
            raise UserError(f"--{name} names a column of the nodes, and there is no --nodes.")
    elif given not in ([True, True, False], [False, False, True]):
        raise UserError("Give both --nodes and --edges, or one --graph file in their place.")
    if tables.graph is not None and not isinstance(tables.graph, str | os.PathLike):
        raise UserError("graph must be a path. A NetworkX graph is given as edges, beside nodes.")
    if tables.graph is not None and edge_format != "table":
        raise UserError("--edge-format is for --edges, and a --graph file has its own.")
    if tables.ends and (tables.graph is not None or edge_format != "table"):
        raise UserError("--ends is only for a table with a row for each edge.")
    if len(tables.ends) not in (0, 2) or len(set(map(plain, tables.ends))) == 1:
        raise UserError("--ends takes two columns, as in --ends source,target.")
    return replace(tables, edge_format=edge_format, unknown_ends=choice)


def _sheet(given: Any, wanted: Wanted, encoding: str | None) -> Sheet:
    if isinstance(given, str | os.PathLike):
        return read_sheet(Path(given), wanted, encoding)
    if not isinstance(given, pd.DataFrame):
        kinds = "a frame" + (
            ", a NetworkX graph, a SciPy sparse matrix" if wanted.role == "edge" else ""
        )
        raise UserError(f"{wanted.role}s must be {kinds} or a path, not {type(given).__name__}.")
    wanted.check_size(f"{wanted.role}s", *given.shape)
    return Sheet.of(f"{wanted.role}s", given)


def _node_sheet(tables: Options) -> Sheet:
    names = [str(name) for name in (tables.label, tables.id) if name is not None]
    # A number marks no header, as a row of values may hold it too.
    marks = [[name] for name in names if not is_number(name)] or [["id"]]
    nodes = _sheet(
        tables.nodes, Wanted("node", marks, ids_suffice=tables.nodes_optional), tables.encoding
    )
    # Columns may be called 0, 1, 2 or after years, but no two alike.
    numbers = [column.name for column in nodes.columns if is_number(column.name)]
    is_lost = not all(map(nodes.find, names)) and not nodes.find("id")
    if (is_lost and any(map(_heads_like_a_value, nodes.columns))) or len(set(numbers)) < len(
        numbers
    ):
        raise no_header(nodes)
    nodes.check_names(fewest=1 if tables.nodes_optional else 2)
    if not len(nodes.frame):
        raise UserError(f"{nodes.source} has a header and no nodes.")
    return nodes


def _heads_like_a_value(column: Column) -> bool:
    if is_number(name := column.name):
        return column.place == 0 or not name.isdecimal() or name in column.texts
    return bool(name) and name in column.texts


def _are_numbered(nodes: Sheet) -> bool:
    """As pandas names columns, or from 1."""
    names = [column.name for column in nodes.columns if is_number(column.name)]
    counted = [str(number) for number in range(len(names) + 1)]
    return names == counted[:-1] or (names == counted[1:] and len(names) > 1)


def _id_candidates(tables: Options, nodes: Sheet) -> list[Column]:
    label = None if tables.label is None else nodes.column(tables.label)
    if tables.id is None:
        return joining.id_candidates(nodes, label)
    if (ids := nodes.column(tables.id)) is label:
        raise UserError(f"{nodes.source}: '{tables.id}' can't be both id and label.")
    return [ids]


def _edge_sheet(
    tables: Options, nodes: Sheet, candidates: list[Column], known: set[str] | None = None
) -> tuple[Sheet, list[Column]]:
    """A row for each edge, and the columns of the nodes that its ends may be in."""
    given, encoding = tables.edges, tables.edges_encoding or tables.encoding
    # A bare matrix names no node, so no column can be matched.
    ids = candidates[0] if tables.id else nodes.find("id") or nodes.columns[0]
    if sp.issparse(given):
        return edge_formats.from_sparse(given, ids), [ids]
    if hasattr(given, "adjacency") and not isinstance(given, pd.DataFrame):
        return edge_formats.from_networkx(
            "edges", given.edges(data=True), tables.weight
        ), candidates

    if known is None:
        known = {whole(text) for column in candidates for text in column.texts} - {""}
    if tables.edge_format == "table":
        return _edge_table(tables, known, len(nodes.frame), encoding), candidates
    wanted = Wanted("edge", ids=known, is_grid=True)
    if tables.edge_format == "matrix":
        table, is_named = edge_formats.from_matrix(_sheet(given, wanted, encoding), ids, known)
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
    table = _sheet(tables.edges, wanted, encoding)
    if table.has_header and not table.separator:  # frames have not been checked yet
        head = table.frame.head(SAMPLE_ROWS - 1).to_numpy(object).tolist()
        check(table.source, list(enumerate([list(table.frame.columns), *head])))
    return table
