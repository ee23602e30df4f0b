"""A graph in one canonical form, so that equal content has an equal fingerprint."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from goodie.files import atomic, digest
from goodie.spec.dataset import Size

UNLABELLED = -1
UNUSED, TRAIN, VAL, TEST = range(4)


def undirected(edges: np.ndarray, nodes: int) -> np.ndarray:
    """Each edge once, lower end first, sorted, without self-loops."""
    low, high = np.sort(np.asarray(edges, dtype=np.int64).reshape(2, -1), axis=0)
    return np.stack(np.divmod(np.unique((low * nodes + high)[low != high]), nodes))


def by_edge(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each of the `undirected` edges, the least of its rows' values."""
    low, high = np.sort(edges, axis=0)
    order = np.lexsort((values, high, low))
    order = order[(low != high)[order]]
    return values[order[np.diff([low[order], high[order]], prepend=-1).any(axis=0)]]


@dataclass(frozen=True)
class Graph:
    edges: np.ndarray  # 2 × E, as `undirected` gives them
    labels: np.ndarray  # a class from 0, or UNLABELLED
    features: sp.csr_array  # float32, with NaN for a value that the source itself lacks
    parts: np.ndarray  # the source's own split, or a row for each: TRAIN, VAL, TEST or UNUSED
    alias: str = ""  # the fingerprint of a copy that differs from this one by rounding at most
    edge_parts: np.ndarray = field(
        default_factory=lambda: np.empty(0, np.int8)
    )  # if it splits them

    @staticmethod
    def of(edges: Any, labels: Any, features: Any, parts: Any = None) -> Graph:
        nodes = len(labels)
        values = sp.csr_array(features, dtype=np.float32)
        values.eliminate_zeros()
        values.sort_indices()
        return Graph(
            undirected(edges, nodes),
            np.asarray(labels, dtype=np.int64),
            values,
            np.zeros(nodes, np.int8) if parts is None else np.asarray(parts, dtype=np.int8),
        )

    @property
    def nodes(self) -> int:
        return len(self.labels)

    @property
    def size(self) -> Size:
        return Size(self.nodes, self.edges.shape[1], int(self.features.shape[1]), self.classes)

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def structure(self) -> str:
        """A hash of the edges and labels, which a repacked copy of the files keeps."""
        return digest(self.edges.tobytes(), self.labels.tobytes())

    @property
    def fingerprint(self) -> str:
        """What new records are keyed by."""
        return self.alias or self.content

    @property
    def sketch(self) -> float:
        """The features' sum under fixed random signs. Unlike a hash, rounding barely moves it."""
        random = np.random.RandomState(0)
        rows, columns = (random.choice([-1.0, 1.0], size) for size in self.features.shape)
        return float(rows @ self.features @ columns)

    @cached_property
    def content(self) -> str:
        """A hash of everything that a trial's result depends on."""
        x = self.features
        pattern = np.concatenate([x.indptr, x.indices], dtype=np.int64)
        content = [
            pattern,
            x.data,
            self.parts,
            *([self.edge_parts] if self.edge_parts.size else []),
        ]
        return digest(self.structure, int(x.shape[1]), *(array.tobytes() for array in content))

    def largest_component(self) -> Graph:
        """Its nodes keep their original order."""
        links = sp.coo_array((np.ones(self.edges.shape[1]), tuple(self.edges)), (self.nodes,) * 2)
        _, component = connected_components(links, directed=False)
        keep = component == np.bincount(component).argmax()
        edges = (np.cumsum(keep) - 1)[self.edges[:, keep[self.edges[0]]]]
        return Graph.of(edges, self.labels[keep], self.features[keep], self.parts[..., keep])

    def save(self, path: Path) -> None:
        x = self.features
        arrays = {name: getattr(x, name) for name in ("data", "indices", "indptr", "shape")}
        arrays |= {f.name: getattr(self, f.name) for f in fields(self) if f.name != "features"}
        with atomic(path) as draft:
            np.savez(draft, **arrays)

    @staticmethod
    def load(path: Path) -> Graph:
        with np.load(path) as saved:
            x = (saved["data"], saved["indices"], saved["indptr"])
            features = sp.csr_array(x, shape=tuple(saved["shape"]))
            alias = str(saved["alias"])
            graph = Graph(saved["edges"], saved["labels"], features, saved["parts"], alias)
            return replace(graph, edge_parts=saved.get("edge_parts", graph.edge_parts))
