"""What an answer owes to each column and to the edges' direction, found by fitting without it."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from goodie.fitting.assessment import Assessment, is_small
from goodie.fitting.scores import Z
from goodie.methods import METHODS
from goodie.methods.quilt.known import Known
from goodie.methods.quilt.views import Views
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.ops.strongest import pattern

MOST_FITS, MOST_LARGE_FITS = 10, 4  # without a column each, on a small graph and on a large one


class Loss(NamedTuple):
    without: str
    value: float  # of the score; below 0 if it was better without
    margin: float  # of that, at 95%


def losses(
    found: Assessment, views: Views, names: np.ndarray, on_start: Callable[[str], None]
) -> list[Loss]:
    """From the largest down. `names` has each feature's column."""
    # A fit without a column can't show neighbours the hidden cells, so no fit here does.
    views = replace(views, features=replace(views.features, whole=None))
    cases = list(_cases(found, views, names))
    if not (cases and found.score.shift.has_overlap):
        return []
    whole, lost = found.refit(views.graph, views.features), []
    for number, (without, graph, features) in enumerate(cases, 1):
        on_start(f"the report, fit {number} of {len(cases)}")
        value, deviation = whole.lead_over(found.refit(graph, features))
        lost.append(Loss(without, value, Z * deviation))
    return sorted(lost, key=lambda loss: -loss.value)


def _cases(
    found: Assessment, views: Views, names: np.ndarray
) -> Iterator[tuple[str, Adjacency, Features]]:
    method, graph, features = METHODS[found.method], views.graph, views.features
    if method.sees_features and len(names):
        columns = _by_promise(views, names, found.score.labels)
        most = MOST_FITS if is_small(graph, features) else MOST_LARGE_FITS
        apart = len(columns) if len(columns) <= most else most - 1
        groups = {f"“{name}”": [name] for name in columns[:apart]}
        if rest := columns[apart:]:
            groups[f"the {len(rest):,} other columns"] = rest
        for without, some in groups.items():
            others = features.columns(np.flatnonzero(~np.isin(names, some)))
            if len(others.live) or not method.needs_features:
                yield without, graph, others
    if method.kind == "stack" and graph.arrows is not None:
        # The same experts then read the same edges, so only their direction is lost.
        both_ways = copy(graph)
        both_ways.arrows = pattern(graph.arrows + graph.arrows.T)
        yield "the edges' direction", both_ways, features


def _by_promise(views: Views, names: np.ndarray, labels: np.ndarray) -> list[str]:
    """Text first, and then by how much a node's value or its neighbours' goes with its label."""
    known = Known.of(labels, views.degrees)
    y = known.y.clone()
    y[known.rows] = known.centred
    ways = y, views.graph.around.transposed_times(y)
    squares = sum(views.u.transposed_times(z).square().sum(dim=1) / z.square().sum() for z in ways)
    promise = (squares * views.u.rarity[:, 0]).nan_to_num().cpu().numpy()
    promise[[*views.features.texts]] = np.inf
    return list(dict.fromkeys(names[np.argsort(-promise, stable=True)]))
