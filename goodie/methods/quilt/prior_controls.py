"""Controls for quilt: how much do GOODIE and FP gain from its correction for class sizes alone?"""

from dataclasses import replace
from typing import Any

from goodie.methods.baselines import gcn
from goodie.methods.goodie import method as goodie
from goodie.methods.quilt.stack import SIZES, FoldScores, fit_stack
from goodie.methods.quilt.views import Views
from goodie.spec.colours import BLUE, VERMILION
from goodie.spec.method import Cost, Method
from goodie.spec.settings import LOOP, PAIRWISE
from goodie.training.problem import Fit, Problem, Settings

TAKES = (*LOOP, "alpha", "tau", "lambda", "contrast")
COST = Cost(1.3e-6, dense=1, pairs=lambda t: t.settings["contrast"] in PAIRWISE)
BOTH: dict[str, Any] = {"needs_validation": True, "unranked": "fits weights on validation labels"}


def corrected(problem: Problem, trained: Fit) -> Fit:
    """Quilt's pool and rounds, with the network as the only expert beside the classes' sizes."""
    views = Views(problem.graph, problem.features, problem.seed)
    fold = FoldScores.of(problem, views, (problem.labels.train_rows, problem.labels.val_rows))
    fold.add("network", trained.scores)
    weights = fit_stack([fold], SIZES)
    chosen = {expert: round(weight, 3) for expert, weight in weights.items()}
    return replace(trained, scores=fold.logits(weights), chosen=chosen)


@Method("goodie-prior", "GOODIE + prior", takes=TAKES, cost=COST, look=(VERMILION, "X"), **BOTH)
def goodie_prior(problem: Problem, settings: Settings) -> Fit:
    released = {name: setting.default for name, setting in goodie.AS_RELEASED.items()}
    return corrected(problem, goodie.fit(problem, released | dict(settings)))


@Method("fp-prior", "FP + prior", cost=Cost(dense=0.7), look=(BLUE, "X"), **BOTH)
def fp_prior(problem: Problem, settings: Settings) -> Fit:
    return corrected(problem, gcn.propagated(problem, settings))
