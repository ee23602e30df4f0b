"""Classifiers on random-walk embeddings."""

from typing import Any

import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.methods.baselines.gcn import train_gcn
from goodie.methods.baselines.logistic import logistic_regression
from goodie.spec.colours import INDIGO, ORANGE, TEAL
from goodie.spec.method import Method
from goodie.training.problem import Fit, Problem, Settings

LOGISTIC: dict[str, Any] = {"kind": "direct", "takes": (), "scores": "shares"}
BLIND: dict[str, Any] = {"sees_features": False}
NODE2VEC: dict[str, Any] = {"embedding": "node2vec"}


@Method("deepwalk", "DeepWalk", embedding="deepwalk", look=(INDIGO, "x"), **LOGISTIC, **BLIND)
def deepwalk(problem: Problem, settings: Settings) -> Tensor:
    return logistic_regression(problem, problem.embedding("deepwalk"))


@Method("node2vec", "Node2Vec", look=(TEAL, "+"), **NODE2VEC, **LOGISTIC, **BLIND)
def node2vec(problem: Problem, settings: Settings) -> Tensor:
    return logistic_regression(problem, problem.embedding("node2vec"))


@Method("node2vec-feat", "Node2Vec + features", look=(TEAL, "h"), **NODE2VEC, **LOGISTIC)
def with_features(problem: Problem, settings: Settings) -> Tensor:
    parts = [sp.csr_array(problem.embedding("node2vec")), problem.features.values]
    return logistic_regression(problem, sp.hstack(parts, format="csr"))


@Method("node2vec-gnn", "Node2Vec + GNN", look=(ORANGE, "*"), **NODE2VEC, **BLIND)
def with_gcn(problem: Problem, settings: Settings) -> Fit:
    vectors = torch.as_tensor(problem.embedding("node2vec"), device=problem.device)
    return train_gcn(problem, vectors.to(torch.get_default_dtype()), settings)
