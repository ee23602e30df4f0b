"""What the records say about the paper, in plain sentences."""

from collections.abc import Sequence

import pandas as pd

from goodie.analysis.runs import Runs
from goodie.analysis.statistics import FULL_SEEDS
from goodie.analysis.titles import NOT_MEASURED
from goodie.paper import grid, tables
from goodie.paper.claims import CLAIMS
from goodie.paper.evidence import OPEN
from goodie.paper.verdicts import MISSED, PROVISIONAL, REPRODUCED, VAGUE, qualified

_COUNTED = {
    REPRODUCED: "{is} reproduced",
    VAGUE: "{is} too noisy to tell",
    MISSED: "{is} not reproduced",
    PROVISIONAL: "{has} too few seeds for a verdict",
    NOT_MEASURED: "{is} not measured",
}


def listed(parts: Sequence[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


def counted(counts: pd.Series) -> str:
    """Such as "22 are reproduced, none fails and 12 are not measured"."""
    parts, none = [], f"none with {FULL_SEEDS} seeds fails" if counts[PROVISIONAL] else "none fails"
    for kind, words in _COUNTED.items():
        if (count := counts[kind]) or (kind == MISSED and counts[REPRODUCED]):
            verbs = {"is": "are", "has": "have"} if count > 1 else {"is": "is", "has": "has"}
            parts.append(f"{count} {words.format_map(verbs)}" if count else none)
    return listed(parts)


def _accuracy(runs: Runs) -> str:
    means, both = tables.averages(
        tables.node_classification(runs, list(grid.HEADLINE_METHODS)).data
    )
    if not both:
        return "No graph has all of that table's methods here, so there is no average to compare."
    graphs = f"{len(both)} graphs" if len(both) > 1 else "one graph"
    (ours, theirs), lp = means.loc["goodie"], means.loc["lp", "mean"]
    return (
        f"With 0.01% of the feature values observed, GOODIE's mean accuracy on {graphs} is "
        f"{ours:.1f}%, where the paper has {theirs:.1f}% and label propagation gets {lp:.1f}%."
    )


def _claims(verdicts: Sequence[str]) -> list[str]:
    """`verdicts` has one for each claim."""

    def gists(*words: str) -> list[str]:
        pairs = zip(CLAIMS, verdicts, strict=True)
        return [claim.gist for claim, verdict in pairs if verdict.startswith(words)]

    def that(parts: list[str]) -> str:
        return listed([f"that {gist}" for gist in parts])

    held = gists("supported")
    first = f"The records support {len(held) or 'none'} of the paper's {len(CLAIMS)} claims"
    if unsure := len(gists(qualified("supported", is_final=False))):
        first += f", {unsure} of them provisionally" if unsure < len(held) else ", provisionally"
    rest = []
    if failed := gists("contradicted"):
        rest.append(f"they contradict {that(failed)}")
    if mixed := gists("mixed"):
        rest.append(f"some cases speak against the claim {that(mixed)}")
    if undecided := gists(OPEN, NOT_MEASURED):
        rest.append(f"it stays open {listed([f'whether {gist}' for gist in undecided])}")
    second = "; ".join(rest) or "no case fails"
    return [f"{first}: {that(held)}." if held else f"{first}.", f"{second[0].upper()}{second[1:]}."]


def sentences(runs: Runs, counts: pd.DataFrame, verdicts: Sequence[str]) -> list[str]:
    """`counts` is by table and by verdict on its numbers."""
    nodes, links = counts.loc["node_classification"], counts.loc["link_prediction"]
    return [
        f"Of the {nodes.sum()} numbers in the paper's headline table, {counted(nodes)}.",
        _accuracy(runs),
        f"Of the paper's {links.sum()} numbers on link prediction, {counted(links)}.",
        *_claims(verdicts),
    ]
