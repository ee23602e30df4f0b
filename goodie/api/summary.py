"""What `predict` says about its answer."""

from dataclasses import replace

import numpy as np

from goodie.fitting.assessment import COLUMNS_ALONE, COMMONEST, GRAPH_ALONE, MEAN, Assessment
from goodie.fitting.scores import Score
from goodie.spec.metrics import METRICS
from goodie.tables.labels import Labels

FEW_LABELS = 100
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


def score_lines(found: Assessment) -> list[str]:
    score = found.score
    low, high = map(score.metric.spell, score.interval)
    rows = {f"{found.method} (used)": score, **found.baselines}
    lines = [f"  {name:<31}{one.metric.spell(one.value):>8}" for name, one in rows.items()]
    lines[0] += f"   95% interval {low} to {high}"
    return [f"{score.metric.heading} on {len(score.truth):,} held-out labels:", *lines]


def findings(found: Assessment, labels: Labels) -> list[str]:
    score, notes = found.score, []
    level = {name for name, other in found.baselines.items() if not _adds_to(score, other)}
    if found.method == "quilt":
        notes.append("Quilt is this project's method, not the paper's.")
    notes += [f"Note: {words}" for names, words in _LEVEL.items() if set(names) <= level][:1]
    if count := int((found.blind & ~labels.known).sum()):
        what = "the classes' shares" if labels.classes else "the labels' mean"
        notes.append(
            f"Note: {count:,} unlabelled nodes have no evidence, as no label or value that "
            f"{found.method} uses reaches them. They get {what}."
        )
    if labels.known.all():
        notes.append("Note: no label is empty, so there is nothing to predict.")
    elif score.metric is METRICS["accuracy"]:
        notes += _rare_class(found, labels)
    if len(score.truth) < FEW_LABELS:
        notes.append(
            f"Note: with {len(score.truth)} labels, the score and the confidence are rough."
        )
    return notes


def _adds_to(score: Score, other: Score) -> bool:
    """Accuracy alone would miss a model that ranks a rare class well, but seldom above a half."""
    metrics = [score.metric] if score.of_numbers else [score.metric, METRICS["brier"]]
    return any(replace(score, metric=metric).beats(other, ADDS) for metric in metrics)


def _rare_class(found: Assessment, labels: Labels) -> list[str]:
    said = found.score.decide(found.answers[~labels.known])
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
