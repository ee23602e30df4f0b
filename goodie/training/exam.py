"""The protocol for one cell and seed. It keeps the test answers from the methods."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from sklearn import metrics
from torch import Tensor

from goodie.data.graph import Graph
from goodie.data.splits import Split, split_edges, split_nodes
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.spec.method import Mask
from goodie.spec.metrics import MEASURES, Metric
from goodie.spec.trial import Trial
from goodie.training.problem import Problem
from goodie.training.tasks import LinkTask, NodeTask, log_odds, ranking_scores

LEAST_PROBABILITY = 1e-7  # so that one confident mistake leaves the log loss finite


def draw_mask(mask: Mask, graph: Graph, split: Split, missing_rate: float, seed: int) -> Tensor:
    """True where observed. A value that the graph itself lacks never is."""
    observed = mask.load()(graph, split, missing_rate, torch.Generator().manual_seed(seed))
    if (lacking := np.isnan(graph.features.data)).any():
        entries = graph.features.tocoo()
        observed = observed.expand(graph.features.shape).clone()
        observed.numpy()[entries.row[lacking], entries.col[lacking]] = False
    return observed


class Exam:
    def __init__(
        self, graph: Graph, trial: Trial, device: torch.device, walks: Callable[[str], np.ndarray]
    ) -> None:
        self.graph, self.task, seed = graph, trial.task, trial.seed
        self.split = split = split_nodes(graph, trial.dataset.split, seed, trial.dataset.budget)
        train, val = (
            torch.as_tensor(graph.labels[r], device=device) for r in (split.train, split.val)
        )
        labels = NodeTask(graph.classes, split.train, split.val, train, val, trial.dataset.metric)

        if trial.mask is None:
            values, observed = sp.csr_array((graph.nodes, 0)), torch.zeros(graph.nodes, 0).bool()
        else:
            values = graph.features
            observed = draw_mask(trial.mask, graph, split, trial.missing_rate or 0, seed)
        precision = torch.empty(0).numpy().dtype
        features = Features.masked(values.astype(precision), observed, device)

        edges = graph.edges
        goal: NodeTask | LinkTask = labels
        if self.task == "link":
            self.split, self.absent = split_edges(graph, seed)
            edges = self.split.train
            goal = LinkTask(graph.nodes, edges, self.split.val, self.absent.val)
        adjacency = Adjacency(edges, graph.nodes, trial.self_loops)
        self.problem = Problem(adjacency, features, labels, goal, seed, walks)

    def measure(self, scores: Tensor, kind: str = "logits") -> dict[str, Any]:
        """The record's metrics and counts, for scores of that `kind`."""
        graph, split = self.graph, self.split
        if scores.ndim != 2 or len(scores) != graph.nodes:
            raise ValueError(f"Expected {graph.nodes} rows of scores, got {tuple(scores.shape)}.")
        if self.task == "node" and scores.shape[1] != graph.classes:
            raise ValueError(f"Expected scores for {graph.classes} classes, got {scores.shape[1]}.")
        if scores.isnan().any():
            raise ValueError("The method's scores contain NaN.")
        scores, measured = scores.detach().cpu(), {}
        for column, metric in MEASURES.items():
            if metric.applies(self.task, graph.classes):
                value = self._metric(metric, scores, kind, column.partition("_")[0])
                measured[column] = None if value is None else round(metric.scale * value, 6)
        return measured | {
            "observed_entries": self.problem.features.observed_entries,
            "nodes": graph.nodes,
            "edges": graph.edges.shape[1],
            "features": int(graph.features.shape[1]),
            "classes": graph.classes,
            "train_size": split.train.shape[-1],
            "val_size": split.val.shape[-1],
            "test_size": split.test.shape[-1],
        }

    def _metric(self, metric: Metric, scores: Tensor, kind: str, part: str) -> float | None:
        options = dict(metric.options)
        if self.task == "link":
            truth, said = self._links(scores, part)
        else:
            rows = getattr(self.split, part)
            truth, said = self.graph.labels[rows], _read(scores[rows], kind, metric.reads).numpy()
        if metric.reads == "probabilities":
            options["labels"] = np.arange(self.graph.classes)
        if metric.reads != "classes" and len(np.unique(truth)) < 2:
            return None
        return float(getattr(metrics, metric.function)(truth, said, **options))

    def _links(self, z: Tensor, part: str) -> tuple[np.ndarray, np.ndarray]:
        present, absent = getattr(self.split, part), getattr(self.absent, part)
        is_edge = np.repeat([True, False], present.shape[1])
        return is_edge, ranking_scores(z, np.hstack([present, absent])).numpy()


def _read(scores: Tensor, kind: str, form: str) -> Tensor:
    """Class scores in the form that a metric reads. Shares that are all 0 are even."""
    if form == "classes":
        return scores.argmax(dim=1)
    logits = scores.double() if kind == "logits" else scores.double().clamp(min=1e-30).log()
    if form == "ranking":
        return log_odds(logits)
    probabilities = logits.nan_to_num().softmax(dim=1).clamp(min=LEAST_PROBABILITY)
    return probabilities / probabilities.sum(dim=1, keepdim=True)
