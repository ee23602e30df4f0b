"""A user's graph, from a node table and an edge table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from goodie.data.graph import UNLABELLED, Graph, by_edge, undirected
from goodie.tables.encoding import Encoded, encode, letters_read
from goodie.tables.gaps import ALWAYS, check_no_errors, gap_words
from goodie.tables.joining import called
from goodie.tables.labels import Labels, read_classes, read_numbers
from goodie.tables.linking import read_linked
from goodie.tables.numbers import spellings
from goodie.tables.options import Options
from goodie.tables.sheet import Column, Sheet, folded, listed, plain
from goodie.tables.splits import is_split, read_parts, split_columns
from goodie.tables.variables import Kind, Variable, describe, variables


class Tables(Options):
    """Those options as a dataset's source."""

    def files(self, data: Path | None) -> list[Path]:
        return [file for file in (self.graph, self.nodes, self.edges) if file]

    def load(self, title: str, data: Path | None) -> Graph:
        return read_dataset(self).graph


@dataclass(frozen=True)
class NamedGraph:
    """Its nodes are in the table's order."""

    sheet: Sheet
    ids: Column
    edges: np.ndarray  # 2 × E, as they were listed
    is_directed: bool
    weights: np.ndarray | None
    times: np.ndarray | None
    edge_parts: np.ndarray | None
    labels: Labels | None
    parts: np.ndarray | None
    variables: list[Variable]
    encoded: Encoded
    notes: list[str]  # how the tables were read, for the user

    def features_but(self, some: Sequence[Variable]) -> np.ndarray:
        """The places of the other variables' features."""
        return np.flatnonzero(~np.isin(self.encoded.owners, [*map(self.variables.index, some)]))

    @cached_property
    def terms(self) -> dict[Variable, sp.csr_array]:
        """Of each variable that is read as text."""
        x, owners = self.encoded.x, self.encoded.owners
        found = {self.variables[owners[at]]: terms for at, terms in self.encoded.texts.items()}
        for place, one in enumerate(self.variables):
            if one.kind is Kind.TEXT and one not in found:
                found[one] = (x[:, np.flatnonzero(owners == place)] > 0).astype(np.float32)
        return found

    @property
    def graph(self) -> Graph:
        labels = self.labels.values if self.labels else np.full(len(self.ids.codes), UNLABELLED)
        graph = Graph.of(self.edges, labels, self.encoded.x, self.parts)
        if self.edge_parts is None:
            return graph
        return replace(graph, edge_parts=by_edge(self.edges, self.edge_parts).astype(np.int8))


def read_dataset(tables: Tables) -> NamedGraph:
    """For a study, whose methods all get one undirected graph and one matrix of features.

    Its table may well be complete, so NA and None in text are never gaps.
    """
    return read_graph(replace(tables, undirected=True), expects_gaps=False, texts_apart=False)


def read_graph(tables: Tables, expects_gaps: bool = True, texts_apart: bool = True) -> NamedGraph:
    nodes, ids, edges, is_directed, weights, times, edge_parts, edge_notes = read_linked(tables)
    label = None if tables.label is None else nodes.column(tables.label)
    splits = split_columns(nodes, tables.split)
    ignored, categorical = ([*map(nodes.column, c)] for c in (tables.ignore, tables.categorical))
    missing = ALWAYS | set(map(plain, tables.missing))
    guesses = expects_gaps and "" not in missing

    def prepared(column: Column) -> Column:
        column = replace(column, is_declared=column.is_declared or column in categorical)
        check_no_errors(column := column.emptied(spellings(column, missing)))
        return column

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
    encoded = encode(found, len(known), texts_apart)
    width = encoded.x.shape[1] + sum(terms.shape[1] - 1 for terms in encoded.texts.values())

    used = [np.isnan(one.by_row).mean() for one in found if one.is_feature]
    size = f"{width:,} features, {np.mean(used):.1%} missing" if used else "no features"
    count = undirected(edges, len(known)).shape[1]
    named = "the edges" if tables.nodes is None and tables.graph is None else called(ids)
    notes = [
        f"{len(known):,} nodes (ids in {named}), {count:,} edges, {size}.",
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
    notes += [
        f"Note: '{one.column.name}' is long, so only the first {most:,} characters of a cell count."
        for one in found
        if one.kind is Kind.TEXT and (most := letters_read(one))
    ]
    parts = np.squeeze([read_parts(split, known) for split in splits]) if splits else None
    of_edges = edges, is_directed, weights, times, edge_parts
    return NamedGraph(nodes, ids, *of_edges, labels, parts, found, encoded, notes)
