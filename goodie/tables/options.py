"""What a user says about their graph."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Options:
    """Two files or frames, and how to read them."""

    nodes: Any = None
    edges: Any = None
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
    undirected: bool = False
    # For links:
    nodes_optional: bool = False
    time: str | None = None  # a column of the edges
    edge_split: str | None = None  # likewise
