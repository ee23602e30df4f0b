"""Chooses the method for `auto`: quilt, unless another is clearly better."""

from goodie.api.learner import Answer, Learner
from goodie.api.scoring import Metric, Score
from goodie.errors import UserError, choose
from goodie.methods import METHODS
from goodie.methods.quilt import MOST_SCORES

CHOICES = ("quilt", "goodie", "lp", "fp")
CLEARLY = 2.5  # standard errors, since quilt has three rivals


def usable(method: str, has_features: bool) -> list[str]:
    """The methods that `method` may come to."""
    method = choose("method", method, ("auto", *CHOICES))
    names = [name for name in CHOICES if has_features or not METHODS[name].needs_features]
    if method not in ("auto", *names):
        raise UserError(f"{method} needs features, and there are none. Use {' or '.join(names)}.")
    return names if method == "auto" else [method]


def quilt_fits(learner: Learner, nodes: int) -> bool:
    return nodes * learner.classes * len(learner.folds) <= MOST_SCORES


def best_answer(
    learner: Learner, names: list[str], metric: Metric
) -> tuple[Answer, dict[str, Score]]:
    """With each method's score. A rival is run in full only after a promising glance."""
    if len(names) > 1 and not quilt_fits(learner, learner.graph.nodes):
        names = ["lp", *(name for name in names if name not in ("quilt", "lp"))]
    best = learner.answer(names[0])
    scores = {best.method: Score(metric, best.held, learner.labels)}
    for name in names[1:]:
        scores[name] = Score(metric, learner.glance(name), learner.labels)
        if not scores[name].beats(scores[best.method], CLEARLY):
            continue
        answer = learner.answer(name)
        scores[name] = Score(metric, answer.held, learner.labels)
        if scores[name].beats(scores[best.method], CLEARLY):
            best = answer
    return best, scores
