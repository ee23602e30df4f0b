"""What the experts for links see of one set of edges, on top of quilt's usual views.

A sparse view keeps a few entries in each row, so that no hub and no dense graph makes a pair dear.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch.nn.functional as F
from torch import Tensor

from goodie.methods.quilt.graph_views import RANK
from goodie.methods.quilt.views import Views
from goodie.ops.adjacency import Adjacency
from goodie.ops.products import Sparse
from goodie.ops.solvers import leading
from goodie.ops.strongest import largest, nearest, pattern, strongest

KEPT = 48  # entries in a row
TELLING = 12  # the terms of a text by which others like it are found
_OF_FEATURES = ("own", "rare", "ranks", "amounts", "lookalikes", "words")


class LinkViews(Views):
    def on(self, graph: Adjacency) -> LinkViews:
        """Other edges with the same features, whose own views are not made again."""
        other = LinkViews(graph, self.features, self.seed)
        if self.has_features:
            vars(other).update({name: getattr(self, name) for name in _OF_FEATURES})
        return other

    @property
    def has_features(self) -> bool:
        return bool(len(self.features.live))

    @cached_property
    def worths(self) -> np.ndarray:
        """Of each node as a common neighbour: to a count, Adamic-Adar and resource allocation."""
        degrees = self.graph.neighbours.degrees.clip(1)
        return np.column_stack([degrees > 0, 1 / np.log(degrees.clip(2)), 1 / degrees])

    @cached_property
    def steps(self) -> sp.csr_array:
        """S without its diagonal."""
        return (self.graph.symmetric.csr * self.graph.neighbours.matrix).astype(np.float32)

    @cached_property
    def one_step(self) -> sp.csr_array:
        return largest(self.steps, KEPT)

    @cached_property
    def two_steps(self) -> sp.csr_array:
        return strongest(self.steps, self.steps, KEPT)

    @cached_property
    def walks(self) -> list[Tensor]:
        """Noise, spread by short, long and very long walks. Its cosines are the walks' overlaps."""
        near = self.reach(self.noise(self.graph.nodes, 2 * RANK))
        far = self.diffused(near, 1, 12)
        return [F.normalize(z) for z in (near, far, self.diffused(far, 1, 40))]

    @cached_property
    def spectrum(self) -> tuple[Tensor, Tensor, Tensor]:
        """S B, S² B, and S B at unit length. B spans the eigenvectors of the largest |values|."""
        step, start = Sparse(self.steps).times, self.noise(self.graph.nodes, RANK)
        once = step(leading(lambda z: step(step(z)), start, 3))
        return once, step(once), F.normalize(once)

    @cached_property
    def traits(self) -> np.ndarray:
        """For each node: degrees, its component's size, and how closed its surroundings are."""
        a, d, components = (
            self.graph.neighbours.matrix,
            self.graph.neighbours.degrees,
            self.graph.components,
        )
        triangles = (self.two_steps * self.steps).sum(axis=1) / d.clip(1)
        sizes = d + 0.5, self.graph.degrees, np.bincount(components)[components], triangles + 1e-4
        logs = np.log([*sizes, self.reach_lengths.numpy()[:, 0]])
        return np.vstack([logs, d == 0, d == 1, a @ np.log1p(d) / d.clip(1)], dtype="float32")

    @cached_property
    def amounts(self) -> np.ndarray:
        """How much is known of each node's features."""
        observed, stored = self.features.mask.numpy(), np.diff(self.features.values.indptr)
        parts = observed.mean(axis=1), np.log1p(stored), self.own.norm(dim=1).numpy()
        return np.vstack(parts, dtype="float32")

    @cached_property
    def profiles(self) -> list[Tensor]:
        """A node's features, its neighbours' and its region's, at unit length."""
        parts = self.own, self.links.times(self.own), self.diffused(self.own)
        return [F.normalize(z) for z in parts]

    @cached_property
    def rare(self) -> sp.csr_array:
        """TF-IDF of the observed values, which keeps what `own` is too narrow for."""
        x = self.u.values.csr
        holders = np.bincount(x.indices, minlength=x.shape[1])
        return _unit(largest(sp.csr_array(x * np.log((1 + x.shape[0]) / (1 + holders))), 2 * KEPT))

    @cached_property
    def rare_around(self) -> sp.csr_array:
        return _unit(strongest(self.one_step, self.rare, 2 * KEPT))

    @cached_property
    def ranks(self) -> np.ndarray:
        """From 0 to 1, with a row for each column that says much alone, and NaN for a gap."""
        return pd.DataFrame(self.columns).rank(pct=True).to_numpy(np.float32).T.copy()

    @cached_property
    def lookalikes(self) -> sp.csr_array:
        """1 for the nodes with the most alike values, or the most alike text in some column."""
        found = nearest(self.own, KEPT // 2, self.seed)
        for words in self.words:
            telling, itself = largest(words, TELLING), sp.eye_array(self.graph.nodes, format="csr")
            found = pattern(found + strongest(telling, telling.T.tocsr(), KEPT // 6, itself))
        return found

    @cached_property
    def words(self) -> list[sp.csr_array]:
        """The weightiest terms of each text."""
        return [_unit(largest(x, KEPT)) for x in self.features.texts.values()]

    @cached_property
    def words_around(self) -> list[sp.csr_array]:
        return [_unit(strongest(self.one_step, x, 2 * KEPT)) for x in self.words]

    @cached_property
    def steps_by_way(self) -> list[sp.csr_array]:
        """`one_step` to the receivers, and to the senders."""
        return [largest(self.steps * way, KEPT) for way in self.ways]

    def shortlist(self, sources: np.ndarray, count: int) -> sp.csr_array:
        """1 for the non-neighbours that two or three steps reach best, or that features suggest."""
        a, taken = self.graph.neighbours.matrix, self.graph.neighbours.taken[sources]
        to_popular = largest(sp.csr_array(a * np.log1p(self.graph.neighbours.degrees)), KEPT)
        found = strongest(self.steps[sources], self.steps, count, taken)
        found += strongest(self.two_steps[sources], to_popular, count, taken)
        if self.has_features:
            alike = self.lookalikes[sources]
            found += alike - alike * taken + strongest(alike, to_popular, count // 2, taken)
        return pattern(found)


def _unit(x: sp.csr_array) -> sp.csr_array:
    lengths = np.sqrt(x.power(2).sum(axis=1)).clip(1e-12)
    return sp.csr_array(x / lengths[:, None], dtype=np.float32).sorted_indices()
