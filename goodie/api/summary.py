"""What `predict` says about its answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from goodie.fitting.assessment import COLUMNS_ALONE, COMMONEST, GRAPH_ALONE, MEAN, Assessment
from goodie.fitting.scores import Score
from goodie.spec.metrics import METRICS
from goodie.tables.graph import NamedGraph
from goodie.tables.labels import Labels
from goodie.tables.sheet import listed

FEW_LABELS = 100
RARE = 0.01  # a smaller share of unseen classes gets no note
ADDS = 2  # standard errors
_NOTHING = "nothing that these labels can show"
_LEVEL = {  # what to say when those baselines do as well
    (COMMONEST,): f"the graph and the columns add {_NOTHING}: {COMMONEST} does about as well.",
    (MEAN,): f"the graph and the columns add {_NOTHING}: {MEAN} does about as well.",
    (COLUMNS_ALONE, GRAPH_ALONE): "the graph adds nothing to the columns, nor they to it: "
    "either alone does about as well, or better.",
    (COLUMNS_ALONE,): f"the graph adds {_NOTHING}: the columns alone do about as well, or better.",
    (GRAPH_ALONE,): f"the columns add {_NOTHING}: the graph alone does about as well, or better.",
}


def headline(score: Score) -> list[str]:
    """Whom the score is for. Where many are unscored, the interval for them all comes first."""
    shift, heading = score.shift, score.metric.heading
    source = f"from {len(score.truth):,} held-out labels"
    if shift.known.all():
        return [f"{heading} {source}:"]
    if not shift.is_too_far:
        return [f"{heading} on the unlabelled nodes, {source}:"]
    low, high = map(score.metric.spell, score.interval)
    return [
        f"{heading} on the unlabelled nodes can't be told from these labels. "
        f"It may be anywhere from {low} to {high}.",
        *(
            [f"On the {1 - shift.share:.0%} that are like them, {source}:"]
            if score.shift.has_overlap
            else []
        ),
    ]


def interval_beside(score: Score) -> str:
    """For the nodes that the `headline` ends with."""
    ends = score.scored_interval if score.shift.is_too_far else score.interval
    return " to ".join(map(score.metric.spell, ends))


def score_lines(found: Assessment) -> list[str]:
    score = found.score
    rows = {f"{found.method} (used)": score, **found.baselines}
    lines = [f"  {name:<31}{one.metric.spell(one.value):>8}" for name, one in rows.items()]
    lines[0] += f"   95% interval {interval_beside(score)}"
    return headline(score) + (lines if score.shift.has_overlap else [])


def findings(found: Assessment, labels: Labels) -> list[str]:
    score, notes = found.score, []
    if found.method == "quilt":
        notes.append("Quilt is this project's method, not the paper's.")
    notes += _shift(score)
    if score.unseen >= RARE and score.shift.has_overlap:
        notes.append(
            "Note: a class with one label can't be held out. Such classes stand for those that no "
            f"label shows, and count as wrong. That takes {score.unseen:.0%} off the score."
        )
    if score.shift.has_overlap:
        level = {name for name, other in found.baselines.items() if not _adds_to(score, other)}
        notes += [f"Note: {words}" for names, words in _LEVEL.items() if set(names) <= level][:1]
    if count := int((found.blind & ~labels.known).sum()):
        what = "the commonest class" if labels.classes else "the labels' mean"
        notes.append(
            f"Note: {count:,} unlabelled nodes have no evidence, as no label or value that "
            f"{found.method} uses reaches them. They get {what}."
        )
    if labels.known.all():
        notes.append("Note: no label is empty, so there is nothing to predict.")
    elif score.metric is METRICS["accuracy"] and not score.shift.is_found:
        notes += _rare_class(found, labels)
    if len(score.truth) < FEW_LABELS:
        notes.append(
            f"Note: with {len(score.truth)} labels, the score and the confidence are rough."
        )
    return notes


def hidden_cells(own: NamedGraph, lost: np.ndarray) -> list[str]:
    """`lost` is each feature's share of the labelled rows' cells that were hidden."""
    shares = dict(zip(own.encoded.owners, lost, strict=True))
    names = {own.variables[place].column.name: share for place, share in shares.items() if share}
    notes = {
        "left out, as only labelled rows have them": [n for n in names if names[n] == 1],
        "unlabelled rows have more gaps in these columns, so labelled rows were given as many": [
            n for n in names if names[n] < 1
        ],
    }
    return [f"Note: {words}: {listed(some)}." for words, some in notes.items() if some]


def joined(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _shift(score: Score) -> list[str]:
    shift, notes = score.shift, []
    if shift.differences and score.shift.has_overlap:
        notes.append(
            "Note: the unlabelled nodes differ from the labelled ones. They tend to have "
            f"{joined(shift.differences)}, so labels on such nodes count more in the score."
        )
    if shift.by_class is not None:
        notes.append(
            "Note: the unlabelled nodes seem to be another mix of classes than the labelled ones. "
            "The interval allows for that."
        )
    if count := int(shift.unscored.sum()):
        doubt = "intervals are wider" if score.of_numbers else "probabilities are lower"
        notes.append(
            f"Note: the score can't speak for {count:,} unlabelled nodes ({shift.share:.1%}), as "
            f"hardly a labelled node is like them: they have {joined(shift.reasons)}. "
            f"Their {doubt}. Labelling some of them would help."
        )
    return notes


def _adds_to(score: Score, other: Score) -> bool:
    """Accuracy alone would miss a model that ranks a rare class well, but seldom above a half."""
    metrics = [score.metric] if score.of_numbers else [score.metric, METRICS["brier"]]
    return any(replace(score, metric=metric).beats(other, ADDS) for metric in metrics)


def _rare_class(found: Assessment, labels: Labels) -> list[str]:
    said = found.said[~labels.known]
    counts = np.bincount(said, minlength=len(labels.classes))
    expected = np.bincount(labels.values[labels.known]) / labels.known.sum() * len(said)
    rare = int((counts / expected).argmin())
    if not max(10, counts[rare] / 0.6) < expected[rare] < 0.8 * expected.mean():
        return []
    return [
        f"Note: '{labels.classes[rare]}' is predicted for {counts[rare]:,} nodes, where its share "
        f"of the labels suggests {expected[rare]:,.0f}. To find more of a rare class, use "
        "--metric macro-f1 or balanced-accuracy."
    ]
