"""Columns in groups. Markdown has one row of headings, so a heading lists its column's groups."""

from collections.abc import Iterable
from itertools import groupby

GROUPED = ": "  # after each group, as in "Cora: uniform: 50% missing"


def heading_rows(headings: Iterable[str]) -> list[list[tuple[str, int]]]:
    """From the widest groups down to the columns' names: each text, and the columns it spans."""
    paths = [heading.split(GROUPED) for heading in headings]
    depth = max(map(len, paths), default=1)
    paths = [[""] * (depth - len(path)) + path for path in paths]
    groups = [
        [(path[-1], len(list(run))) for path, run in groupby(path[:level] for path in paths)]
        for level in range(1, depth)
    ]
    return [*groups, [(path[-1], 1) for path in paths]]
