"""An answer for every node, with its held-out score beside the baselines."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from goodie.api.learner import NOBODY, Answer, Learner, is_network
from goodie.api.scoring import ERROR, Metric, Score
from goodie.api.selection import best_answer, quilt_fits, usable
from goodie.errors import UserError
from goodie.methods import METHODS, regression
from goodie.methods.views import Views
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.training.folds import HeldOut

COMMONEST, MEAN = "the commonest class", "the mean"
COLUMNS_ALONE, GRAPH_ALONE = "the columns without the graph", "the graph without the columns"
SMALL = 100_000  # nodes, or their like in work; past it no network is tried, and LP is the graph
COVERAGE = 0.9
RESIDUALS_A_BAND, MOST_BANDS = 150, 5


@dataclass(frozen=True)
class Assessment:
    method: str
    answers: np.ndarray  # for each node: the classes' probabilities, or a number
    blind: np.ndarray  # True for a node with no evidence
    score: Score
    baselines: dict[str, Score]
    weights: dict[str, float]  # of quilt's experts, or GOODIE's branches
    rivals: list[str] = field(default_factory=list)


def _is_small(graph: Adjacency, features: Features, classes: int = 1) -> bool:
    return (
        graph.nodes * (1 + features.width / 200 + classes / 50) + graph.binary.csr.nnz / 40 <= SMALL
    )


def classify(learner: Learner, method: str, metric: Metric) -> Assessment:
    names = usable(method, bool(len(learner.features.live)))
    if len(names) > 1 and not _is_small(learner.graph, learner.features, learner.classes):
        names = [name for name in names if not is_network(METHODS[name])]
    answer, scores = best_answer(learner, names, metric)
    learner.on_start("the baselines")
    baselines = {
        name: Score(metric, held.at(answer.held.rows), learner.labels)
        for name, held in _baselines(learner, answer)
    }
    weights = dict(answer.fit.chosen)
    if answer.fit.attention is not None:
        weights["label_branch"], weights["feature_branch"] = answer.fit.attention.mean(0).tolist()
    score = scores.pop(answer.method)
    return Assessment(
        answer.method, answer.probabilities, answer.blind, score, baselines, weights, [*scores]
    )


def _baselines(learner: Learner, answer: Answer) -> Iterator[tuple[str, HeldOut]]:
    rows, graph, features = answer.held.rows, learner.graph, learner.features
    yield COMMONEST, HeldOut(rows, np.tile(learner.shares(learner.train), (len(rows), 1)))
    if len(features.live) and quilt_fits(learner, len(learner.train)):
        yield COLUMNS_ALONE, learner.without_graph()
    if len(features.live) and METHODS[answer.method].sees_features:
        bare = replace(
            learner,
            features=features.columns(NOBODY),
            changes={"without": "forest boosting"},  # they live on columns
            on_start=lambda stage: None,
        )
        is_small = _is_small(graph, features, learner.classes)
        yield GRAPH_ALONE, bare.answer("quilt" if is_small else "lp").held


def estimate(
    views: Views, y: np.ndarray, method: str, on_start: Callable[[str], None]
) -> Assessment:
    """For a numeric label."""
    if is_network(METHODS[method := usable(method, True)[0]]):
        raise UserError(f"{method} predicts classes only. For a number, use quilt or lp.")
    on_start(method)
    sees_features, known = METHODS[method].sees_features, np.flatnonzero(~np.isnan(y))
    fitted = regression.regress(views, y, labels_only=not sees_features)

    on_start("the baselines")
    others = {MEAN: fitted.held_mean}
    if len(views.features.live):
        graph = Adjacency(NOBODY.reshape(2, 0), len(known))
        alone = regression.regress(Views(graph, views.features.rows(known), views.seed), y[known])
        others[COLUMNS_ALONE] = replace(alone.held, rows=known[alone.held.rows])
        if sees_features:
            is_large = not _is_small(views.graph, views.features)
            bare = regression.regress(views.seeing(views.features.columns(NOBODY)), y, is_large)
            others[GRAPH_ALONE] = bare.held
    score = Score(ERROR, fitted.held, y)
    baselines = {name: Score(ERROR, held, y) for name, held in others.items()}
    return Assessment(method, fitted.predictions, fitted.blind, score, baselines, fitted.weights)


def intervals(predictions: np.ndarray, score: Score) -> tuple[np.ndarray, np.ndarray]:
    """Conformal: the held-out errors' quantiles, within bands of like predictions."""
    said, truth = score.held.answers, score.truth
    count = min(MOST_BANDS, len(said) // RESIDUALS_A_BAND)
    limits = np.quantile(said, np.arange(1, count) / max(1, count))
    errors = pd.Series(truth - said).groupby(np.searchsorted(limits, said))
    ends = [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]
    low, high = np.empty((2, len(predictions)))
    bands = np.searchsorted(limits, predictions)
    for band in np.unique(bands):
        own = errors.get_group(band) if band in errors.groups else []
        own = own if len(own) > RESIDUALS_A_BAND / 2 else truth - said  # ties can thin a band
        below, above = np.quantile(own, ends, method="weibull")  # at ranks p (n + 1)
        low[bands == band], high[bands == band] = min(below, 0), max(above, 0)
    floor = 0 if np.nanmin(score.labels) >= 0 else -np.inf
    return (predictions + low).clip(floor), predictions + high
