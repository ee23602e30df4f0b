"""How the nodes that are asked about differ from the known ones, and which of those stand in.

A logistic regression tells the two kinds apart by their traits. A held-out node is weighted by its
odds of being asked about (Shimodaira, 2000). Where known nodes run out, no weight can help.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from goodie.fitting.folds import ENOUGH_HELD_OUT, FOLDS
from goodie.fitting.traits import EVIDENCE, Trait, enough_evidence, of_nearness
from goodie.ops.adjacency import Adjacency
from goodie.tasks.number import effective_size

SAMPLE = 5000  # of each kind of node
MOST_TRAITS, MOST_WORDS = 20, 3
FEWEST_SCORED = 0.25  # a smaller share of the nodes gets no score of its own


@dataclass(frozen=True)
class Shift:
    known: np.ndarray  # True or False for each node
    weights: np.ndarray  # for each known node, how much it stands for
    unscored: np.ndarray  # True for the others that resemble no known node
    differences: list[str] = field(default_factory=list)  # what the others have: "fewer edges"
    reasons: list[str] = field(default_factory=list)  # and what the unscored have
    stretch: float = 1  # how much more a usual column varies among all nodes than among the known
    traits: list[Trait] = field(default_factory=list)  # those that differ
    beyond: np.ndarray | float = 0  # how far outside the labels' range a node's number may lie
    other_weights: np.ndarray | None = None  # as likely, if labels may have been chosen by class
    ratios: np.ndarray | None = None  # if they were: each class's share over that of the labels

    @staticmethod
    def none(known: np.ndarray) -> "Shift":
        return Shift(known, np.ones(len(known)), np.zeros(len(known), bool))

    @property
    def is_found(self) -> bool:
        return bool(self.differences) or self.other_weights is not None

    @property
    def share(self) -> float:
        """Of the nodes that are asked about, those that are unscored."""
        return float(self.unscored.sum() / max(1, (~self.known).sum()))

    @property
    def scored(self) -> np.ndarray:
        return ~self.known & ~self.unscored

    @property
    def has_overlap(self) -> bool:
        return 1 - self.share >= FEWEST_SCORED

    def remains(self, weights: np.ndarray) -> bool:
        """Whether a trait still differs when the known nodes have those weights."""
        rows, given = sample(~self.known, np.random.default_rng(0)), np.flatnonzero(self.known)
        size = min(SAMPLE, effective_size(weights[given]))
        counts = weights[given] * size / weights[given].sum()
        return any(trait.compared(rows, given, counts)[0] > EVIDENCE for trait in self.traits)


def sample(nodes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Some of the rows that are True."""
    return random.permutation(np.flatnonzero(nodes))[:SAMPLE]


def find_shift(
    graph: Adjacency, traits: list[Trait], known: np.ndarray, seed: int, noun: str = "labels"
) -> Shift:
    random = np.random.default_rng(seed)
    parts = random.integers(FOLDS, size=graph.nodes)
    given, asked = sample(known, random), sample(~known, random)
    traits = [*traits, *of_nearness(graph, known, parts, noun)]
    if not (telling := _telling(traits, asked, given)):
        return Shift.none(known)

    used = [trait for trait, _, _ in telling[:MOST_TRAITS]]
    logits = _logits(used, given, asked, random)
    # A few labels that stood for all nodes would be all noise (Ionides, 2008).
    most = min(len(given), ENOUGH_HELD_OUT) ** 0.5
    weights = (np.exp(logits) * len(given) / len(asked)).clip(1e-6, most)
    # The regression is smooth, so count how many nodes of each kind there really are at a logit.
    p = IsotonicRegression().fit_transform(logits, ~known)
    unscored = ~known & (p / (~known).sum() > most * (1 - p) / known.sum())
    reasons = _telling(traits, sample(unscored, random), given) or telling
    ratios = [one.spread(slice(None)) / one.spread(known) for one in traits if one.is_amount]
    stretch = max(1, float(np.median(ratios or 1)))
    shift = Shift(known, weights, unscored, _words(telling), _words(reasons), stretch, used)
    return shift if shift.has_overlap else replace(shift, weights=np.ones(graph.nodes))


def _telling(
    traits: list[Trait], rows: np.ndarray, given: np.ndarray
) -> list[tuple[Trait, float, str]]:
    """Those in which `rows` differ by more than chance, from the strongest evidence down."""
    compared = [(trait, *trait.compared(rows, given)) for trait in traits]
    enough = enough_evidence(len(traits))
    return sorted((one for one in compared if one[1] > enough), key=lambda one: -one[1])


def _words(telling: list[tuple[Trait, float, str]]) -> list[str]:
    """One phrase for each topic, without the faint ones."""
    phrases: dict[object, str] = {}
    for trait, evidence, words in telling:
        if evidence > telling[0][1] / 4:
            phrases.setdefault(trait.topic, words)
    return [*phrases.values()][:MOST_WORDS]


def _logits(
    traits: list[Trait], given: np.ndarray, asked: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Each node's log-odds of being asked about, from a regression that didn't see it."""
    steps = [trait.centred for trait in traits]
    rows, is_asked = np.append(given, asked), np.arange(len(given) + len(asked)) >= len(given)
    x = np.hstack([table[trait.bins[rows]] for trait, table in zip(traits, steps, strict=True)])
    parts = random.integers(FOLDS, size=len(traits[0].bins))
    parts[rows] = np.arange(len(rows)) % FOLDS
    logits = np.zeros(len(parts))
    for part in range(FOLDS):
        others, own = parts[rows] != part, parts == part
        if is_asked[others].any():
            model = LogisticRegression(C=0.5, max_iter=1000).fit(x[others], is_asked[others])
            effects = np.split(model.coef_[0], np.cumsum([table.shape[1] for table in steps[:-1]]))
            logits[own] = model.intercept_ + sum(
                (table @ effect)[trait.bins[own]]
                for trait, table, effect in zip(traits, steps, effects, strict=True)
            )
    return logits
