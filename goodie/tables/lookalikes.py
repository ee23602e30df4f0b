"""Recognises the edge files that would pass for a table of pairs, to name their option."""

from collections.abc import Container

from goodie.errors import UserError
from goodie.tables.gaps import is_blank
from goodie.tables.joining import END_NAMES, FITS
from goodie.tables.layout import SAMPLE_ROWS, Row
from goodie.tables.numbers import is_number
from goodie.tables.sheet import folded, text_of, whole


def refuse_other_formats(
    source: str, sample: list[Row], known: Container[str], nodes: int, ends: bool, weight: bool
) -> None:
    """Two columns of any of these could pass for a table of edges, and give another graph.

    `ends` and `weight` say whether the user has named such columns.
    """
    rows = [[whole(text_of(cell)) for cell in cells] for _, cells in sample]
    rows = [row for row in rows if not row[0].startswith(("#", "%"))]
    if len(rows) < 2:
        return
    way_out = ""
    if all(row[-1].endswith("}") for row in rows):
        # Dictionaries that part alike are just more columns.
        if not (weight or "{" in rows[0][0] or len(set(map(len, rows))) > 1):
            return
        looks, name = "an edge list of NetworkX's, with a dictionary on each line", "networkx"
    elif _is_adjacency_list(rows, known, ends):
        looks, name = "an adjacency list, with a node and its neighbours in a row", "adjacency-list"
        if not _is_adjacency_list(rows, known, ends=True) and rows[0][0] in known:
            way_out = " But if a row is one edge, name its two ends with --ends."
    elif _is_matrix(rows, known, nodes):
        looks, name = "an adjacency matrix", "matrix"
    else:
        return
    raise UserError(f"{source} looks like {looks}. Read it with --edge-format {name}.{way_out}")


def _is_adjacency_list(rows: list[list[str]], known: Container[str], ends: bool) -> bool:
    """Rows of ids, of several lengths, that each start with another node."""
    if has_header := not any(cell in known for cell in rows[0]):
        header, *rows = rows
        if ends or any(set(names) <= set(map(folded, header)) for names in END_NAMES):
            return False
    lists = [[cell for cell in row if cell] for row in rows]
    lengths, further = set(map(len, lists)), [cell for row in lists for cell in row[2:]]
    # Two lengths may come from an optional column, of weights or kinds. Those have few values.
    is_varied = len(set(further)) >= min(len(further) / 2, 5)
    return (
        (len(lengths) > 2 or (len(lengths) == 2 and is_varied and not (ends or has_header)))
        and all(row[: len(filled)] == filled for row, filled in zip(rows, lists, strict=True))
        and len({row[0] for row in rows}) == len(rows)
        and 2 * sum(cell in known for cell in further) > len(further)
    )


def _is_matrix(rows: list[list[str]], known: Container[str], nodes: int) -> bool:
    """A square of numbers, with a column for each node or with the same names on two sides."""
    top, *body = rows
    side = {row[0] for row in body}
    is_square = min(len(top) - 1, SAMPLE_ROWS // 2) <= len(body) <= len(top)
    has_names = len(side) == len(body) and side <= set(top)
    return (
        len(top) > 4
        and is_square
        and (has_names or len(top) - nodes in (0, 1))
        and sum(cell in known or is_number(cell) for cell in top) >= FITS * len(top)
        and all(
            is_blank(cell) or is_number(cell) or cell.lower() in ("true", "false")
            for cell in {cell for row in body for cell in row[1:]}
        )
    )
