"""`goodie.link`: the edges that a graph is likeliest to lack."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from goodie.api import link_summary
from goodie.api.frames import inputs_of, several, tables_of
from goodie.api.inputs import as_seed
from goodie.data.graph import by_edge
from goodie.errors import UserError, choose, enough_memory
from goodie.fitting.links import Holdout, by_recency
from goodie.fitting.suggestions import Suggester
from goodie.methods import METHODS
from goodie.tables.graph import NamedGraph, read_graph
from goodie.tables.pairs import read_pairs
from goodie.tables.sheet import Column, whole
from goodie.tasks.link import FEWEST_EDGES, newest
from goodie.training.problem import Ranker

MOST_TOP, MOST_ROWS = 1000, 5 * 10**7
OWN, BASELINES = "quilt", ("adamic-adar", "popularity")
_SCORERS = {name: name for name, one in METHODS.items() if one.on("link").scores == "pairs"}
_SCORERS["popularity"] = "degrees"


@dataclass(frozen=True)
class Links:
    table: pd.DataFrame = field(repr=False)  # what the command writes
    method: str
    # The recall at `top`, from 0 to 1: how often a missing edge is among its node's suggestions.
    score: float  # NaN, as are the others, if no edge can be held out
    interval: tuple[float, float]  # of the score, at 95%
    baselines: dict[str, float]
    held_out: int  # the number of edges behind those
    notes: list[str] = field(repr=False)  # what the command prints

    def __str__(self) -> str:
        return "\n".join(self.notes)


@enough_memory()
def link(
    nodes: Any = None,
    edges: Any = None,
    top: int = 10,
    *,
    for_nodes: Any = (),
    pairs: Any = None,
    time: str | None = None,
    method: str = "auto",
    graph: str | Path | None = None,
    id: str | None = None,
    ends: Any = (),
    weight: str | None = None,
    undirected: bool = False,
    edge_format: str = "table",
    unknown_ends: str = "error",
    ignore: Any = (),
    categorical: Any = (),
    missing: Any = (),
    encoding: str | None = None,
    edges_encoding: str | None = None,
    seed: int = 0,
    device: Any = "auto",
    on_note: Callable[[str], None] = lambda line: None,
    on_start: Callable[[str], None] = lambda stage: None,
) -> Links:
    """Suggest new neighbours for each node. The keywords are the command's options.

    Parameters
    ----------
    nodes, edges
        As for `goodie.predict`, but `nodes` may be None.
    top
        How many suggestions a node gets.
    for_nodes
        The ids of the nodes that get any, which is `--for`. The default is all.
    pairs
        A frame or a path with two columns of ids, to score in place of suggestions.
    time
        A column of `edges` with dates or numbers. The newest edges are then held out.
    method
        "quilt", "adamic-adar", "popularity", or "auto": whichever of those finds the most.
        Also "common-neighbours", "resource-allocation" and "smoothed-noise".
    graph, id, ends, weight, undirected, edge_format, unknown_ends, ignore, categorical, missing
        How to read the tables, as for `goodie.predict`.
    encoding, edges_encoding, seed, device, on_note, on_start
        Likewise.

    Example
    -------
    >>> import goodie
    >>> found = goodie.link(None, "examples/friendships.csv", top=3)
    >>> list(found.table)
    ['source', 'target', 'score', 'rank']
    """
    seed, method = as_seed(seed), choose("method", method, ["auto", *_SCORERS])
    method, for_nodes = "popularity" if method == "degrees" else method, several(for_nodes)
    if not (isinstance(top, Integral) and 1 <= top <= MOST_TOP):
        raise UserError(f"--top must be a whole number from 1 to {MOST_TOP:,}, and not {top!r}.")
    if for_nodes and pairs is not None:
        raise UserError("--pairs scores the pairs that it lists, so it takes no --for.")
    if weight is not None and time is not None:
        raise UserError("--time takes no --weight, as a weight may tell what happened later.")
    own = read_graph(tables := tables_of(locals(), nodes_optional=True))
    asked = None if pairs is None else read_pairs(tables, pairs, own.ids)
    sources = _sources(own.ids, for_nodes) if asked is None else np.unique(asked[0])
    if asked is None and len(sources) * top > MOST_ROWS:
        raise UserError(f"That is past the limit of {MOST_ROWS:,} rows. Lower --top, or use --for.")
    holdout = _holdout(own, seed, device)
    on_note("\n".join(own.notes))

    names = list(dict.fromkeys([OWN if method == "auto" else method, *BASELINES]))
    on_start(f"Learning {names[0]}")
    rankers = {name: holdout.fit(_SCORERS[name]) for name in names}
    found = holdout.found([*rankers.values()], top, lambda: on_start("Finding held-out edges"))
    recalls = dict(
        zip(names, found.mean(axis=1) if found.size else [np.nan] * len(names), strict=True)
    )
    best = int(found.sum(axis=1).argmax()) if method == "auto" else 0
    used, interval = names[best], holdout.interval(found[best]) if found.size else (np.nan, np.nan)

    suggester = holdout.suggester(holdout.graph)
    # Only quilt reads the columns, which are all that a node without edges has.
    for_lone = names[0] if len(holdout.features.live) else used
    said = link_summary.score_lines(recalls, used, interval, top, found.shape[1], holdout)
    said += link_summary.findings(own, suggester, sources, used, for_lone, asked)
    on_note("\n".join(said := ["", *said]))
    on_start("Scoring pairs")
    ready = {name: rankers[name].on(holdout.graph) for name in {used, for_lone}}
    if asked is None:
        table = _suggested(suggester, ready[used], ready[for_lone], sources, top)
    else:
        table = _scored(suggester, ready[used], ready[for_lone], asked, used == OWN)
    is_file = isinstance(edges if nodes is None else nodes, str | Path | None)
    ids = np.array(own.ids.texts, object) if is_file else own.ids.cells.array
    table = table.assign(**{end: ids.take(table[end].to_numpy()) for end in ("source", "target")})
    table = table.astype({"score": "float32"})  # more digits would be rounding
    baselines = {k: float(v) for k, v in recalls.items() if k != used or k in BASELINES}
    return Links(
        table, used, float(recalls[used]), interval, baselines, found.shape[1], own.notes + said
    )


def _sources(ids: Column, named: tuple[str, ...]) -> np.ndarray:
    if not named:
        return np.arange(len(ids.texts))
    rows = {whole(text): row for row, text in enumerate(ids.texts)}
    for text in (text for text in named if whole(text) not in rows):
        raise UserError(f"--for {text}: no node of {ids.source} has that id.")
    return np.unique([rows[whole(text)] for text in named])


def _holdout(own: NamedGraph, seed: int, device: Any) -> Holdout:
    graph, features = inputs_of(own if own.times is None else _as_first_listed(own), device)
    if (count := graph.edges.shape[1]) < FEWEST_EDGES:
        raise UserError(f"Links need at least {FEWEST_EDGES} edges to learn from, not {count}.")
    if own.times is None:
        return Holdout(graph, features, own.edges, None, seed)
    if not 0 < newest(times := by_edge(own.edges, own.times)).mean() <= 0.5:
        raise UserError(
            "Most edges first appear at the same time, the last one, so the newest can't be held "
            "out. Give finer times, or drop --time."
        )
    return Holdout(by_recency(graph, times), features, own.edges, times, seed)


def _as_first_listed(own: NamedGraph) -> NamedGraph:
    """A later reply along an old edge would tell who was active when the held-out edges arose."""
    first = pd.Series(own.times).groupby([*np.sort(own.edges, axis=0)]).transform("min")
    return replace(own, edges=own.edges[:, own.times == first.to_numpy()])


def _suggested(
    suggester: Suggester, ranker: Ranker, for_lone: Ranker, sources: np.ndarray, top: int
) -> pd.DataFrame:
    is_apart = (suggester.graph.neighbours.degrees[sources] == 0) & (for_lone is not ranker)
    groups = (ranker, sources[~is_apart]), (for_lone, sources[is_apart])
    table = pd.concat([suggester.best(one, some, top) for one, some in groups if len(some)])
    return table.sort_values("source", kind="stable", ignore_index=True)


def _scored(
    suggester: Suggester, ranker: Ranker, for_lone: Ranker, pairs: np.ndarray, is_up_to_one: bool
) -> pd.DataFrame:
    """In the given order. A rank is among the pairs with that source."""
    scores = suggester.scores(ranker, pairs)
    if for_lone is not ranker:
        is_lone = suggester.graph.neighbours.degrees[pairs[0]] == 0
        scores[is_lone] = suggester.scores(for_lone, pairs[:, is_lone])
    if suggester.kinds is not None:
        first, second = suggester.kinds[pairs]
        scores[(first == second) & (first >= 0)] = 0
    scores[suggester.graph.neighbours.joins(*pairs) & is_up_to_one] = 1
    table = pd.DataFrame({"source": pairs[0], "target": pairs[1], "score": scores})
    ranks = table.groupby("source")["score"].rank(method="min", ascending=False)
    return table.assign(rank=ranks.astype(int))
