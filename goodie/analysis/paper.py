"""The paper's grid, from its own study file. A new method or mask can't change a verdict."""

import yaml

from goodie.paths import STUDIES

_STUDY = yaml.safe_load((STUDIES / "paper.yaml").read_bytes())
_CURVES = _STUDY["experiments"][0]

DATASETS: list[str] = _STUDY["datasets"]
MASKS: list[str] = _STUDY["masks"]
METHODS: list[str] = _CURVES["methods"]
RATES: list[float] = _CURVES["missing_rates"]
(HEADLINE_RATE,) = _STUDY["missing_rates"]
HEADLINE_METHODS = ("pagnn", "gcn-lpa", "correct-smooth", "lp", "fp", "goodie")
CREDIT = "Values marked “paper” are published ones (Yun et al., KDD 2025), not measured here."


def on_grid(rates: list[float]) -> list[float]:
    """A whole curve keeps to the paper's rates: another study's would bring fewer seeds."""
    return [rate for rate in rates if rate in RATES] if set(RATES) <= set(rates) else rates


def varied(setting: str) -> list[str]:
    """The values that the first experiment on that setting tries."""
    return next(e["vary"][setting] for e in _STUDY["experiments"] if setting in e.get("vary", ()))


FUSIONS = ("attention", *varied("fusion"))
CONTRASTS = ("pseudocon", "none", "supcon", "strong", "weak")
LAMBDAS = tuple(map(float, varied("lambda")))
