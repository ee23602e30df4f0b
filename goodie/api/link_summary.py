"""What `link` says about its answer."""

import numpy as np

from goodie.fitting.kinds import UNKNOWN
from goodie.fitting.links import MOST_HELD, Holdout
from goodie.fitting.suggestions import Suggester
from goodie.tables.graph import NamedGraph

FEW_EDGES = 100


def score_lines(
    recalls: dict[str, float],
    used: str,
    interval: tuple[float, float],
    top: int,
    count: int,
    holdout: Holdout,
) -> list[str]:
    if not count:
        return ["The recall can't be told: each held-out edge has a node with no other edge."]
    by_time, share = holdout.times is not None, len(holdout.held) / holdout.graph.edges.shape[1]
    which = f"of the newest {share:.0%} of the edges" if by_time else "held-out edges"
    lines = [
        f"Recall at {top} (how often a missing edge is among its node's {top} suggestions), "
        f"from {count:,} {which}:",
        f"  {f'{used} (used)':<31}{recalls[used]:>8.1%}   95% interval "
        f"{interval[0]:.1%} to {interval[1]:.1%}",
        *(f"  {name:<31}{recall:>8.1%}" for name, recall in recalls.items() if name != used),
    ]
    if count < MOST_HELD and (left_out := len(holdout.held) - count):
        lines.append(f"Left out of that: {left_out:,} edges that were a node's only ones.")
    if by_time:
        lines.append("Note: the interval holds if the next edges are like those.")
    if count < FEW_EDGES:
        lines.append(f"Note: with {count} held-out edges, the recall is rough.")
    return lines


def findings(
    own: NamedGraph,
    suggester: Suggester,
    sources: np.ndarray,
    used: str,
    for_lone: str,
    pairs: np.ndarray | None,
) -> list[str]:
    notes, is_lone = [], suggester.graph.neighbours.degrees[sources] == 0
    if used == "quilt":
        notes.append(
            "Quilt is this project's method, not the paper's. Its scores are not probabilities."
        )
    if (kinds := suggester.kinds) is not None:
        first, second = (own.ids.texts[np.argmax(kinds == kind)] for kind in (0, 1))
        notes.append(
            f"There are two kinds of nodes, like '{first}' and '{second}'. Edges join the two."
        )
        is_lone &= kinds[sources] != UNKNOWN
        if pairs is None and (count := int((~np.isin(kinds[sources], (0, 1))).sum())):
            notes.append(
                f"Note: nodes whose kind can't be told: {count:,}. They get suggestions only among "
                "the nodes that a path joins them to, which may be none. A column with each "
                "node's kind would help."
            )
    if own.is_directed and kinds is None:
        notes.append("A score is for an edge between two nodes, whichever way it runs.")
    if pairs is not None and (count := int(suggester.graph.neighbours.joins(*pairs).sum())):
        notes.append(f"Note: pairs that are edges already: {count:,}.")
    if count := int(is_lone.sum()):
        if for_lone != "quilt" or not own.encoded.x.shape[1]:
            basis = "know nothing of them"
        else:
            basis = "come from their columns" + ("" if used == "quilt" else ", by quilt")
        notes.append(f"Note: nodes without edges: {count:,}. Their scores {basis}.")
    return notes
