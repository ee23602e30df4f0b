"""Finds the id and the edges' ends from the columns' names and values, and joins them."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from goodie.errors import UserError
from goodie.tables.numbers import is_number, numbers_of
from goodie.tables.sheet import NO_ROW, Column, Sheet, folded, listed, whole

END_NAMES = (("source", "target"), ("from", "to"), ("src", "dst"))
_PAIRS = (
    *END_NAMES,
    *(("src", "dest"), ("src", "tgt"), ("source", "destination"), ("origin", "destination")),
    *(("head", "tail"), ("parent", "child"), ("sender", "receiver"), ("citing", "cited")),
    ("follower", "followee"),
    *(("u", "v"), ("i", "j"), ("a", "b"), ("0", "1"), ("1", "2")),
)
# Small whole numbers are also ids, so these words speak against a column as an end.
NO_END = {"edge", "row", "index", "weight", "w", "count", "value", "score", "type", "rating"}
NO_END |= {"strength", "distance", "length", "time", "timestamp", "year"}
_NO_ID = {"rank", "row", "order", "position"}
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")
FITS = 0.8  # the share of a column's values that are ids; a few strangers are an error, not a hint
_SAMPLE = 2000


@dataclass(frozen=True)
class Reading:
    ids: Column
    ends: tuple[Column, Column]
    shares: tuple[float, float]  # of each end's values that are ids

    @property
    def fit(self) -> float:
        return min(self.shares)

    def from_source(self) -> "Reading":
        """With the source first, if the names say that it comes second."""
        is_turned = tuple(folded(end.name) for end in self.ends[::-1]) in END_NAMES
        return Reading(self.ids, self.ends[::-1], self.shares[::-1]) if is_turned else self

    @cached_property
    def edges(self) -> np.ndarray:
        """2 × E node numbers, with −1 for a stranger."""
        number = {text: place for place, text in enumerate(self.ids.texts)}
        number = {whole(text): place for text, place in number.items()} | number
        by_text = ([number.get(t, number.get(whole(t), -1)) for t in e.texts] for e in self.ends)
        return np.stack([e.mapped(found) for e, found in zip(self.ends, by_text, strict=True)])

    @property
    def strangers(self) -> int:
        """The number of edges that have one."""
        return int((self.edges < 0).any(axis=0).sum())


def id_candidates(nodes: Sheet, label: Column | None) -> list[Column]:
    """Repeats don't rule out a column that is called id or comes first: they get a message."""
    columns = [column for column in nodes.columns if column is not label]
    obvious = (nodes.find("id"), next((c for c in columns if c.place is not None), None))
    distinct = (c for c in columns if len(c.texts) >= FITS * len(c.codes) or c in obvious)
    return sorted(distinct, key=lambda column: -_id_rank(column, ()))[:50]


def choose_reading(
    candidates: list[Column], table: Sheet, ends: list[Column], others: list[Column]
) -> Reading:
    """Values say which readings fit, and names choose among those. `others` are no ends."""
    if not len(table.frame):
        raise UserError(f"{table.source} has a header and no edges.")
    columns = ends or [c for c in table.columns if c.name and c not in others][:50]
    if len(columns) < 2:
        raise UserError(f"{table.source} has fewer than two columns with a name.")
    readings = []
    for ids in candidates:
        known = set(map(whole, ids.texts))
        share = {c: float(np.mean([whole(t) in known for t in c.texts[:_SAMPLE]])) for c in columns}
        readings += [Reading(ids, (a, b), (share[a], share[b])) for a, b in combinations(share, 2)]

    # The first two columns are the usual ends, unless the first may count the edges.
    usual = tuple(columns[:2]) if len(columns[0].texts) < len(columns[0].codes) else ()

    def rank(one: Reading) -> tuple[bool, int, bool, int]:
        """Well-named ends that fit at all are the ends, and their strangers are errors."""
        fits = one.fit >= FITS or (one.ends == usual and len(columns) > 2 and one.fit >= FITS / 4)
        names = ends_rank(table, *one.ends)
        return (
            one.fit > 0 or (names > 1 and any(one.shares)),
            names,
            fits,
            _id_rank(one.ids, one.ends),
        )

    top = max(map(rank, readings))
    best = [one for one in readings if rank(one) == top]
    if max(one.fit for one in best) < FITS:
        return max(best, key=lambda one: sorted(one.shares))
    first, *rest = sorted(best, key=lambda one: (one.strangers, not one.ids.name))
    for other in rest:
        if other.ends == first.ends:
            is_named = "id" in first.ids.words and not other.ids.name
            is_rival = other.strangers == first.strangers and not is_named
        else:  # a column with few values is a count or a kind
            least = min(len(end.texts) for end in first.ends) / (2 if table.has_header else 1)
            is_rival = first.ends != usual or min(len(end.texts) for end in other.ends) >= least
        if is_rival and not np.array_equal(first.edges, other.edges):
            raise _two_readings(table, first, other)
    return first


def _id_rank(ids: Column, ends: tuple[Column, ...]) -> int:
    words = ids.words
    if re.search(r":ID\b", ids.name):  # Neo4j's
        return 3
    if words == ["id"] or (words and any(end.words == words for end in ends)):
        return 2
    if "id" in words and set(words) <= {"id", "node", "vertex"}:
        return 1
    return -1 if _NO_ID & set(words) else 0


def ends_rank(table: Sheet, first: Column, second: Column) -> int:
    if not table.has_header:
        return 0
    if all(re.search(r":(START|END)_ID\b|^_(start|end)$", c.name, re.I) for c in (first, second)):
        return 3  # Neo4j's
    words = set(first.words), set(second.words)
    if words in [({a}, {b}) for pair in END_NAMES for a, b in (pair, pair[::-1])]:
        return 2
    if NO_END & (words[0] ^ words[1]):
        return -1
    apart = sorted("".join(one) for one in (words[0] - words[1], words[1] - words[0]))
    if (stem := words[0] & words[1]) and any(set(c.words) == {*stem, "3"} for c in table.columns):
        return 0  # friend1 and friend2 are no pair beside friend3
    is_of_nodes = bool({"id", "node"} & words[0])  # a bare start and end may be times
    return int(apart in map(sorted, _PAIRS) or (apart == ["end", "start"] and is_of_nodes))


def called(column: Column) -> str:
    if column.name:
        return f"'{column.name}'"
    return "the first column, which has no name" if column.place is not None else "the row index"


def _two_readings(table: Sheet, one: Reading, other: Reading) -> UserError:
    if one.ends == other.ends:
        first, second = sorted((one.ids, other.ids), key=lambda column: bool(column.name))
        return UserError(
            f"{first.source}: the ids may be in {called(first)}, or in {called(second)}. "
            "Name the right column with --id, or call it id."
        )
    pairs = [",".join(end.name for end in reading.ends) for reading in (one, other)]
    problem = f"the edges may join the columns {pairs[0]} or {pairs[1]}"
    way_out = "If a row is one edge, name its two ends with --ends."
    if len(table.columns[0].texts) == len(table.frame):
        way_out += " If it is a node and its neighbours, use --edge-format adjacency-list."
    return UserError(f"{table.source}: {problem}. {way_out}")


def check_last_row(ids: Column, is_joined: bool) -> None:
    """`is_joined` says whether some other row names the last one's id."""
    last = ids.texts[ids.codes[-1]]
    if folded(last).rstrip(":") in _SUMMARIES and not is_joined:
        raise ids.error(-1, f"'{last}' looks like a summary and not a node. Delete the row.")


def footer_notes(ids: Column, edges: np.ndarray, nodes: Sheet) -> list[str]:
    """For a last row such as "Exported on 1 May"."""
    is_bare = not any(c.texts[c.codes[-1]] for c in nodes.columns if c.name and c is not ids)
    spaces = [text.count(" ") for text in (*ids.texts[:_SAMPLE][:-1], ids.texts[-1])]
    if not is_bare or len(ids.texts) - 1 in edges or spaces[-1] <= max(spaces[:-1], default=0):
        return []
    return [
        f"Note: the last row, '{ids.texts[-1]}', counts as a node. Delete it if it is a footer."
    ]


def check_ids(ids: Column) -> None:
    """After this, a node's number is its id's place in `ids.texts`."""
    if "" in ids.texts:
        raise ids.error_at("", "the id is empty.")
    if len(repeats := np.flatnonzero(ids.codes != np.arange(len(ids.codes)))):
        first = ids.codes[repeats[0]]
        row = "" if ids.rows[first] == NO_ROW else f" row {ids.rows[first]}"
        raise ids.error(repeats[0], f"the id '{ids.texts[first]}' repeats{row}.")


def read_weights(column: Column, separator: str) -> np.ndarray:
    weights = numbers_of(column, separator)
    if len(wrong := np.flatnonzero(~(weights >= 0))):
        raise column.error(wrong[0], "a weight must be a number from 0.")
    return weights


def has_direction(edges: np.ndarray) -> bool:
    """Unless every edge is listed both ways."""
    keys = np.array([edges.max() + 1, 1])
    return not np.isin(keys @ edges[::-1], keys @ edges).all()


def describe_edges(
    table: Sheet,
    ends: tuple[Column, ...],
    weight: Column | None,
    others: list[Column],
    is_directed: bool,
) -> str:
    first, second = (f"'{end.name}'" if table.has_header else f"column {end.name}" for end in ends)
    note = "Edges" if table.has_header else "The edges have no header. They"
    if is_directed:
        note += f" run from {first} to {second}"
    else:
        note += f" join {first} and {second}, without direction"
    note += f", weighted by '{weight.name}'." if weight else ". Repeats count once."
    note += " If they have no direction, add --undirected." if is_directed else ""
    if unused := [c for c in table.columns if c.name and c not in (*ends, *others)]:
        could_weigh = not weight and any(is_number(column.texts[0]) for column in unused)
        note += f" Left out: {listed([column.name for column in unused])}."
        note += " --weight uses a column as weights." * could_weigh
    return note
