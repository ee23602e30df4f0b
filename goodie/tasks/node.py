"""Node classification: which labels are held out, the loss, and what its metrics read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.data.graph import TEST, TRAIN, UNLABELLED, VAL, Graph
from goodie.data.splits import Split
from goodie.spec.budget import NONE, Budget
from goodie.spec.dataset import SplitRule
from goodie.spec.metrics import METRICS
from goodie.tasks.metrics import evaluate, ordered_pairs

DEVELOPMENT_SEED = 1684992425
LEAST_PROBABILITY = 1e-7  # so that one confident mistake leaves the log loss finite


def split_nodes(
    graph: Graph, rule: SplitRule | None, seed: int, budget: Budget | None = None
) -> Split:
    """The graph's own splits in turn, or the paper's, and of either what the budget allows."""
    budget, random = budget or Budget(), np.random.RandomState(seed)
    if not graph.classes:  # a graph for links alone
        return Split(*np.empty((3, 0), np.int64))
    if rule is None:
        splits = np.atleast_2d(graph.parts)
        parts = splits[seed % len(splits)]
        train, val, test = (np.flatnonzero(parts == part) for part in (TRAIN, VAL, TEST))
        if budget.per_class:
            classes = (train[graph.labels[train] == label] for label in range(graph.classes))
            train = np.concatenate([random.permutation(one)[: budget.per_class] for one in classes])
    else:
        train, val, test = _drawn(graph, rule, budget, random)
    if budget.validation == NONE:
        val = val[:0]
    elif budget.validation:
        size = budget.validation if isinstance(budget.validation, int) else len(train)
        val = random.permutation(val)
        # An AUC needs two classes, so the first node of a second one moves up.
        if (
            len(val)
            and (other := int(np.argmax(graph.labels[val] != graph.labels[val[0]]))) >= size > 1
        ):
            val[size - 1] = val[other]
        val = np.sort(val[:size])
    if budget.pooled:
        train, val = np.union1d(train, val), val[:0]
    return Split(train, val, test)


def _drawn(
    graph: Graph, rule: SplitRule, budget: Budget, random: np.random.RandomState
) -> tuple[np.ndarray, ...]:
    """A fixed test set, and some training nodes a class.

    A graph or a class that is too small for the rule's numbers gives half of its nodes instead.
    One that is too small for a budget gives all but one, so a larger budget never has fewer.
    """
    labelled = np.flatnonzero(graph.labels != UNLABELLED)
    size = rule.development if 3 * len(labelled) >= 4 * rule.development else len(labelled) // 2
    pool = np.random.RandomState(DEVELOPMENT_SEED).choice(labelled, size, replace=False)
    drawn = []
    for label in range(graph.classes):
        members = pool[graph.labels[pool] == label]
        count = rule.per_class if len(members) > rule.per_class else (len(members) + 1) // 2
        if budget.per_class and len(members) > 1:
            count = min(budget.per_class, len(members) - 1)
        drawn.append(random.choice(members, count, replace=False))
    train = np.concatenate(drawn)
    return train, np.setdiff1d(pool, train), np.setdiff1d(labelled, pool)


@dataclass
class NodeLoss:
    """Cross-entropy, and the metric that stops the training."""

    outputs: int
    train_rows: np.ndarray
    val_rows: np.ndarray
    train_labels: Tensor
    val_labels: Tensor
    metric: str = "accuracy"

    @staticmethod
    def of_nothing(device: torch.device) -> "NodeLoss":
        """For a graph without labels."""
        rows = np.empty(0, np.int64)
        labels = torch.as_tensor(rows, device=device)
        return NodeLoss(0, rows, rows, labels, labels)

    @property
    def replayable(self) -> bool:
        return self.metric in ("accuracy", "macro_f1", "auc")  # the host computes the others

    def loss(self, logits: Tensor) -> Tensor:
        return F.cross_entropy(logits, self.train_labels)

    def score(self, logits: Tensor) -> Tensor:
        """It rises with the metric."""
        if self.metric == "auc":
            odds, (negatives, positives) = log_odds(logits), self._by_class
            return ordered_pairs(odds[positives], odds[negatives])
        predicted = logits.max(dim=1).indices
        if self.metric == "macro_f1":
            said, true = (F.one_hot(one, self.outputs) for one in (predicted, self.val_labels))
            sizes = (said + true).sum(dim=0)
            return (2 * (said * true).sum(dim=0) / sizes.clamp(min=1)).sum() / (sizes > 0).sum()
        if self.metric == "accuracy":
            return (predicted == self.val_labels).sum()
        # Those three are fast paths of this.
        metric, truth = METRICS[self.metric], self.val_labels.cpu().numpy()
        value = evaluate(metric, truth, _read(logits.cpu(), "logits", metric.reads).numpy())
        return logits.new_tensor(-value if metric.is_loss else value, dtype=torch.double).exp()

    @cached_property
    def _by_class(self) -> list[Tensor]:
        return [(self.val_labels == label).nonzero()[:, 0] for label in range(2)]


def log_odds(logits: Tensor) -> Tensor:
    """Of the second class, in steps that rounding can't cross: see `link.ranking_scores`."""
    odds = (logits[:, 1].double() - logits[:, 0]).nan_to_num_().clamp_(-1e9, 1e9)
    return (odds - odds.median()).mul_(1e5).round_()


def _read(scores: Tensor, kind: str, form: str) -> Tensor:
    """Class scores in the form that a metric reads. Shares that are all 0 are even."""
    if form == "answers":
        return scores.argmax(dim=1)
    logits = scores.double() if kind == "logits" else scores.double().clamp(min=1e-30).log()
    if form == "ranking":
        return log_odds(logits)
    probabilities = logits.nan_to_num().softmax(dim=1).clamp(min=LEAST_PROBABILITY)
    return probabilities / probabilities.sum(dim=1, keepdim=True)


class NodeTask:
    """One seed's split of the labels. A method sees `edges` and `loss`, and none of the rest."""

    questions = None  # it has no use for a scorer of pairs

    def __init__(self, graph: Graph, split: Split, labels: NodeLoss, seed: int) -> None:
        self.graph, self.split, self.edges, self.loss = graph, split, graph.edges, labels

    def check(self, scores: Tensor, kind: str) -> None:
        nodes, classes = self.graph.nodes, self.graph.classes
        if scores.ndim != 2 or len(scores) != nodes:
            raise ValueError(f"Expected {nodes} rows of scores, got {tuple(scores.shape)}.")
        if scores.shape[1] != classes:
            raise ValueError(f"Expected scores for {classes} classes, got {scores.shape[1]}.")

    def read(self, scores: Tensor, kind: str, form: str, part: str) -> tuple[np.ndarray, ...]:
        """The truth of that part of the split, and the scores of that `kind` in that `form`."""
        rows = getattr(self.split, part)
        return self.graph.labels[rows], _read(scores[rows], kind, form).numpy()
