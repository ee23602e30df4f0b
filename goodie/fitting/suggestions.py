"""The best new neighbours of some nodes, from a shortlist and not from all pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from goodie.fitting.kinds import two_kinds
from goodie.methods.quilt.views import Views
from goodie.ops.adjacency import Adjacency
from goodie.ops.strongest import pattern
from goodie.tasks.ranks import AT_ONCE
from goodie.training.problem import Ranker

SHORTLIST = 32  # the fewest that a method is asked for


@dataclass(frozen=True)
class Suggester:
    graph: Adjacency
    listed: np.ndarray  # its edges, and perhaps more, as the user wrote them
    views: Views  # for the columns alone

    @cached_property
    def kinds(self) -> np.ndarray | None:
        return two_kinds(
            self.listed[:, self.graph.neighbours.joins(*self.listed)], self.graph, self.views
        )

    def is_open(self, pairs: np.ndarray) -> np.ndarray:
        """True for those that could be a new edge."""
        is_new = np.not_equal(*pairs) & ~self.graph.neighbours.joins(*pairs)
        return is_new if self.kinds is None else is_new & (np.bitwise_xor(*self.kinds[pairs]) == 1)

    def scores(self, ranker: Ranker, pairs: np.ndarray) -> np.ndarray:
        starts = range(0, pairs.shape[1], AT_ONCE)
        return np.hstack([[], *(ranker(pairs[:, start : start + AT_ONCE]) for start in starts)])

    def best(self, ranker: Ranker, sources: np.ndarray, top: int) -> pd.DataFrame:
        """Source, target, score and rank. Of equal scores, the node with more edges comes first."""
        shortlist = pattern(ranker.shortlist(sources, max(SHORTLIST, 2 * top)))
        shortlist, parts = shortlist + self._popular(sources, top), []
        count = max(1, AT_ONCE * len(sources) // max(1, shortlist.nnz))
        for start in range(0, max(1, len(sources)), count):
            places, targets = shortlist[start : start + count].nonzero()
            pairs = np.stack([sources[start + places], targets])
            places, pairs = places[is_open := self.is_open(pairs)], pairs[:, is_open]
            scores = self.scores(ranker, pairs)
            order = np.lexsort((-self.graph.neighbours.degrees[pairs[1]], -scores, places))
            ranks = _counted(places) + 1
            kept, ranks = order[ranks <= top], ranks[ranks <= top]
            columns = {"source": pairs[0, kept], "target": pairs[1, kept], "score": scores[kept]}
            parts.append(pd.DataFrame(columns | {"rank": ranks}))
        return pd.concat(parts, ignore_index=True)

    def _popular(self, sources: np.ndarray, top: int) -> sp.csr_array:
        """Each source's `top` open nodes with the most edges, so that no list falls short."""
        degrees, nodes = self.graph.neighbours.degrees, self.graph.nodes
        kinds = np.zeros(nodes, int) if self.kinds is None else self.kinds
        wanted = kinds[sources] if self.kinds is None else kinds[sources] ^ 1
        order = np.lexsort((-degrees, kinds))
        starts, stops = (kinds[order].searchsorted(wanted, side) for side in ("left", "right"))
        counts = np.minimum(top + degrees[sources] + 1, stops - starts)
        places = np.arange(len(sources)).repeat(counts)
        targets = order[starts[places] + _counted(places)]
        is_open = self.is_open(np.stack([sources[places], targets]))
        places, targets = places[is_open], targets[is_open]
        return sp.csr_array((_counted(places) < top, (places, targets)), (len(sources), nodes))


def _counted(groups: np.ndarray) -> np.ndarray:
    """0, 1, 2 … within each of the sorted `groups`."""
    return np.arange(len(groups)) - groups.searchsorted(groups)
