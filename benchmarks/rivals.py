"""What a data scientist would build on a user's tables, from all that `predict` reads."""

import warnings

import numpy as np
import scipy.sparse as sp
import torch
from scipy.special import softmax
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

from goodie.api.frames import inputs_of
from goodie.methods.quilt.graph_views import mean_over
from goodie.ops.pool import pool_weights

COMPONENTS = 64
PENALTIES = (1, 10, 100, 1000)  # scikit-learn's C


def _ways(own):
    """Each node's neighbours and, if edges have a direction, its receivers and its senders."""
    graph = inputs_of(own, "cpu")[0]
    arrows = [] if graph.arrows is None else [graph.arrows, graph.arrows.T.tocsr()]
    return [graph.binary.csr - sp.eye_array(graph.nodes), *arrows]


def _table(own, ways, train):
    """The columns, the neighbours' means, and each way's shares of the labels and log degree."""
    x, labels = own.encoded.x.toarray(), own.labels.values
    y = np.full((len(x), labels.max() + 1), np.nan)
    y[train] = np.eye(y.shape[1])[labels[train]]
    degrees = np.log1p([way.sum(axis=1) for way in ways]).T
    table = np.hstack([x, mean_over(ways[0], x), *(mean_over(way, y) for way in ways), degrees])
    return table[:, ~np.isnan(table[train]).all(axis=0)]


def trees(own, seed):
    """Boosted, on that table and the main components of each text."""
    train, parts = np.flatnonzero(own.labels.known), own.encoded.texts.values()
    texts = (TruncatedSVD(COMPONENTS, random_state=seed).fit_transform(x) for x in parts)
    table = np.hstack([_table(own, _ways(own), train), *texts])
    model = HistGradientBoostingClassifier(
        max_depth=4, learning_rate=0.05, min_samples_leaf=10, random_state=seed
    )
    return model.fit(table[train], own.labels.values[train]).predict_proba(table)


def _in_span(x, rows):
    kernel = (x @ x[rows].T).toarray().astype(float)
    values, vectors = np.linalg.eigh(kernel[rows])
    return (kernel @ vectors[:, values > 1e-4] / values[values > 1e-4] ** 0.5).astype(np.float32)


def logistic_stack(own, seed):
    """A logistic regression on that table, on each text and on each way's rows as TF-IDF.

    Five folds choose each one's penalty. One more regression weights their log-probabilities.
    """
    ways, y, known = _ways(own), own.labels.values, np.flatnonzero(own.labels.known)
    terms = [*own.encoded.texts.values(), *map(TfidfTransformer().fit_transform, ways)]
    # The weights lie in the span of the labelled rows, so nothing is lost there, and it is faster.
    terms = [_in_span(x, known) for x in terms]

    def table(train):
        return np.nan_to_num(StandardScaler().fit_transform(_table(own, ways, train))) / 10

    def logs(x, train, penalty):
        with warnings.catch_warnings(action="ignore"):  # of rare classes, and of its steps
            model = LogisticRegression(C=penalty).fit(x[train], y[train])
        p = np.zeros((len(y), y.max() + 1))
        p[:, model.classes_] = model.predict_proba(x)
        return np.log(p + 1e-4)

    cuts = KFold(5, shuffle=True, random_state=seed).split(known)
    folds = [(known[train], known[held]) for train, held in cuts]
    truth, held_out, final = y[np.concatenate([held for _, held in folds])], [], []
    for view in (table, *(lambda train, x=x: x for x in terms)):
        tried = {
            penalty: np.vstack([logs(view(train), train, penalty)[held] for train, held in folds])
            for penalty in PENALTIES
        }
        best = max(PENALTIES, key=lambda c, tried=tried: tried[c][range(len(truth)), truth].sum())
        held_out.append(tried[best])
        final.append(logs(view(known), known, best))
    even = np.full(len(final), 1 / len(final))
    weights = pool_weights(torch.tensor(np.array(held_out)), torch.tensor(truth), even, 1)
    return softmax(np.tensordot(weights, final, 1), axis=1)
