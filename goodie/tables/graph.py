"""A user's graph, from a node table and an edge table."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from goodie.data.graph import UNLABELLED, Graph
from goodie.errors import UserError
from goodie.tables.encoding import encode, listed
from goodie.tables.labels import class_warnings, read_labels, read_parts
from goodie.tables.sheet import Column, Sheet, folded, read_sheet

MOST_NODES = 5 * 10**6
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")


@dataclass(frozen=True)
class Tables:
    nodes: Path
    edges: Path
    label: str
    id: str | None = None
    split: str | None = None
    ignore: tuple[str, ...] = ()

    def files(self, data: Path | None) -> list[Path]:
        return [self.nodes, self.edges]

    def load(self, title: str, data: Path | None) -> Graph:
        return read_graph(self).graph


@dataclass(frozen=True)
class NamedGraph:
    graph: Graph  # its nodes are in the table's order
    ids: list[str]
    classes: list[str]
    notes: list[str]  # how the tables were read, for the user


def read_graph(tables: Tables) -> NamedGraph:
    nodes = read_sheet(tables.nodes, {tables.label})
    label = nodes.column(tables.label)
    edge_table = read_sheet(tables.edges, {"source", "target"})
    ends = _ends(edge_table)
    ids = nodes.column(tables.id) if tables.id else nodes.find("id") or _first_column(nodes, ends)
    if ids is label:
        raise UserError(
            f"{nodes.path}: '{ids.name}' can't be both id and label. Name the id column."
        )
    split = nodes.column(tables.split) if tables.split else None
    ignored = [nodes.column(name) for name in tables.ignore]
    _check_ids(ids)
    classes, labels = read_labels(label)
    edges, edge_note = _edges(edge_table, ends, ids)

    if folded(ids.texts[-1]).rstrip(":") in _SUMMARIES and len(ids.texts) - 1 not in edges:
        raise ids.error(
            -1, f"'{ids.texts[-1]}' looks like a summary and not a node. Delete the row."
        )

    taken = {id(column) for column in (ids, label, split, *ignored)}
    others = [column for column in nodes.columns if id(column) not in taken]
    others.sort(key=lambda column: folded(column.name))  # their order changes no result
    known = labels != UNLABELLED
    x, notes = encode(others, known, nodes.separator)
    graph = Graph.of(edges, labels, x, split and read_parts(split, labels))
    gaps = f"{x.shape[1]:,} features, {np.isnan(x).mean():.1%} missing" if x.size else "no features"
    place = f"'{ids.name}'" if ids.name else "the first column"
    summary = [
        f"{graph.nodes:,} nodes (ids in {place}), {graph.edges.shape[1]:,} edges, {gaps}.",
        f"{known.sum():,} labels in {len(classes)} classes: {listed(classes)}.",
        *class_warnings(classes),
        edge_note,
    ]
    if ignored:
        notes.append(f"Left out, as asked: {listed([column.name for column in ignored])}.")
    return NamedGraph(graph, ids.texts, classes, summary + notes)


def _check_ids(ids: Column) -> None:
    """After this, a node's number is its id's place in `ids.texts`."""
    if len(ids.codes) > MOST_NODES:
        raise UserError(f"{ids.path} is past the limit of {MOST_NODES:,} nodes.")
    if "" in ids.texts:
        raise ids.error_at("", "the id is empty.")
    if len(repeats := np.flatnonzero(ids.codes != np.arange(len(ids.codes)))):
        first = ids.codes[repeats[0]]
        raise ids.error(repeats[0], f"the id '{ids.texts[first]}' repeats row {ids.rows[first]}.")


def _first_column(nodes: Sheet, ends: list[Column]) -> Column:
    """An exported row index has no name. It is the id only if the column after it can't be."""
    first, second = nodes.columns[:2]
    mentioned = {text for column in ends for text in column.texts}
    if first.name or len(second.texts) < len(second.codes) or not mentioned <= set(second.texts):
        return first
    if mentioned <= set(first.texts) and first.texts != second.texts:
        raise UserError(
            f"{nodes.path}: the ids may be in the first column, which has no name, or in "
            f"'{second.name}'. Call the right one id."
        )
    return second


def _no_header(table: Sheet) -> UserError:
    return UserError(
        f"{table.path}: its first row is no header with two names, and may be an edge. "
        "Start the file with the header source,target."
    )


def _ends(table: Sheet) -> list[Column]:
    pairs = [list(map(table.find, names)) for names in (("source", "target"), ("from", "to"))]
    named: list[Column | None] = [column for column in table.columns if column.name]
    for pair in (*pairs, named[:2]):
        if len(ends := [column for column in pair if column]) == 2:
            return ends
    raise _no_header(table)


def _edges(table: Sheet, ends: list[Column], ids: Column) -> tuple[np.ndarray, str]:
    named = [column for column in table.columns if column.name]
    number = {text: index for index, text in enumerate(ids.texts)}
    if any(end.name in number for end in ends) and not table.find("source"):
        raise _no_header(table)
    if not len(ends[0].codes):
        raise UserError(f"{table.path} has a header and no edges.")
    for column in ends:
        if strangers := [text for text in column.texts if text not in number]:
            problem = (
                f"'{strangers[0]}' is not an id in {ids.path}." if strangers[0] else "it is empty."
            )
            raise column.error_at(strangers[0], problem)
    note = f"Edges join '{ends[0].name}' and '{ends[1].name}', without direction or repeats."
    if unused := [column.name for column in named if all(column is not end for end in ends)]:
        note += f" Left out: {listed(unused)}."
    return np.stack([column.mapped([number[t] for t in column.texts]) for column in ends]), note
