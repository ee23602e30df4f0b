"""An answer for every node, with its held-out score beside the baselines."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from goodie.errors import UserError, choose
from goodie.fitting.class_mix import in_mix, with_class_mix
from goodie.fitting.classes import CHOICES, Answer, Learner
from goodie.fitting.folds import HeldOut
from goodie.fitting.labelled import NOBODY
from goodie.fitting.numbers import regress
from goodie.fitting.scores import Score
from goodie.fitting.shift import Shift
from goodie.fitting.unscored import doubted, evened
from goodie.methods import METHODS
from goodie.methods.quilt.method import OF_COLUMNS
from goodie.methods.quilt.views import Views
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.spec.metrics import METRICS, Metric

COMMONEST, MEAN = "the commonest class", "the mean"
COLUMNS_ALONE, GRAPH_ALONE = "the columns without the graph", "the graph without the columns"
SMALL = 100_000  # nodes, or their like in work; past it LP stands for the graph


@dataclass(frozen=True)
class Assessment:
    method: str
    answers: np.ndarray  # for each node: the classes' probabilities, or a number
    said: np.ndarray  # the class that the metric asks for, or that number
    blind: np.ndarray  # True for a node with no evidence
    score: Score
    baselines: dict[str, Score]
    # The method on other evidence. It is scored the cheap way, so compare only such scores.
    refit: Callable[[Adjacency, Features], Score]


def is_small(graph: Adjacency, features: Features, classes: int = 1) -> bool:
    return (
        graph.nodes * (1 + features.width / 200 + classes / 50) + graph.binary.csr.nnz / 40 <= SMALL
    )


def classify(learner: Learner, method: str, metric: Metric, shift: Shift) -> Assessment:
    answer = learner.for_tables().answer(method)
    is_stack = METHODS[answer.method].kind == "stack"  # the paper's methods keep their answers
    shift = with_class_mix(shift, answer.held, learner.labels, answer.probabilities, is_stack)

    def scored(held: HeldOut) -> Score:
        rows = answer.held.rows
        mixed = HeldOut(rows, in_mix(held.at(rows).answers, shift.ratios))
        return Score(metric, mixed, learner.labels, shift)

    def refit(graph: Adjacency, features: Features) -> Score:
        other = replace(learner.seeing(features, answer), graph=graph, scores_blindly=False)
        return scored(other.fitted(METHODS[answer.method], answer.settings).held)

    learner.on_start("the baselines")
    baselines = {name: scored(held) for name, held in _baselines(learner, answer)}
    score, p, far = scored(answer.held), in_mix(answer.probabilities, shift.ratios), shift.unscored
    said = score.decide(p)
    if far.any() and is_stack:
        p[far], said[far] = evened(learner, answer.probabilities, score.factors, far)
    p[far] = doubted(p[far])
    return Assessment(answer.method, p, said, answer.blind, score, baselines, refit)


def _baselines(learner: Learner, answer: Answer) -> Iterator[tuple[str, HeldOut]]:
    rows, graph, features = answer.held.rows, learner.graph, learner.features
    yield COMMONEST, HeldOut(rows, np.tile(learner.shares(learner.train), (len(rows), 1)))
    if len(features.live) and learner.quilt_fits(len(learner.train)):
        yield COLUMNS_ALONE, learner.without_graph()
    if len(features.given.live) and METHODS[answer.method].sees_features:
        bare = learner.for_tables("boosting", *OF_COLUMNS).seeing(features.columns(NOBODY), answer)
        is_cheap = is_small(graph, features, learner.classes)
        yield GRAPH_ALONE, bare.answer("quilt" if is_cheap else "lp").held


def estimate(
    views: Views, y: np.ndarray, method: str, shift: Shift, on_start: Callable[[str], None]
) -> Assessment:
    """For a numeric label."""
    method = "quilt" if (method := choose("method", method, CHOICES)) == "auto" else method
    if METHODS[method].kind == "network":
        raise UserError(f"{method} predicts classes only. For a number, use quilt or lp.")
    on_start(method)
    sees_features, known = METHODS[method].sees_features, np.flatnonzero(~np.isnan(y))
    fitted = regress(views, y, sees_features)

    on_start("the baselines")
    others = {MEAN: fitted.held_mean}
    if len(views.features.live):
        graph = Adjacency(NOBODY.reshape(2, 0), len(known))
        alone = regress(Views(graph, views.features.rows(known), views.seed), y[known])
        others[COLUMNS_ALONE] = replace(alone.held, rows=known[alone.held.rows])
    if len(views.features.given.live) and sees_features:
        is_cheap = is_small(views.graph, views.features)
        bare = regress(views.seeing(views.features.columns(NOBODY)), y, is_cheap)
        others[GRAPH_ALONE] = bare.held

    def scored(held: HeldOut) -> Score:
        return Score(METRICS["rmse"], held, y, shift)

    def refit(graph: Adjacency, features: Features) -> Score:
        return scored(regress(Views(graph, features, views.seed), y).held)

    said, baselines = fitted.predictions, {name: scored(held) for name, held in others.items()}
    return Assessment(method, said, said, fitted.blind, scored(fitted.held), baselines, refit)
