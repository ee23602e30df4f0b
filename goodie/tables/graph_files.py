"""A GraphML, GML or GEXF file as a node table and an edge table."""

import io
import re
import warnings
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from goodie.errors import UserError
from goodie.tables.edge_formats import from_graph
from goodie.tables.reading import GRAPHS, decoded, graph_suffix, unpacked
from goodie.tables.sheet import MOST_NODES, NO_ROW, Column, Sheet, check_nodes, folded, text_of


def read_graph_file(
    path: Path, id: str | None, label: str | None, weight: str | None, encoding: str | None
) -> tuple[Sheet, Column, Sheet]:
    """The nodes with their attributes as columns, their ids, and the edges between those."""
    graph = _parsed(path, encoding)
    if not len(graph):
        raise UserError(f"{path} has no nodes.")
    frame = pd.DataFrame(_attributes(graph, "node", graph.nodes.values()), dtype=object)
    keys = pd.Series(list(graph), dtype=object)
    if "label" in frame and folded(id or "") != "label":
        frame, keys = _without_names(
            frame, keys, graph_suffix(path), folded(label or "") == "label"
        )
    taken = set(map(folded, frame.columns))
    frame.insert(0, "id" if "id" not in taken else "node id", keys, allow_duplicates=True)
    nodes = Sheet.of(str(path), frame, np.full(len(frame), NO_ROW))

    ids = nodes.columns[0] if id is None else nodes.column(id)
    name = dict(zip(graph, ids.cells, strict=True))
    edges = list(graph.edges(data=True))
    for *_, attributes in edges:
        attributes.pop("id", None)  # it only counts them
    more = _attributes(graph, "edge", (edge[2] for edge in edges))
    named = ((name[a], name[b], one) for (a, b, _), one in zip(edges, more, strict=True))
    return nodes, ids, from_graph(str(path), graph, named, weight)


def _parsed(path: Path, encoding: str | None) -> Any:
    import networkx as nx

    if not (suffix := graph_suffix(path)):
        raise UserError(f"--graph {path}: its name should end in {', '.join(GRAPHS)}.")
    content = unpacked(path, "graph")
    starts = re.finditer(rb"\bnode\s*\[" if suffix == ".gml" else rb"<node\s", content)
    check_nodes(path, sum(1 for _ in islice(starts, MOST_NODES + 1)))
    text = decoded(path, content, encoding, "--encoding") if suffix == ".gml" else ""
    try:
        with warnings.catch_warnings(action="ignore"):  # of ports, and of keys without a type
            if suffix == ".gml":
                return nx.parse_gml(text.removeprefix("\ufeff"), label=None)
            return (nx.read_gexf if suffix == ".gexf" else nx.read_graphml)(io.BytesIO(content))
    except (nx.NetworkXError, SyntaxError, LookupError, ValueError, TypeError, AttributeError) as e:
        raise UserError(f"{path} is not a valid {GRAPHS[suffix]} file: {e}") from None


def _attributes(graph: Any, kind: str, given: Any) -> list[dict[str, Any]]:
    """With the file's defaults. Nested ones say how to draw, and a colour may tell the class."""
    defaults = graph.graph.get(f"{kind}_default", {})
    return [{k: v for k, v in (defaults | one).items() if not isinstance(v, dict)} for one in given]


def _without_names(
    frame: pd.DataFrame, keys: pd.Series, suffix: str, is_predicted: bool
) -> tuple[pd.DataFrame, pd.Series]:
    """In GML a node's label is its name. In GEXF a node without one gets its id."""
    labels = frame["label"].map(text_of)
    if suffix == ".gml" and labels.is_unique and all(labels) and not is_predicted:
        return frame.drop(columns="label"), frame["label"]
    if suffix == ".gexf":
        is_bare = (labels == keys) | (labels == "")
        if is_predicted:
            return frame.assign(label=frame["label"].mask(is_bare)), keys
        if is_bare.all():
            return frame.drop(columns="label"), keys
    return frame, keys
