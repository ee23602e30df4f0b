"""The columns that say which nodes or edges train, validate and test."""

import re
from fnmatch import fnmatchcase

import numpy as np

from goodie.data.graph import TEST, TRAIN, UNUSED, VAL
from goodie.errors import UserError
from goodie.tables.sheet import Column, Sheet, folded

_PARTS = {"": UNUSED, "train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST}
_PARTS |= dict.fromkeys(("val", "valid", "validation", "dev"), VAL)
_MASK_NAME = re.compile(r"(train|val|valid|validation|test)[ _-]?masks?[ _-]?\d*")


def split_columns(nodes: Sheet, names: str | tuple[str, ...] | None) -> list[Column]:
    columns: list[Column] = []
    for name in [names] if isinstance(names, str) else names or ():
        matching = [c for c in nodes.columns if fnmatchcase(c.name.lower(), name.lower())]
        matching.sort(key=lambda column: (len(column.name), folded(column.name)))  # 9 before 10
        columns += matching if "*" in name and matching else [nodes.column(name)]
    return columns


def is_split(column: Column) -> bool:
    """It says nothing but train, val and test, or it is named like PyG's `train_mask`."""
    parts = {_PARTS.get(folded(text)) for text in column.texts}
    is_parts = None not in parts and {TRAIN, TEST} <= parts
    return is_parts or bool(_MASK_NAME.fullmatch(column.name.strip().lower()))


def read_parts(column: Column, labelled: np.ndarray) -> np.ndarray:
    if wrong := [text for text in column.texts if folded(text) not in _PARTS]:
        raise column.error_at(wrong[0], f"'{wrong[0]}' is not train, val, test or empty.")
    parts = column.mapped([_PARTS[folded(text)] for text in column.texts])
    if len(bare := np.flatnonzero((parts != UNUSED) & ~labelled)):
        raise column.error(bare[0], "this node has no label, so its split must be empty.")
    for name in ("train", "val", "test"):
        if _PARTS[name] not in parts:
            raise UserError(f"{column.source}, column '{column.name}': no row says {name}.")
    return parts


def read_edge_parts(column: Column, edges: np.ndarray) -> np.ndarray:
    """An edge that is listed twice, or both ways, must be in one part: else its answer is known."""
    if "" in column.texts:
        raise column.error_at("", "it is empty. Every edge needs train, val or test.")
    parts = read_parts(column, np.ones(edges.shape[1], bool))
    _, first, same = np.unique(np.sort(edges, axis=0), True, True, axis=1)
    counts = (edges >= 0).all(axis=0) & np.not_equal(*edges)
    for row in np.flatnonzero((parts != parts[first[same]]) & counts)[:1]:
        other = column.texts[column.codes[first[same[row]]]]
        raise column.error(row, f"an earlier row has the same two nodes as {other}.")
    if len(set(parts[counts])) < 3:
        raise UserError(f"{column.source}, column '{column.name}': a part has no usable edge.")
    return parts
