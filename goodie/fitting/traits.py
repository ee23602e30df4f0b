"""What can tell the nodes with a known answer from the others. No trait reads an answer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import xlogy

from goodie.ops.adjacency import Adjacency
from goodie.tables.variables import Kind, Variable

# Finer at the ends, where labels run out.
CUTS = (0.005, 0.01, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98, 0.99, 0.995)
MOST_VARIABLES, MOST_VALUES = 100, 60  # of a column's values, the commonest are compared
EVIDENCE = 12  # for one trait; chance gives it about once in a hundred
NEAR, STEPS = 0.85, 10  # of the walk that looks for labels
NO_EDGES = "no edges"

Counts = np.ndarray | float


def g_statistic(a: Counts, of_a: Counts, b: Counts, of_b: Counts) -> np.ndarray:
    """The evidence that the shares a / of_a and b / of_b differ. By chance it is χ² of 1 degree."""

    def likelihood(x: Counts, y: Counts) -> np.ndarray:
        return xlogy(x, x) + xlogy(y, y) - xlogy(x + y, x + y)

    # Weighted counts can pass their sum by a rounding error.
    return 2 * (
        likelihood(a, b) + likelihood(np.abs(of_a - a), np.abs(of_b - b)) - likelihood(of_a, of_b)
    )


def enough_evidence(tests: int, for_one: float = EVIDENCE) -> float:
    """So that chance passes one of many tests no more often than a single one."""
    return for_one + 2 * np.log(max(1, tests))


@dataclass(frozen=True)
class Trait:
    """A property of every node, as yes-or-no steps: "at most this much", or "this category"."""

    topic: Variable | str
    less: str  # what nodes have that are more often on a step than the known ones
    more: str  # and less often. A way without words is no difference
    bins: np.ndarray  # for each node, and −1 if it has no value
    steps: np.ndarray  # bins × steps, of 0 and 1
    overlap: int = 1  # 2 if a pair of known nodes counts for both, which doubles the variance

    @staticmethod
    def of(topic: Variable | str, less: str, more: str, x: np.ndarray, overlap: int = 1) -> "Trait":
        cuts = np.unique(np.nanquantile(x := x.astype(float), CUTS, method="lower"))
        bins = np.where(np.isnan(x), -1, np.searchsorted(cuts, x)).astype(np.int8)
        return Trait(topic, less, more, bins, np.tri(len(cuts), len(cuts) + 1).T, overlap)

    def counts(self, rows: np.ndarray | slice, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.bins[rows] + 1, weights, len(self.steps) + 1)[1:]

    def compared(
        self, rows: np.ndarray, known: np.ndarray, weights: np.ndarray | None = None
    ) -> tuple[float, str]:
        """The evidence that `rows` differ from `known`, on the step that shows it best, and how."""
        ours, theirs = self.counts(rows), self.counts(known, weights)
        a, b = ours @ self.steps, theirs @ self.steps
        best = (evidence := g_statistic(a, ours.sum(), b, theirs.sum())).argmax()
        words = self.less if a[best] * theirs.sum() > b[best] * ours.sum() else self.more
        return (float(evidence[best]) / self.overlap if words else 0), words

    @property
    def is_amount(self) -> bool:
        return isinstance(self.topic, Variable) and self.topic.is_amount and bool(self.more)

    def spread(self, rows: np.ndarray | slice) -> float:
        """Their deviation in bins, which tame a long tail. It includes that within a bin."""
        bins = self.bins[rows]
        return float(np.var(bins[bins >= 0] if (bins >= 0).any() else 0) + 1 / 12) ** 0.5

    @property
    def centred(self) -> np.ndarray:
        """The steps, and a last row of zeros for no value: a gap must not look like a value."""
        counts = self.counts(slice(None))
        steps = self.steps - counts @ self.steps / counts.sum()
        return np.vstack([steps, np.zeros(steps.shape[1])])


def of_degrees(graph: Adjacency) -> list[Trait]:
    links = graph.binary.csr
    sizes = np.diff(links.indptr)  # with the self-loop
    around = (links @ np.log(sizes) - np.log(sizes)) / (sizes - 1).clip(1)
    return [
        Trait.of("edges", NO_EDGES, "", sizes > 1),
        Trait.of("edges", "fewer edges", "more edges", sizes),
        Trait.of("edges", "neighbours with fewer edges", "neighbours with more edges", around),
    ]


def of_nearness(graph: Adjacency, known: np.ndarray, parts: np.ndarray, noun: str) -> list[Trait]:
    """A walk counts only the labels of other `parts`, or a node would meet its own."""
    count = graph.binary.csr @ known.astype(float) - known
    share = count / (np.diff(graph.binary.csr.indptr) - 1).clip(1)
    met = sources = known[:, None] & (parts[:, None] != np.arange(parts.max() + 1))
    for _ in range(STEPS):
        met = sources + NEAR * (graph.mean.csr @ met)
    return [
        Trait.of("nearness", f"fewer {noun} nearby", f"more {noun} nearby", x, overlap=2)
        for x in (count, share, met[np.arange(graph.nodes), parts])
    ]


def comparable(variables: list[Variable]) -> list[Variable]:
    """Flags come last, as they are the first to go if there are too many."""
    used = (one for one in variables if one.is_feature or one.kind is Kind.UNVARIED)
    return sorted(used, key=lambda one: one.kind is Kind.FLAGS)


def less_and_more(one: Variable) -> tuple[str, str]:
    less, more = ("an earlier", "a later") if one.kind is Kind.DATES else ("a lower", "a higher")
    return f"{less} '{one.column.name}'", f"{more} '{one.column.name}'"


def of_columns(variables: list[Variable]) -> list[Trait]:
    traits = []
    for one in comparable(variables)[:MOST_VARIABLES]:
        x, name = one.by_row, f"'{one.column.name}'"
        if one.kind in (Kind.CATEGORIES, Kind.UNVARIED):
            bins = pd.Series(x).value_counts().index[:MOST_VALUES].get_indexer(x)
            words = f"other values of {name}"
            traits.append(Trait(one, words, words, bins.astype(np.int8), np.eye(bins.max() + 1)))
        elif one.kind is not Kind.TEXT:
            traits.append(Trait.of(one, *less_and_more(one), x))
        if np.isnan(x).any():  # where they have more gaps, `gaps.levelled` evens that out
            traits.append(Trait.of(one, f"fewer missing values in {name}", "", np.isnan(x)))
    return traits
