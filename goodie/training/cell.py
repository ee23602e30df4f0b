"""The protocol for one dataset, task, mask and seed. It keeps the test answers from the methods."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from sklearn import metrics
from torch import Tensor

from goodie.data.graph import Graph
from goodie.data.masks import draw_mask
from goodie.data.splits import split_edges, split_nodes
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.training.problem import Problem
from goodie.training.tasks import LinkTask, NodeTask, ranking_scores


class Cell:
    def __init__(
        self,
        graph: Graph,
        development: int,
        task: str,
        mask: str | None,
        missing_rate: float | None,
        seed: int,
        device: torch.device,
        embedding: Callable[[str], np.ndarray],
    ) -> None:
        self.graph, self.task = graph, task
        self.split = split = split_nodes(graph, development, seed)
        known = (
            torch.as_tensor(graph.labels[rows], device=device) for rows in (split.train, split.val)
        )
        labels = NodeTask(graph.classes, split.train, split.val, *known)

        if mask is None or missing_rate is None:
            values, observed = sp.csr_array((graph.nodes, 0)), torch.zeros(graph.nodes, 0).bool()
        else:
            values, observed = graph.features, draw_mask(graph, mask, missing_rate, seed)
        precision = torch.empty(0).numpy().dtype
        features = Features.masked(values.astype(precision), observed, device)

        edges = graph.edges
        objective: NodeTask | LinkTask = labels
        if task == "link":
            self.split, self.absent = split_edges(graph, seed)
            edges = self.split.train
            objective = LinkTask(graph.nodes, edges, self.split.val, self.absent.val)
        self.problem = Problem(
            Adjacency(edges, graph.nodes), features, labels, objective, seed, embedding
        )

    def measure(self, scores: Tensor) -> dict[str, Any]:
        """The record's metrics and counts."""
        graph, split = self.graph, self.split
        if scores.ndim != 2 or len(scores) != graph.nodes:
            raise ValueError(
                f"Expected scores with {graph.nodes} rows, got shape {tuple(scores.shape)}."
            )
        if self.task == "node" and scores.shape[1] != graph.classes:
            raise ValueError(f"Expected scores for {graph.classes} classes, got {scores.shape[1]}.")
        if scores.isnan().any():
            raise ValueError("The method's scores contain NaN.")
        measured = (self._links if self.task == "link" else self._nodes)(scores.detach().cpu())
        return {name: round(float(value), 6) for name, value in measured.items()} | {
            "observed_entries": self.problem.features.observed_entries,
            "nodes": graph.nodes,
            "edges": graph.edges.shape[1],
            "features": int(graph.features.shape[1]),
            "classes": graph.classes,
            "train_size": split.train.shape[-1],
            "val_size": split.val.shape[-1],
            "test_size": split.test.shape[-1],
        }

    def _nodes(self, scores: Tensor) -> dict[str, float]:
        truth, predicted = self.graph.labels, scores.argmax(dim=1).numpy()
        val, test = ((truth[rows], predicted[rows]) for rows in (self.split.val, self.split.test))
        return {
            "val_accuracy": 100 * metrics.accuracy_score(*val),
            "test_accuracy": 100 * metrics.accuracy_score(*test),
            "test_macro_f1": 100 * metrics.f1_score(*test, average="macro", zero_division=0),
        }

    def _links(self, z: Tensor) -> dict[str, float]:
        def scored(present: np.ndarray, absent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            is_edge = np.repeat([True, False], present.shape[1])
            return is_edge, ranking_scores(z, np.hstack([present, absent])).numpy()

        test = scored(self.split.test, self.absent.test)
        return {
            "val_auc": metrics.roc_auc_score(*scored(self.split.val, self.absent.val)),
            "test_auc": metrics.roc_auc_score(*test),
            "test_ap": metrics.average_precision_score(*test),
        }
