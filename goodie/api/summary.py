"""What `predict` says about its answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from goodie.fitting.assessment import COLUMNS_ALONE, COMMONEST, GRAPH_ALONE, MEAN, Assessment
from goodie.fitting.scores import Score
from goodie.fitting.traits import NO_EDGES
from goodie.spec.metrics import METRICS
from goodie.tables.labels import FEWEST_LABELS, Labels
from goodie.tables.variables import Variable, notes_on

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
    if not score.is_too_far:
        return [f"{heading} on the unlabelled nodes, {source}:"]
    low, high = map(score.metric.spell, score.interval)
    whole = (
        f"{heading} on the unlabelled nodes can't be told from these labels. "
        f"It may be anywhere from {low} to {high}."
    )
    part = f"On the {shift.scored.sum():,} of them that resemble labelled nodes, {source}:"
    return [whole, part] if shift.has_overlap else [whole]


def interval_beside(score: Score) -> str:
    """For the nodes that the `headline` ends with."""
    ends = score.scored_interval if score.is_too_far else score.interval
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
            f"label shows, so the score is cut by {score.unseen:.0%} of itself."
        )
    if score.shift.has_overlap:
        level = {name for name, other in found.baselines.items() if not _adds_to(score, other)}
        notes += [f"Note: {words}" for names, words in _LEVEL.items() if set(names) <= level][:1]
    if count := int((found.blind & ~labels.known).sum()):
        what = "the commonest class" if labels.classes else "the labels' mean"
        notes.append(
            f"Note: there is no evidence for {_nodes(count)}, which no label or value that "
            f"{found.method} uses reaches. The answer there is {what}."
        )
    if labels.known.all():
        notes.append("Note: no label is empty, so there is nothing to predict.")
    elif score.metric is METRICS["accuracy"] and not score.shift.is_found:
        notes += _rare_class(found, labels)
    if (count := len(score.truth)) < FEW_LABELS and score.shift.has_overlap:
        notes.append(
            f"Note: with {count} held-out labels, the score and the probabilities are rough."
        )
    return notes


def column_notes(
    leaking: list[Variable], idle: list[Variable], gappier: list[Variable]
) -> list[str]:
    notes = {
        "left out, since they give the label away on labelled rows only": leaking,
        "left out, as text that only labelled rows have": idle,
        "the score allows for columns that are more often empty on unlabelled rows": gappier,
    }
    return notes_on(notes)


def _nodes(count: int) -> str:
    return f"{count:,} unlabelled {'node' if count == 1 else 'nodes'}"


def joined(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _shift(score: Score) -> list[str]:
    shift, notes = score.shift, []
    if (differences := [d for d in shift.differences if d != NO_EDGES]) and shift.has_overlap:
        notes.append(
            f"Note: compared with the labelled nodes, the others tend to have "
            f"{joined(differences)}. The score allows for that."
        )
    if shift.other_weights is not None:
        what = "interval allows" if shift.ratios is None else "answers and the score allow"
        notes.append(
            "Note: the unlabelled nodes seem to be another mix of classes than the labelled ones. "
            f"The {what} for that."
        )
    if count := int(shift.unscored.sum()):
        doubt = "intervals are wider" if score.of_numbers else "probabilities are lower"
        notes.append(
            f"Note: the score can't speak for {_nodes(count)} ({shift.share:.1%}) with "
            f"{joined(shift.reasons)}, as hardly a labelled node is like that. "
            f"There, {doubt}, and more labels would help most."
        )
        if score.is_too_far and any(reason.endswith("'") for reason in shift.reasons):
            notes[-1] += " If such a column has no bearing on the label, use --ignore."
    return notes


def _adds_to(score: Score, other: Score) -> bool:
    """Accuracy alone would miss a model that ranks a rare class well, but seldom above a half."""
    metrics = [score.metric] if score.of_numbers else [score.metric, METRICS["brier"]]
    return any(replace(score, metric=metric).beats(other, ADDS) for metric in metrics)


def _rare_class(found: Assessment, labels: Labels) -> list[str]:
    said = found.said[~labels.known]
    counts = np.bincount(said, minlength=len(labels.classes))
    expected = np.bincount(labels.values[labels.known]) / labels.known.sum() * len(said)
    has_enough = np.bincount(labels.values[labels.known]) >= FEWEST_LABELS
    rare = int(np.where(has_enough, counts / expected, np.inf).argmin())
    if (
        not has_enough[rare]
        or not max(10, counts[rare] / 0.6) < expected[rare] < 0.8 * expected.mean()
    ):
        return []
    return [
        f"Note: '{labels.classes[rare]}' is predicted for {_nodes(counts[rare])}, where its "
        f"share of the labels suggests {expected[rare]:,.0f}. To find more of a rare class, use "
        "--metric macro-f1 or balanced-accuracy."
    ]
