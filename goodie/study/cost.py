"""Rough costs, to group trials into jobs and to ask a scheduler. No result depends on them."""

from goodie.data.catalog import Dataset
from goodie.study.trial import Trial

_FLOPS = 1.2e11  # of one core on dense products
_EPOCHS = {"node": 380, "link": 800}
_DENSE_INPUT = {"fp": 1, "pcfi": 1, "fisf": 1, "gcn-mask": 1, "gcn-nm": 0.4, "pagnn": 0.3}
_WHOLE_MATRIX = ("gcnmf", "pcfi", "fisf")  # hold several N × F arrays


def trial_seconds(trial: Trial) -> float:
    """On one CPU core."""
    size, name, settings = trial.dataset.size, trial.method.name, trial.settings
    if "max_epochs" not in settings:
        return 0.05 + size.edges * 3e-6
    observed, is_goodie = 1 - (trial.missing_rate or 0), "fusion" in settings
    live = min(size.features, 50 * size.nodes * observed)
    share = 1 if is_goodie else _DENSE_INPUT.get(name, 0)
    if name == "gcnmf" and trial.mask == "uniform":
        share = 8 * min(1, 6 * observed, 6 * (1 - observed))
    elif not 0 < observed < 1:
        share = 0
    flops = 200 * size.nodes * share * (size.features if name == "fisf" else live)
    if is_goodie and settings["lambda"] and settings["contrast"] in ("exact", "weak", "strong"):
        flops += 320 * size.nodes**2
    per_node = {"gcnmf": 4e-6, "gcn-lpa": 1.5e-6}.get(name, 1.3e-6 if is_goodie else 3e-7)
    epoch = (
        7e-4 + per_node * size.nodes + flops / _FLOPS + (trial.task == "link") * size.edges * 2e-7
    )
    epochs = min(
        settings["max_epochs"],
        _EPOCHS[trial.task],
        2 * settings["patience"] + 600 * (trial.task == "link"),
    )
    return epoch * epochs + 3e-9 * size.nodes * size.features * (1 + 10 * share * observed)


def embedding_seconds(dataset: Dataset) -> float:
    return 0.005 * dataset.size.nodes


def trial_megabytes(trial: Trial) -> int:
    size = trial.dataset.size
    copies = 6 if trial.method.name in _WHOLE_MATRIX else 3
    per_node = 4 * copies * size.features + (60_000 if trial.method.name == "gcnmf" else 12_000)
    return 1500 + (size.nodes * per_node + 300 * size.edges) // 2**20


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
