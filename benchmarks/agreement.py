"""The CUDA tests: a device must give the CPU's results, and the same ones every time.

They are plain functions, so that they also run on a machine that has no pytest.
"""

from dataclasses import replace
from functools import cache, partial
from unittest.mock import patch

import numpy as np
import torch
from torch.testing import assert_close

from benchmarks import table_agreement
from goodie.data.datasets import DATASETS
from goodie.data.generated import generate
from goodie.data.graph import Graph
from goodie.data.masks import MASKS
from goodie.fitting.call import call
from goodie.fitting.trial import TrialData
from goodie.methods import METHODS
from goodie.ops.partition import GPU_TILE
from goodie.ops.products import Sparse
from goodie.spec.dataset import SplitRule
from goodie.spec.settings import CONTRASTS, FUSIONS
from goodie.spec.trial import make_trial, spell_variant
from goodie.tasks.node import NodeLoss
from goodie.training.loop import isolated

CPU = torch.device("cpu")
TINY = replace(DATASETS["synthetic"], split=SplitRule(60))
CELLS = [("uniform", 0.5), ("uniform", 1), ("structural", 0.95)]
SHORT = {"max_epochs": 6, "patience": 6}
VARIANTS = [
    ("fisf", {"backbone": "symmetric-3"}),
    ("resgnn", {"layers": 4, "convolution": "sage", "normalisation": "layer", "fill": "mask"}),
]


@cache
def awkward_graph():
    """It has isolated nodes, an empty class, a dead column and signed values."""
    graph = generate(nodes=120, features=24, classes=3)
    edges = graph.edges[:, (graph.edges < 114).all(axis=0)]
    x = graph.features.toarray() * np.random.RandomState(0).normal(1, 1, (120, 24))
    x[:, 5] = 0
    return Graph.of(edges, np.array([0, 1, 3])[graph.labels], x)


def float32_tolerance(method):
    """GCNMF expands (x − μ)² / σ² into sparse products, which costs digits where σ² is 1e-6."""
    return 3e-2 if method == "gcnmf" else 1e-3


def _trial(name, task="node", mask="uniform", rate=0.5, **changes):
    method = METHODS[name]
    short = {key: value for key, value in SHORT.items() if key in method.settings_for(task)}
    return make_trial(TINY, method, task, MASKS[mask], rate, 0, short | changes)


def _scores(graph, trial, device, precision):
    """A random-walk embedding is made on the CPU in any case, so noise stands in for it."""
    vectors = np.random.default_rng(0).normal(size=(graph.nodes, 64)).astype("float32")
    torch.set_default_dtype(precision)
    try:
        data = TrialData(graph, trial, device, lambda kind: vectors)
        with isolated(0, device):
            called = call(trial.method.load(), data.problem, trial.settings, data.task.questions)
        return called.fit.scores.cpu()
    finally:
        torch.set_default_dtype(torch.float32)


def without_dropout(trial):
    """A card has random numbers of its own."""
    return trial.changed({"dropout": 0}) if "dropout" in trial.settings else trial


def _agrees(graph, trial, precision, device):
    trial = without_dropout(trial)
    close = 1e-5 if precision == torch.float64 else float32_tolerance(trial.method.name)
    found, expected = (_scores(graph(), trial, one, precision) for one in (device, CPU))
    assert_close(found, expected, atol=close, rtol=close)


def _repeats(trial, device):
    """On a graph large enough for threads to race, were any sum made by scattering."""
    first, second = (_scores(generate(3000), trial, device, torch.float32) for _ in range(2))
    assert_close(first, second, atol=0, rtol=0)


def _multiplies_hubs(device):
    """Rows of any length, from none to one that is cut into pieces twice."""
    random, lengths = np.random.default_rng(0), np.array([0, 5000, 1, 0, 64, 65, 32, 0])
    matrix = random.normal(size=(len(lengths), 5000)) * (np.arange(5000) < lengths[:, None])
    x = torch.as_tensor(random.normal(size=(5000, 3)))
    assert_close(Sparse(matrix).times(x.to(device)).cpu(), torch.as_tensor(matrix) @ x)


def _replays(trial, device):
    """A recording must give the very numbers of the plain loop, and fresh dropout in each epoch."""
    recorded = _scores(generate(3000), trial, device, torch.float32)
    with patch.object(NodeLoss, "replayable", False):
        assert_close(
            recorded, _scores(generate(3000), trial, device, torch.float32), atol=0, rtol=0
        )


def _checks():
    for name, method in METHODS.items():
        for task in method.tasks:
            for cell in CELLS:
                trial = _trial(name, task, *cell)
                about = f"{name} {task}, {cell[0]} {cell[1]}"
                yield about, partial(_agrees, awkward_graph, trial, torch.float64)
            trial = _trial(name, task)
            yield f"{name} {task}, float32", partial(_agrees, awkward_graph, trial, torch.float32)
            yield f"{name} {task}, twice", partial(_repeats, trial)
    for key, values in (("fusion", FUSIONS), ("contrast", CONTRASTS)):
        for value in values:
            trial = _trial("goodie", **{key: value})
            yield f"goodie, {key}={value}", partial(_agrees, awkward_graph, trial, torch.float64)
    for name in ("fp", "goodie", "sage", "resgnn"):
        yield f"{name}, replayed", partial(_replays, _trial(name, max_epochs=60, patience=20))
    for name, changes in VARIANTS:
        trial, about = _trial(name, **changes), f"{name}, {spell_variant(changes)}"
        yield about, partial(_agrees, awkward_graph, trial, torch.float64)
        yield f"{about}, twice", partial(_repeats, trial)
    for metric in ("macro_f1", "log_loss"):
        trial = replace(_trial("fp"), dataset=replace(TINY, metric=metric))
        yield f"fp, by {metric}", partial(_agrees, awkward_graph, trial, torch.float64)
    yield "a product with hubs", _multiplies_hubs
    large, trial = partial(generate, GPU_TILE + 100), _trial("goodie", max_epochs=2)
    yield "goodie, several tiles", partial(_agrees, large, trial, torch.float64)
    yield from table_agreement.CHECKS.items()


CHECKS = dict(_checks())  # each takes the device, and raises an error if it fails
