"""Trains GOODIE: a label branch and a feature branch, joined by attention."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.methods.goodie.network import Goodie
from goodie.ops.constant import Constant
from goodie.ops.contrast import PseudoCon, ScaledPseudoCon
from goodie.ops.products import linear
from goodie.ops.propagation import spread_labels
from goodie.spec.colours import VERMILION, WINE
from goodie.spec.method import BOTH_TASKS, Cost, Method
from goodie.spec.settings import FUSIONS, GOODIE_TAKES, PAIRWISE, Setting
from goodie.training.loop import train
from goodie.training.model import Model
from goodie.training.problem import Fit, Problem, Settings

STEPS, AGGREGATIONS = ("residual", "restore"), ("mean", "symmetric")
AS_RELEASED = {
    "fusion": Setting("attention", choices=FUSIONS),
    # The authors' manuscript divides by τ inside the confidence's softmax.
    "tempered_confidence": Setting(False, implied=False),
    "label_step": Setting("residual", choices=STEPS),
    "aggregation": Setting("mean", choices=AGGREGATIONS),
    "output_activation": Setting(False),
    # The slides don't name that activation, so it is the paper's LeakyReLU. 0 makes it a ReLU.
    "output_slope": Setting(0.3, "[0, 1]", implied=0.0, needs="output_activation"),
}
SLIDES = AS_RELEASED | {
    "label_step": Setting("restore", choices=STEPS),
    "aggregation": Setting("symmetric", choices=AGGREGATIONS),
    "output_activation": Setting(True),
}
COST = Cost(
    1.3e-6, dense=1, pairs=lambda t: t.settings["lambda"] and t.settings["contrast"] in PAIRWISE
)
GRID = {
    "weight_decay": (0, 5e-4),
    "alpha": (None, 0.99, 0.9, 0.8, 0.999),
    "learning_rate": (0.005, 0.001, 0.02),
    "lambda": (None, 1e-5, 0.1, 0.001, 10),
    "aggregation": (None, *AGGREGATIONS),
}
ALPHAS = {"alpha": (0.8, 0.99)}  # the second leaves a node's own label faint, so features train
BOTH: dict[str, Any] = {
    "takes": GOODIE_TAKES,
    "grid": GRID,
    "user_grid": ALPHAS,
    "projectable": True,
    "cost": COST,
}


def contrast_loss(y: Tensor, is_train: Tensor, settings: Settings) -> Callable[[Tensor], Tensor]:
    """The loss on Z in one of its forms, for propagated labels `y`.

    A pair is strong if both nodes have training labels, neutral if one has, and weak if neither.
    """
    labels, tau = y.argmax(dim=1), settings["tau"]
    sharpened = y / tau if settings["tempered_confidence"] else y
    confidence = sharpened.softmax(dim=1).amax(dim=1).masked_fill(is_train, 1)
    match settings["contrast"]:
        case "scaled":
            return ScaledPseudoCon(labels, confidence, tau)
        case "repulsion":
            return ScaledPseudoCon(labels, confidence, tau, repulsion_only=True)
        case "strong-only":
            return PseudoCon(labels, confidence * is_train, tau)
        case "neutral":
            return PseudoCon(labels, confidence, tau, without=[is_train, ~is_train])
        case "weak":
            return PseudoCon(labels, confidence * ~is_train, tau)
        case "strong":
            return PseudoCon(labels, confidence, tau, without=[~is_train])
    return PseudoCon(labels, confidence, tau)


class GoodieModel(Model):
    """The network with its constant inputs. It has no dropout, so an epoch has one forward pass."""

    replayable = True

    def __init__(self, problem: Problem, settings: Settings) -> None:
        super().__init__()
        graph, is_train, features = problem.graph, problem.train_mask, problem.propagated
        known = problem.one_hot(is_train)
        y = spread_labels(graph, known, settings["alpha"], settings["label_step"])
        self.operator = graph.mean if settings["aggregation"] == "mean" else graph.symmetric
        self.labels = Constant.of(y).aggregated(self.operator)
        self.features = features.aggregated(self.operator)
        self.to_train = self.operator.rows(problem.task.train_rows)
        self.to_val = self.operator.rows(problem.task.val_rows)
        self.network = Goodie(
            features.width,
            problem.num_classes,
            settings["hidden"],
            out_channels=problem.task.outputs,
            fusion=settings["fusion"],
        ).narrowed(features.columns)
        self.slope = settings["output_slope"] if settings["output_activation"] else None

        self.strength, form, tau = settings["lambda"], settings["contrast"], settings["tau"]
        self.contrast: Callable[[Tensor], Tensor] | None = None
        if self.strength and form == "supcon":
            rows = torch.as_tensor(problem.labels.train_rows, device=y.device)
            supervised = PseudoCon(problem.labels.train_labels, y.new_ones(len(rows)), tau)
            self.contrast = lambda z: supervised(z[rows])
        elif self.strength and form != "none":
            self.contrast = contrast_loss(y, is_train, settings)

    def embed(self) -> tuple[Tensor, Tensor | None]:
        net = self.network
        return net.fuse(self.labels @ net.label_weight, self.features @ net.feature_weight)

    def shared(self) -> tuple[Tensor, Tensor]:
        z, _ = self.embed()
        return z, linear(z, self.network.weight)

    def for_training(self, shared: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor | None]:
        z, messages = shared
        penalty = self.strength * self.contrast(z) if self.contrast else None
        return self._logits(self.to_train @ messages), penalty

    def for_validation(self, shared: tuple[Tensor, Tensor]) -> Tensor:
        return self._logits(self.to_val @ shared[1])

    def forward(self) -> Tensor:
        return self._logits(self.operator @ self.shared()[1])

    def _logits(self, aggregated: Tensor) -> Tensor:
        logits = aggregated + self.network.bias
        return logits if self.slope is None else F.leaky_relu(logits, self.slope)


@Method(
    "goodie",
    "GOODIE",
    settings=AS_RELEASED,
    tasks=BOTH_TASKS,
    needs_labels=True,
    look=(VERMILION, "o"),
    **BOTH,
)
@Method("goodie-as-described", "GOODIE as described", settings=SLIDES, look=(WINE, "o"), **BOTH)
def fit(problem: Problem, settings: Settings) -> Fit:
    model = GoodieModel(problem, settings)
    result = train(model, problem, settings)
    with torch.no_grad():
        z, attention = model.embed()
    return replace(result, embedding=z, attention=attention)
