"""Reads the nodes and the edges, in whichever form they come, and joins them."""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from goodie.errors import UserError, choose
from goodie.tables import edge_formats, joining, unknown_ends
from goodie.tables.dates import read_times
from goodie.tables.edges_alone import read_alone
from goodie.tables.graph_files import read_graph_file
from goodie.tables.layout import Wanted, no_header
from goodie.tables.new_nodes import with_nodes
from goodie.tables.numbers import is_number
from goodie.tables.options import Options
from goodie.tables.sheet import Column, Sheet, plain
from goodie.tables.sheets import edge_sheet, named_columns, sheet_from
from goodie.tables.splits import read_edge_parts


class Linked(NamedTuple):
    nodes: Sheet
    ids: Column
    edges: np.ndarray  # 2 × E row numbers of the nodes
    is_directed: bool
    weights: np.ndarray | None
    times: np.ndarray | None  # numbers that rise with the time
    parts: np.ndarray | None  # TRAIN, VAL or TEST
    notes: list[str]


def read_linked(tables: Options) -> Linked:
    tables = _checked(tables)
    is_table = tables.graph is None and tables.edge_format == "table"
    if tables.graph is None and tables.nodes is None:
        nodes, table, found = read_alone(tables)
        tables, candidates = replace(tables, ends=tuple(end.name for end in found)), nodes.columns
    elif tables.graph is None:
        nodes = _node_sheet(tables)
        table, candidates = edge_sheet(tables, nodes, _id_candidates(tables, nodes))
    else:
        options = tables.id, tables.label, tables.weight, tables.encoding
        nodes, ids, table = read_graph_file(Path(tables.graph), *options)
        nodes.check_names(fewest=1 if tables.nodes_optional else 2)
        candidates = _id_candidates(replace(tables, id=ids.name), nodes)
    table.check_names()
    ends = [*map(table.column, tables.ends if is_table else edge_formats.ENDS)]
    weight, time, split = named = named_columns(tables, table)
    others = [*filter(None, named)]
    reading = joining.choose_reading(candidates, table, ends, others).from_source()
    ids, edges = reading.ids, reading.edges
    if is_number(ids.name) and not _are_numbered(nodes):
        raise no_header(nodes)
    joining.check_ids(ids)
    notes = unknown_ends.check_ends(reading, nodes, table, tables.unknown_ends)
    joining.check_last_row(ids, len(ids.texts) - 1 in edges)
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
    edges = edges[:, kept]
    is_directed = not (tables.undirected or table.is_undirected) and joining.has_direction(edges)
    described = joining.describe_edges(table, reading.ends, weight, others, is_directed)
    notes = [described, *table.notes, *notes]
    return Linked(nodes, ids, edges, is_directed, weights, times, parts, notes)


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


def _node_sheet(tables: Options) -> Sheet:
    names = [str(name) for name in (tables.label, tables.id) if name is not None]
    # A number marks no header, as a row of values may hold it too.
    marks = [[name] for name in names if not is_number(name)] or [["id"]]
    nodes = sheet_from(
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
