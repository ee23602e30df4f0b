"""Edges that come as no table of pairs, turned into one: source, target and any more columns."""

import re
from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from goodie.errors import UserError
from goodie.tables.gaps import is_blank
from goodie.tables.joining import read_weights
from goodie.tables.layout import Row
from goodie.tables.numbers import is_number
from goodie.tables.sheet import NO_ROW, Column, Sheet, index_may_hold_ids, text_of, whole

FORMATS = ("table", "adjacency-list", "matrix", "networkx")
ENDS = ("source", "target")
_NO_EDGE = re.compile(r"-?[0.,]+(e[+-]?0+)?|false", re.I)
_TAB = "\x1f"  # parts cells for NetworkX, as no id holds it


def from_networkx(source: str, edges: Iterable[tuple[Any, Any, dict]], weight: str | None) -> Sheet:
    """An edge without the `weight` has 1, as in NetworkX."""
    rows = [{**more, "source": a, "target": b} for a, b, more in edges]
    if not rows:
        raise UserError(f"{source} has no edges.")
    frame = pd.DataFrame(rows, dtype=object)
    if weight in frame:
        frame[weight] = frame[weight].where(frame[weight].notna(), 1)
    return Sheet.of(source, frame, np.full(len(frame), NO_ROW))


def from_graph(source: str, graph: Any, edges: Iterable[Any], weight: str | None) -> Sheet:
    return replace(from_networkx(source, edges, weight), is_undirected=not graph.is_directed())


def from_adjacency_list(source: str, rows: list[Row], ids: Container[str]) -> Sheet:
    """Each row has a node, perhaps a colon, and its neighbours."""
    import networkx as nx

    lists = [[*filter(None, map(text_of, cells))] for _, cells in rows]
    has_header = bool(lists) and not any(whole(c) in ids or is_number(c) for c in lists[0])
    lines = (
        _TAB.join([node if node in ids else node.removesuffix(":"), *neighbours])
        for node, *neighbours in lists[has_header:]
    )
    # The comments are gone, and an id may hold a #.
    graph = nx.parse_adjlist(lines, comments="\0", delimiter=_TAB, create_using=nx.DiGraph)
    notes = (f"The first row of {Path(source).name} names no node: it is a header.",) * has_header
    return replace(from_networkx(source, graph.edges(data=True), None), notes=notes)


def from_edge_list(
    source: str, text: str, ids: Container[str], weight: str | None, time: str | None
) -> Sheet:
    """As `write_edgelist` writes it: two nodes, and a dictionary."""
    import networkx as nx

    lines = [
        line
        for line in map(str.strip, text.splitlines())
        if line and (line[0] != "#" or line.split()[0] in ids)
    ]
    delimiter = re.search(r"([,;|\t])\{", lines[0]) if lines else None
    try:
        graph = nx.parse_edgelist(
            lines, None, delimiter and delimiter[1], nx.MultiDiGraph, data=bool(weight or time)
        )
    except TypeError as error:
        raise UserError(f"{source} is no edge list of NetworkX's: {error}") from None
    # NetworkX skips a line with one cell, and without `data` all cells past the second.
    odd = (line for line in lines if not line.endswith("}") and len(line.split()) != 2)
    if (line := next(odd, None)) or graph.number_of_edges() < len(lines):
        raise UserError(
            f"{source}: '{(line or lines[0])[:60]}' is not two nodes and a dictionary, as in "
            "NetworkX's edge lists. Check --edge-format."
        )
    return from_networkx(source, graph.edges(data=True), weight)


def from_sparse(matrix: Any, ids: Column) -> Sheet:
    """Its rows and columns are the node table's rows, in their order."""
    if matrix.shape != (len(ids.codes),) * 2:
        raise UserError(
            f"edges has the shape {matrix.shape}, and there are {len(ids.codes)} nodes."
        )
    entries, names = sp.coo_array(matrix), _texts(ids)
    frame = pd.DataFrame({"source": names[entries.row], "target": names[entries.col]})
    return Sheet.of("edges", frame.assign(weight=entries.data.astype(float)).query("weight != 0"))


def from_matrix(sheet: Sheet, ids: Column, known: Container[str]) -> tuple[Sheet, bool]:
    """Also whether it names its nodes. If not, its rows and columns are in the order of `ids`."""
    columns = [column for column in sheet.columns if column.place is not None]
    grid, rows = np.column_stack([*map(_texts, columns)]), columns[0].rows
    if sheet.has_header:  # a frame
        grid, rows = np.vstack([[column.name for column in columns], grid]), np.r_[NO_ROW, rows]
        if index_may_hold_ids(sheet.frame) or len(sheet.frame) == len(columns):
            grid = np.column_stack([np.array(["", *map(text_of, sheet.frame.index)], object), grid])
    top, side, is_named = grid[0], grid[1:, 0], True
    has_corner = not (is_number(top[0]) or whole(top[0]) in known)
    has_corner &= len(side) != len(top) or len(set(side)) == len(side)  # else those are entries
    if not top[-1] and set(top[:-1]) == set(side) and len(set(side)) == len(side):  # as R writes it
        sources, targets, body = side, top[:-1], grid[1:, 1:]
    elif all(top[1:]) and has_corner:
        sources, targets, body = side, top[1:], grid[1:, 1:]
    elif len(side) == len(set(top)) == len(top):
        sources, targets, body = top, top, grid[1:]
    elif grid.shape == (len(ids.codes),) * 2:
        sources, targets, body, is_named = _texts(ids), _texts(ids), grid, False
    else:
        raise UserError(
            f"{sheet.source} has {len(grid):,} rows and {len(top):,} columns. A matrix needs the "
            f"ids in its first row, or a row and a column for each of the {len(ids.codes):,} nodes."
        )
    codes, texts = pd.factorize(body.ravel())
    is_edge = np.array([not (is_blank(t) or _NO_EDGE.fullmatch(t)) for t in texts], bool)
    down, across = np.nonzero(is_edge[codes].reshape(body.shape))
    weights = pd.Series(body[down, across], dtype=object).replace(["True", "TRUE"], "1")
    frame = pd.DataFrame({"source": sources[down], "target": targets[across], "weight": weights})
    table = Sheet.of(sheet.source, frame, rows[-len(body) :][down], separator=sheet.separator)
    if len(frame):
        read_weights(table.column("weight"), sheet.separator)  # a word is no edge
    return table, is_named


def _texts(column: Column) -> np.ndarray:
    return column.mapped(np.array(column.texts, object))
