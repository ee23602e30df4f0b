"""A study's protocol for one condition and seed. It keeps the test answers from the methods."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from goodie.data.graph import Graph
from goodie.data.splits import Split
from goodie.fitting.folds import folds
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.spec.method import Mask
from goodie.spec.metrics import MEASURES
from goodie.spec.trial import Trial
from goodie.tasks.link import LinkTask
from goodie.tasks.metrics import evaluate
from goodie.tasks.node import NodeLoss, NodeTask, split_nodes
from goodie.training.problem import Problem

_TASKS: dict[str, type[NodeTask | LinkTask]] = {"node": NodeTask, "link": LinkTask}


def draw_mask(mask: Mask, graph: Graph, split: Split, missing_rate: float, seed: int) -> Tensor:
    """True where observed. A value that the graph itself lacks never is."""
    observed = mask.load()(graph, split, missing_rate, torch.Generator().manual_seed(seed))
    if (lacking := np.isnan(graph.features.data)).any():
        entries = graph.features.tocoo()
        observed = observed.expand(graph.features.shape).clone()
        observed.numpy()[entries.row[lacking], entries.col[lacking]] = False
    return observed


class TrialData:
    def __init__(
        self, graph: Graph, trial: Trial, device: torch.device, walks: Callable[[str], np.ndarray]
    ) -> None:
        self.graph, self.task_name, seed = graph, trial.task, trial.seed
        split = split_nodes(graph, trial.dataset.split, seed, trial.dataset.budget)
        train, val = (
            torch.as_tensor(graph.labels[r], device=device) for r in (split.train, split.val)
        )
        labels = NodeLoss(graph.classes, split.train, split.val, train, val, trial.dataset.metric)

        if trial.mask is None:
            values, observed = sp.csr_array((graph.nodes, 0)), torch.zeros(graph.nodes, 0).bool()
        else:
            values = graph.features
            observed = draw_mask(trial.mask, graph, split, trial.missing_rate or 0, seed)
        precision = torch.empty(0).numpy().dtype
        features = Features.masked(values.astype(precision), observed, device)

        self.task = _TASKS[trial.task](graph, split, labels, seed)
        adjacency = Adjacency(self.task.edges, graph.nodes, trial.self_loops)
        parts = folds(graph.labels, split.train, seed)
        self.problem = Problem(adjacency, features, labels, self.task.loss, seed, walks, parts)

    def measure(
        self, scores: Tensor, kind: str = "logits", held: np.ndarray | None = None
    ) -> dict[str, Any]:
        """The record's metrics and counts, for scores of that `kind`.

        With pooled labels, the nodes that were `held` out stand for the validation set.
        """
        graph, split, task = self.graph, self.task.split, copy(self.task)
        task.split = split if held is None else Split(split.train, held, split.test)
        self.task.check(scores, kind)
        if scores.isnan().any():
            raise ValueError("The method's scores contain NaN.")
        scores, measured = scores.detach().cpu(), {}
        for column, metric in MEASURES.items():
            if metric.applies(self.task_name, graph.classes):
                truth, said = task.read(scores, kind, metric.reads, column.partition("_")[0])
                if metric.reads in ("answers", "ranks") or len(np.unique(truth)) > 1:
                    measured[column] = round(metric.scale * evaluate(metric, truth, said), 6)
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
