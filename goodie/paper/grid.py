"""The paper's grid, from its own study file. A new method or mask can't change a verdict."""

from __future__ import annotations

from typing import TYPE_CHECKING

import yaml

from goodie.data.datasets import DATASETS as BUILT_IN
from goodie.data.datasets import SYNTHETIC
from goodie.methods import METHODS as KNOWN
from goodie.paths import STUDIES

if TYPE_CHECKING:  # planning reads this file, and does without pandas
    from goodie.analysis.runs import Runs

_STUDY = yaml.safe_load((STUDIES / "paper.yaml").read_bytes())
_CURVES = _STUDY["experiments"][0]


def _varied(setting: str) -> list[str]:
    """The values that the first experiment on that setting tries."""
    return next(e["vary"][setting] for e in _STUDY["experiments"] if setting in e.get("vary", ()))


DATASETS: list[str] = _STUDY["datasets"]
MASKS: list[str] = _STUDY["masks"]
METHODS: list[str] = _CURVES["methods"]
RATES: list[float] = _CURVES["missing_rates"]
(HEADLINE_RATE,) = _STUDY["missing_rates"]
FUSIONS = ("attention", *_varied("fusion"))
CONTRASTS = ("pseudocon", *_varied("contrast"))
LAMBDAS = tuple(map(float, _varied("lambda")))

HEADLINE_METHODS = ("pagnn", "gcn-lpa", "correct-smooth", "lp", "fp", "goodie")
# The paper's groups. It names none for the MLP, GCN, GCN-NM or Node2Vec+Feat, so we placed those.
GROUPS = {
    "Features only": ("mlp",),
    "GNN-based": ("gcn", "gcn-nm", "gcnmf", "pagnn"),
    "Structure-based": ("deepwalk", "node2vec"),
    "Hybrid": ("node2vec-feat", "node2vec-gnn", "gcn-lpa", "correct-smooth"),
    "Propagation": ("lp", "fp", "goodie"),
}
GROUP_OF = {method: group for group, methods in GROUPS.items() for method in methods}
# Two graphs without their features, which can be run only with nothing observed.
STRUCTURES = {"wikics": "wikics-structure", "ogbn-arxiv": "arxiv-structure"}


def is_reproduction(runs: Runs) -> bool:
    """By the study's word. Without that, the first release drew all on the paper's grid."""
    if runs.about.paper is not None:
        return runs.about.paper
    rows = runs.everything
    return not rows["listed_as"].any() or set(HEADLINE_METHODS) <= set(rows["algorithm"])


def graphs(runs: Runs, in_paper: list[str] = DATASETS) -> list[str]:
    """Those of one of the paper's figures or tables, measured or not, and then the user's.

    A study with none of the paper's graphs, such as the demo, shows its own in their place.
    """
    if runs.datasets and not set(runs.datasets) & set(DATASETS):
        return runs.datasets
    rated = runs.where(task="node").dropna(subset="missing_rate")["dataset"].unique()
    others = (name for name in rated if name == SYNTHETIC or name not in BUILT_IN)
    return [*runs.known_datasets(in_paper), *(n for n in others if n not in STRUCTURES.values())]


def judged_graphs(runs: Runs) -> list[str]:
    """The generated graph stands in only where none of the paper's was run."""
    return [name for name in DATASETS if name in runs.datasets] or [SYNTHETIC]


def user_methods(runs: Runs) -> list[str]:
    """A user's code joins the paper's methods. A renamed built-in one only joins the rivals."""
    renamed = set(runs.where(algorithm=list(KNOWN))["method"])
    return [method for method in runs.user_methods if method not in renamed]


def on_grid(rates: list[float]) -> list[float]:
    """A whole curve keeps to the paper's rates: another study's would bring fewer seeds."""
    return [rate for rate in rates if rate in RATES] if set(RATES) <= set(rates) else rates
