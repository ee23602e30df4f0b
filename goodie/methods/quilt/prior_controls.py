"""Controls: how much do GOODIE and FP gain from a correction for class sizes, such as quilt has?"""

from dataclasses import replace
from typing import Any

import numpy as np

from goodie.methods.baselines import gcn
from goodie.methods.goodie import method as goodie
from goodie.methods.quilt.stack import FoldScores, held_out_scores
from goodie.methods.quilt.views import Views
from goodie.ops.pool import pool_weights
from goodie.spec.colours import BLUE, VERMILION
from goodie.spec.method import Cost, Method
from goodie.spec.settings import GOODIE_TAKES, PAIRWISE
from goodie.training.problem import Fit, Problem, Settings

ROUNDS = 4
COST = Cost(1.3e-6, dense=1, pairs=lambda t: t.settings["contrast"] in PAIRWISE)
BOTH: dict[str, Any] = {
    "revision": "2",
    "needs_validation": True,
    "unranked": "fits weights on validation labels",
}


def corrected(problem: Problem, trained: Fit) -> Fit:
    """Validation labels pool the network's scores with the classes' sizes under its answer."""
    views = Views(problem.graph, problem.features, problem.seed)
    fold = FoldScores.of(problem, views, (problem.labels.train_rows, problem.labels.val_rows))
    fold.add("network", trained.scores)

    def pooled() -> dict[str, float]:
        found = pool_weights(*held_out_scores([fold], fold.scores), np.zeros(len(fold.scores)), 1)
        return dict(zip(fold.scores, found.tolist(), strict=True))

    weights = pooled()
    for _ in range(ROUNDS):
        q = fold.beliefs(weights)
        for name, sizes in (("nodes", q.mean(dim=0)), ("edges", (q * views.degrees).sum(dim=0))):
            fold.add(name, sizes.log().expand_as(q))
        weights = pooled()
    chosen = {expert: round(weight, 3) for expert, weight in weights.items()}
    return replace(trained, scores=fold.logits(weights), chosen=chosen)


@Method(
    "goodie-prior", "GOODIE + prior", takes=GOODIE_TAKES, cost=COST, look=(VERMILION, "X"), **BOTH
)
def goodie_prior(problem: Problem, settings: Settings) -> Fit:
    released = {name: setting.default for name, setting in goodie.AS_RELEASED.items()}
    return corrected(problem, goodie.fit(problem, released | dict(settings)))


@Method("fp-prior", "FP + prior", cost=Cost(dense=0.7), look=(BLUE, "X"), **BOTH)
def fp_prior(problem: Problem, settings: Settings) -> Fit:
    return corrected(problem, gcn.propagated(problem, settings))
