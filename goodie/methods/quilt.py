"""Quilt: this project's own method, and no part of the paper. docs/quilt.md has the maths.

Cheap experts score every node and class from what is observed, and held-out labels give each of
them one weight. More experts then read the pooled answer, and the weights are fitted again.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from goodie.errors import UserError
from goodie.methods import experts
from goodie.methods.experts import Known
from goodie.methods.views import Views
from goodie.ops.pool import pool_weights
from goodie.spec.colours import WINE
from goodie.spec.method import Cost, Method
from goodie.spec.settings import Setting
from goodie.training.folds import FOLDS, Fold, folds
from goodie.training.problem import Fit, Problem, Settings

# Functions of `experts`.
SIZES = ("prior", "volume")
FIRST = (
    *("base_rates", "near_labels", "far_labels", "structure", "communities"),
    *("own", "hop", "smooth", "linear", "forest", "boosting"),
)
LATER = (
    *(*SIZES, "neighbours", "evidence", "far_evidence"),
    *("communities_echo", "own_echo", "smooth_echo"),
)
SIGNED = ("base_rates", *SIZES, "neighbours")  # as likely to count against a class as for it
SETTINGS = {
    "without": Setting("none", choices=("none", *FIRST, *LATER)),
    "validation_labels": Setting(5000, "[1, 1000000]"),  # the most that fit the weights
}
ROUNDS = 4
PLENTY = 1000  # held-out labels; with fewer, a negative weight of another expert is mostly chance
MOST_SCORES = 10**8  # nodes × classes × folds, which each take about 100 bytes
NESTED_LABELS, NESTED_SCORES = 300, 200_000  # and nodes × classes, up to which scoring is nested

Weights = dict[str, float]


@Method(
    "quilt",
    "Quilt",
    takes=(),
    settings=SETTINGS,
    folds_itself=True,
    cost=Cost(copies=1, once=2e-4),
    look=(WINE, "*"),
)
def fit(problem: Problem, settings: Settings) -> Fit:
    views = Views(problem.graph, problem.features, problem.seed)
    panels = [Panel.of(problem, views, fold) for fold in held_out(problem, settings)]
    left_out = settings["without"].split()
    first, later = ([e for e in some if e not in left_out] for some in (FIRST, LATER))
    with threadpool_limits(torch.get_num_threads()):
        for panel in panels:
            panel.ask(first, panel.known)
        weights = deliberate(panels, later)
    scored = partial(cross_fitted, [panel.held for panel in panels], *_held_out_scores(panels))
    is_few = len(problem.labels.train_rows) <= NESTED_LABELS
    if len(panels) > 2 and is_few and panels[0].known.y.numel() <= NESTED_SCORES:
        scored = partial(nested, problem, panels, first, later)
    return Fit(
        torch.stack([panel.logits(weights) for panel in panels]).mean(dim=0),
        chosen={expert: round(weight, 3) + 0 for expert, weight in weights.items()},
        held_out=scored,
    )


@dataclass(frozen=True)
class Panel:
    """The experts of one fold. They never see the labels that are held out from them."""

    views: Views
    known: Known
    held: np.ndarray
    held_labels: Tensor
    scores: dict[str, Tensor]

    @staticmethod
    def of(problem: Problem, views: Views, fold: Fold) -> "Panel":
        train, held = fold
        known = Known(train, problem.one_hot(problem.mask(train)))
        return Panel(views, known, held, problem.y[held], {})

    def ask(self, names: Iterable[str], given: Known | Tensor) -> None:
        for name in names:
            self.add(name, getattr(experts, name)(self.views, given))

    def add(self, name: str, scores: Tensor) -> None:
        """On a common scale, so that weights compare and one penalty suits them all."""
        scores = scores - scores.mean(dim=1, keepdim=True)
        self.scores[name] = scores.div_(scores.square().mean().sqrt() + 1e-4)

    def logits(self, weights: Weights) -> Tensor:
        total = torch.zeros_like(self.known.y)
        for name, weight in weights.items():
            total.add_(self.scores[name], alpha=weight)
        return total

    def beliefs(self, weights: Weights) -> Tensor:
        """Q: the pool's probabilities, with the training labels put back."""
        q = self.logits(weights).softmax(dim=1).clamp_(min=1e-12)
        q[self.known.rows] = self.known.y[self.known.rows]
        return q


def deliberate(panels: list[Panel], later: Iterable[str], *followers: Panel) -> Weights:
    """Pool the experts, let the later ones read the answer, and pool again.

    `followers` go through the same rounds, and their held-out labels fit no weight.
    """
    weights = pool(*_held_out_scores(panels), {})
    for _ in range(ROUNDS):
        for panel in (*panels, *followers):
            panel.ask(later, panel.beliefs(weights))
        weights = pool(*_held_out_scores(panels), weights)
    return weights


def pool(names: list[str], scores: Tensor, labels: Tensor, start: Weights) -> Weights:
    """One weight for each expert, the same for every node, class and fold."""
    below_zero = np.where(np.isin(names, SIGNED) | (len(labels) >= PLENTY), 1, 1000)
    begin = np.array([start.get(name, 0.0) for name in names])
    return dict(zip(names, pool_weights(scores, labels, below_zero, begin).tolist(), strict=True))


def held_out(problem: Problem, settings: Settings) -> list[Fold]:
    """The validation set, or else folds of the training labels."""
    train, val = problem.labels.train_rows, problem.labels.val_rows
    if len(val):
        drawn = np.random.default_rng(problem.seed).permutation(val)
        parts = [(train, np.sort(drawn[: settings["validation_labels"]]))]
    else:
        parts = folds(problem.y.cpu().numpy(), train, problem.seed)
    if not parts:
        raise UserError("quilt has no label to hold out: no class has two. Give a validation set.")
    if problem.num_nodes * problem.num_classes * len(parts) > MOST_SCORES:
        raise UserError(
            f"{problem.num_nodes:,} nodes × {problem.num_classes:,} classes × {len(parts)} sets "
            f"of held-out labels is past quilt's limit of {MOST_SCORES:,} scores. Merge rare "
            "classes, or use lp."
        )
    return parts


def cross_fitted(
    held: list[np.ndarray], names: list[str], scores: Tensor, labels: Tensor
) -> tuple[np.ndarray, Tensor]:
    """The held-out nodes, and each fold's logits under last weights that the other folds fitted.

    A lone set of held-out labels is cut into folds for this.
    """
    rows, logits = np.concatenate(held), torch.empty_like(scores[0])
    fold = np.repeat(np.arange(len(held)), list(map(len, held)))
    fold = fold if len(held) > 1 else np.arange(len(rows)) % FOLDS
    for one in np.unique(fold):
        own, others = np.flatnonzero(fold == one), np.flatnonzero(fold != one)
        weights = pool(names, scores[:, others], labels[others], {})
        logits[own] = torch.einsum(
            "e,enc->nc", scores.new_tensor([*weights.values()]), scores[:, own]
        )
    return rows, logits


def nested(
    problem: Problem, panels: list[Panel], first: list[str], later: list[str]
) -> tuple[np.ndarray, Tensor]:
    """The held-out nodes, and each fold's logits from a whole quilt that never saw its labels.

    An expert that by chance predicts fold j from fold k also predicts k from j. With few labels,
    `cross_fitted` is therefore points too high. This takes three times as long as the fit.
    """

    def afresh(panel: Panel, scored: Panel) -> Panel:
        return replace(scored, known=panel.known, scores={e: panel.scores[e] for e in first})

    without, logits = {}, []
    with threadpool_limits(torch.get_num_threads()):
        for (j, one), (k, other) in combinations(enumerate(panels), 2):
            both = Panel.of(
                problem, one.views, (np.setdiff1d(one.known.rows, other.held), one.held)
            )
            both.ask(first, both.known)
            without[j, k] = without[k, j] = both
        for k, panel in enumerate(panels):
            inner = [afresh(without[j, k], one) for j, one in enumerate(panels) if j != k]
            own = afresh(panel, panel)
            logits.append(own.logits(deliberate(inner, later, own))[own.held])
    return np.concatenate([panel.held for panel in panels]), torch.cat(logits)


def _held_out_scores(panels: list[Panel]) -> tuple[list[str], Tensor, Tensor]:
    scores = [torch.stack([s[panel.held] for s in panel.scores.values()]) for panel in panels]
    labels = [panel.held_labels for panel in panels]
    return list(panels[0].scores), torch.cat(scores, dim=1), torch.cat(labels)
