"""A user's graph, from a node table and an edge table."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from goodie.data.graph import Graph, undirected
from goodie.errors import UserError
from goodie.tables import joining
from goodie.tables.encoding import Encoded, Variable, describe, encode, variables
from goodie.tables.gaps import ALWAYS, gap_words
from goodie.tables.labels import Labels, read_classes, read_numbers
from goodie.tables.layout import Wanted
from goodie.tables.numbers import is_number, spellings
from goodie.tables.reading import read_sheet
from goodie.tables.sheet import Column, Sheet, folded, listed, plain, whole
from goodie.tables.splits import is_split, read_parts, split_columns


@dataclass(frozen=True)
class Tables:
    """Two files or frames, and the options for reading them."""

    nodes: Any
    edges: Any
    label: str | None = None
    id: str | None = None
    split: str | tuple[str, ...] | None = None  # several are taken in turn; * stands for any text
    ignore: tuple[str, ...] = ()
    ends: tuple[str, ...] = ()
    weight: str | None = None
    encoding: str | None = None
    categorical: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    numeric_label: bool = False
    graph: Any = None  # one file in place of both tables
    edge_format: str = "table"
    unknown_ends: str = "error"
    edges_encoding: str | None = None

    def files(self, data: Path | None) -> list[Path]:
        return [self.nodes, self.edges]

    def load(self, title: str, data: Path | None) -> Graph:
        return read_graph(self, expects_gaps=False).graph


@dataclass(frozen=True)
class NamedGraph:
    """Its nodes are in the table's order."""

    sheet: Sheet
    ids: Column
    edges: np.ndarray  # 2 × E, as they were listed
    weights: np.ndarray | None
    labels: Labels | None
    parts: np.ndarray | None
    variables: list[Variable]
    encoded: Encoded
    notes: list[str]  # how the tables were read, for the user

    @property
    def graph(self) -> Graph:
        assert self.labels
        return Graph.of(self.edges, self.labels.values, self.encoded.x, self.parts)


def read_graph(tables: Tables, expects_gaps: bool = True) -> NamedGraph:
    """A study's table may well be complete, so there NA and None in text are never gaps."""
    nodes = _node_sheet(tables)
    label = None if tables.label is None else nodes.column(tables.label)
    ids, edges, weights, edge_notes = _links(tables, nodes, label)
    splits = split_columns(nodes, tables.split)
    ignored, categorical = ([*map(nodes.column, c)] for c in (tables.ignore, tables.categorical))
    missing = ALWAYS | set(map(plain, tables.missing))
    guesses = expects_gaps and "" not in missing

    def prepared(column: Column) -> Column:
        column = replace(column, is_declared=column.is_declared or column in categorical)
        return column.emptied(spellings(column, missing))

    labels, known, gaps = None, np.ones(len(ids.codes), bool), set[str]()
    if label:
        column = prepared(label)
        gaps = gap_words(column) if guesses else gaps
        if tables.numeric_label:
            labels = read_numbers(column, nodes.separator)
        else:
            labels = read_classes(column, gaps)
        known = labels.known
    taken = [ids, label, *splits, *ignored]
    # In a study, a split that isn't used would tell the test nodes from the others.
    idle = [] if expects_gaps else [c for c in nodes.columns if c not in taken and is_split(c)]
    taken += idle
    others = [c for c in nodes.columns if c not in taken and (c.name or c.place is not None)]
    others.sort(key=lambda column: folded(column.name))  # their order changes no result
    found = variables([*map(prepared, others)], nodes.separator, known, guesses, gaps)
    x = (encoded := encode(found, len(known))).x

    used = [np.isnan(one.by_row).mean() for one in found if one.is_feature]
    size = f"{x.shape[1]:,} features, {np.mean(used):.1%} missing" if used else "no features"
    count = undirected(edges, len(known)).shape[1]
    notes = [
        f"{len(known):,} nodes (ids in {joining.called(ids)}), {count:,} edges, {size}.",
        *nodes.notes,
        *(labels.notes if labels else []),
        *edge_notes,
        *describe(found),
        *(
            [f"Left out, as asked: {listed([column.name for column in ignored])}."]
            if ignored
            else []
        ),
    ]
    notes += [f"Left out, as splits: {listed([column.name for column in idle])}."] if idle else []
    parts = np.squeeze([read_parts(split, known) for split in splits]) if splits else None
    return NamedGraph(nodes, ids, edges, weights, labels, parts, found, encoded, notes)


def _sheet(given: Any, wanted: Wanted, encoding: str | None) -> Sheet:
    if isinstance(given, str | os.PathLike):
        return read_sheet(Path(given), wanted, encoding)
    if not isinstance(given, pd.DataFrame):
        kinds = "a frame" + (
            ", a NetworkX graph, a SciPy sparse matrix" if wanted.role == "edge" else ""
        )
        raise UserError(f"{wanted.role}s must be {kinds} or a path, not {type(given).__name__}.")
    return Sheet.of(f"{wanted.role}s", given)


def _node_sheet(tables: Tables) -> Sheet:
    names = [str(name) for name in (tables.label, tables.id) if name is not None]
    wanted = Wanted("node", [[name] for name in names or ["id"]])
    nodes = _sheet(tables.nodes, wanted, tables.encoding)
    titles = [column.name for column in nodes.columns]
    # Columns may be called 0, 1, 2 or after years, but no two alike.
    numbers = [title for title in titles if is_number(title)]
    is_lost = not all(map(nodes.find, names)) and titles[0] in numbers
    if is_lost or len(set(numbers)) < len(numbers):
        raise UserError(
            f"{nodes.source}: the node table has no header, as its first row holds values "
            f"({listed(titles)}). Start it with a row that names the columns."
        )
    nodes.check_names()
    if not len(nodes.frame):
        raise UserError(f"{nodes.source} has a header and no nodes.")
    return nodes


def _links(
    tables: Tables, nodes: Sheet, label: Column | None
) -> tuple[Column, np.ndarray, np.ndarray | None, list[str]]:
    """The id column, the edges, their weights, and notes."""
    if tables.id is None:
        candidates = joining.id_candidates(nodes, label)
    elif (candidates := [nodes.column(tables.id)]) == [label]:
        raise UserError(f"{nodes.source}: '{tables.id}' can't be both id and label.")
    if len(tables.ends) not in (0, 2) or len(set(map(plain, tables.ends))) == 1:
        raise UserError("--ends takes two columns, as in --ends source,target.")
    given = tables.edges
    if sp.issparse(given):
        if tables.id is None:  # a matrix names no node, so no column can be matched
            candidates = [nodes.find("id") or nodes.columns[0]]
        given = _matrix_frame(given, candidates[0])
    elif hasattr(given, "adjacency"):  # NetworkX
        rows = [{**more, "source": a, "target": b} for a, b, more in given.edges(data=True)]
        given = pd.DataFrame(rows or {"source": [], "target": []}).fillna({tables.weight: 1})

    names = [tables.ends] * any(not name.isdecimal() for name in tables.ends)
    known = {whole(text) for column in candidates for text in column.texts} - {""}
    table = _sheet(given, Wanted("edge", [*names, *joining.END_NAMES], known), tables.encoding)
    table.check_names()
    weight = None if tables.weight is None else table.column(tables.weight)
    reading = joining.choose_reading(candidates, table, [*map(table.column, tables.ends)], weight)
    edges = joining.joined_edges(reading, nodes)
    weights = joining.read_weights(weight, table.separator) if weight else None
    notes = [joining.describe_edges(table, reading.ends, weight), *table.notes]
    notes += joining.footer_notes(reading.ids, edges, nodes)
    return reading.ids, edges, weights, notes


def _matrix_frame(matrix: Any, ids: Column) -> pd.DataFrame:
    """Its rows and columns are the node table's rows, in their order."""
    if matrix.shape != (len(ids.codes),) * 2:
        raise UserError(
            f"edges has the shape {matrix.shape}, and there are {len(ids.codes)} nodes."
        )
    entries, names = sp.coo_array(matrix), ids.mapped(np.array(ids.texts, object))
    frame = pd.DataFrame({"source": names[entries.row], "target": names[entries.col]})
    return frame.assign(weight=entries.data.astype(float)).query("weight != 0")
