"""A user's graph, from a node table and an edge table."""

from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

from goodie.data.catalog import Tables
from goodie.data.encoding import encode, listed
from goodie.data.graph import TEST, TRAIN, UNLABELLED, UNUSED, VAL, Graph
from goodie.data.numbers import is_blank
from goodie.data.table import Column, Table, folded, read_table
from goodie.errors import UserError

MOST_NODES = 5 * 10**6
MOST_CLASSES = 1000
FEWEST_LABELS = 10
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")
_PARTS = {"": UNUSED, "train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST}
_PARTS |= dict.fromkeys(("val", "valid", "validation", "dev"), VAL)


@dataclass(frozen=True)
class OwnGraph:
    graph: Graph  # its nodes are in the table's order
    ids: list[str]
    classes: list[str]
    notes: list[str]  # how the tables were read, for the user


def read_graph(tables: Tables) -> OwnGraph:
    nodes = read_table(tables.nodes, {tables.label})
    label = nodes.column(tables.label)
    ids = nodes.column(tables.id) if tables.id else nodes.find("id") or nodes.columns[0]
    if ids is label:
        raise UserError(
            f"{nodes.path}: '{ids.name}' can't be both id and label. Name the id column."
        )
    split = nodes.column(tables.split) if tables.split else None
    ignored = [nodes.column(name) for name in tables.ignore]
    _check_ids(ids)
    classes, labels = _labels(label)
    edges, edge_note = _edges(read_table(tables.edges, {"source", "target"}), ids)

    if folded(ids.texts[-1]).rstrip(":") in _SUMMARIES and len(ids.texts) - 1 not in edges:
        raise ids.error(
            -1, f"'{ids.texts[-1]}' looks like a summary and not a node. Delete the row."
        )

    taken = {id(column) for column in (ids, label, split, *ignored)}
    others = [column for column in nodes.columns if id(column) not in taken]
    others.sort(key=lambda column: folded(column.name))  # their order changes no result
    known = labels != UNLABELLED
    x, notes = encode(others, known, nodes.separator)
    graph = Graph.of(edges, labels, x, split and _parts(split, labels))
    gaps = f"{x.shape[1]:,} features, {np.isnan(x).mean():.1%} missing" if x.size else "no features"
    summary = [
        f"{graph.nodes:,} nodes (ids in '{ids.name}'), {graph.edges.shape[1]:,} edges, {gaps}.",
        f"{known.sum():,} labels in {len(classes)} classes: {listed(classes)}.",
        *_class_warnings(classes),
        edge_note,
    ]
    if ignored:
        notes.append(f"Left out, as asked: {listed([column.name for column in ignored])}.")
    return OwnGraph(graph, ids.texts, classes, summary + notes)


def _check_ids(ids: Column) -> None:
    """After this, a node's number is its id's place in `ids.texts`."""
    if len(ids.codes) > MOST_NODES:
        raise UserError(f"{ids.path} is past the limit of {MOST_NODES:,} nodes.")
    if "" in ids.texts:
        raise ids.error_at("", "the id is empty.")
    if len(repeats := np.flatnonzero(ids.codes != np.arange(len(ids.codes)))):
        first = ids.codes[repeats[0]]
        raise ids.error(repeats[0], f"the id '{ids.texts[first]}' repeats row {ids.rows[first]}.")


def _labels(column: Column) -> tuple[list[str], np.ndarray]:
    # An accent can be encoded in two ways that look the same.
    first = {normalize("NFC", text): text for text in reversed(column.texts)}
    names = [first[normalize("NFC", text)] for text in column.texts]
    classes = sorted(set(names) - {""})
    place = f"{column.path}, column '{column.name}'"
    if len(classes) > MOST_CLASSES:
        raise UserError(
            f"{place}: {len(classes):,} classes are past the limit of {MOST_CLASSES:,}."
        )
    if len(classes) == 1:
        raise column.error_at(classes[0], f"'{classes[0]}' is the only class. Label a second one.")
    number = {name: index for index, name in enumerate(classes)}
    labels = column.mapped([number.get(name, UNLABELLED) for name in names]).astype(int)
    if (count := np.count_nonzero(labels != UNLABELLED)) < FEWEST_LABELS:
        raise UserError(
            f"{place}: {count} rows have a label, too few. Give {FEWEST_LABELS} or more."
        )
    if count == len(classes):
        raise UserError(f"{place}: too few labels, as no class has two. Is it the right column?")
    return classes, labels


def _class_warnings(classes: list[str]) -> list[str]:
    """Class names stay as they are written, so a likely slip is only pointed out."""
    spellings: dict[str, list[str]] = {}
    for name in classes:
        spellings.setdefault(folded(normalize("NFKC", name)).rstrip("."), []).append(f"'{name}'")
    twins = (" and ".join(names) for names in spellings.values() if len(names) > 1)
    blanks = filter(is_blank, classes)
    return [
        *(
            f"Note: {names} are spelled almost alike, and count as different classes."
            for names in twins
        ),
        *(
            f"Note: '{name}' is a class. To have a label predicted, leave it empty."
            for name in blanks
        ),
    ]


def _edges(table: Table, ids: Column) -> tuple[np.ndarray, str]:
    named = [column for column in table.columns if column.name]
    ends = [column for name in ("source", "target") if (column := table.find(name))]
    number = {text: index for index, text in enumerate(ids.texts)}
    if len(ends) < 2:
        ends = named[:2]
        if len(ends) < 2 or any(column.name in number for column in ends):
            raise UserError(
                f"{table.path}: its first row is no header with two names, and may be an edge. "
                "Start the file with the header source,target."
            )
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


def _parts(column: Column, labels: np.ndarray) -> np.ndarray:
    if wrong := [text for text in column.texts if folded(text) not in _PARTS]:
        raise column.error_at(wrong[0], f"'{wrong[0]}' is not train, val, test or empty.")
    parts = column.mapped([_PARTS[folded(text)] for text in column.texts])
    if len(bare := np.flatnonzero((parts != UNUSED) & (labels == UNLABELLED))):
        raise column.error(bare[0], "this node has no label, so its split must be empty.")
    for name in ("train", "val", "test"):
        if _PARTS[name] not in parts:
            raise UserError(f"{column.path}, column '{column.name}': no row says {name}.")
    return parts
