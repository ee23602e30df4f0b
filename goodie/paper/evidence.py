"""From paired differences to a verdict on a claim.

A case, such as one graph under one mask, holds or fails only where the intervals say so.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from goodie.analysis.statistics import FULL_SEEDS, Difference
from goodie.analysis.titles import NOT_MEASURED
from goodie.paper.verdicts import qualified

FAILS, OPEN, HOLDS = OUTCOMES = ("fails", "inconclusive", "holds")
LONE = "one seed"  # which gives no interval


@dataclass(frozen=True)
class Comparison:
    """The claim is that this difference lies above `bound`."""

    label: str
    difference: Difference
    bound: float = 0
    digits: int = 2

    @property
    def lead(self) -> float:
        return round(self.difference.mean - self.bound, 9)

    def outcome(self, among: int = 1) -> str:
        """The worst of many comparisons can look bad by chance, so failing takes more of it."""
        if self.lead > self.difference.margin:
            return HOLDS
        return FAILS if -self.lead > self.difference.widened(among).margin else OPEN


@dataclass(frozen=True)
class Case:
    """It holds if all of its comparisons do, and fails if any does."""

    dataset: str
    name: str
    comparisons: list[Comparison]
    note: str = ""
    is_whole: bool = True  # no comparison is missing

    @cached_property
    def deciding(self) -> Comparison:
        among = len(self.comparisons)
        return min(self.comparisons, key=lambda c: (OUTCOMES.index(c.outcome(among)), c.lead))

    @property
    def outcome(self) -> str:
        one = self.deciding
        return one.outcome(len(self.comparisons)) if one.difference.seeds > 1 else LONE

    @property
    def seeds(self) -> int:
        return min(comparison.difference.seeds for comparison in self.comparisons)

    @property
    def is_final(self) -> bool:
        return self.is_whole and self.seeds >= FULL_SEEDS

    @property
    def evidence(self) -> str:
        one, among = self.deciding, len(self.comparisons)
        parts = [f"{one.label}: {one.difference.text(one.digits)}"]
        if among > 1 and one.outcome() == FAILS:
            parts.append(
                f"widened for {among} comparisons {one.difference.widened(among).ends(one.digits)}"
            )
        return "; ".join(filter(None, [*parts, self.note]))


def verdict(cases: list[Case]) -> str:
    if not cases:
        return NOT_MEASURED
    counts = Counter(case.outcome for case in cases)
    half = (len(cases) - counts[LONE]) / 2
    if counts[FAILS]:
        word = "contradicted" if counts[FAILS] > half else "mixed"
    else:
        means_agree = all(one.lead > 0 for case in cases for one in case.comparisons)
        word = "supported" if means_agree and counts[HOLDS] > half else OPEN
    return qualified(word, all(case.is_final for case in cases))
