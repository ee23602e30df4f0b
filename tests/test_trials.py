"""What a trial may depend on: its seed and what it was shown, and nothing else."""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from goodie.data.catalog import DATASETS
from goodie.data.generated import generate
from goodie.data.graph import Graph
from goodie.data.load import load
from goodie.data.masks import draw_mask
from goodie.data.splits import split_edges, split_nodes
from goodie.methods.registry import METHODS
from goodie.study.store import Store
from goodie.training import cell, loop
from tests.helpers import TINY, awkward_graph, runner, trial

EVERY = [(name, task) for name, method in METHODS.items() for task in method.tasks]
GOLDEN = Path(__file__).with_name("golden.json")
SHORT = {"max_epochs": 6, "patience": 6}


def scores(graph, one):
    return runner(graph).run(one)[1].scores


@pytest.mark.parametrize(("method", "task"), EVERY)
def test_golden(method, task, float64):
    """If this fails, raise the method's revision, and run it once with GOODIE_NEW_GOLDEN=1."""
    found = scores(awkward_graph(), trial(method, task=task, **SHORT))
    numbers = [float(found.abs().mean()), float(found.std()), float(found[:, 0].mean())]
    golden, name = (
        json.loads(GOLDEN.read_bytes()),
        f"{method} {task}, revision {METHODS[method].revision}",
    )
    if name not in golden and os.environ.get("GOODIE_NEW_GOLDEN"):
        golden = {
            key: value for key, value in golden.items() if not key.startswith(f"{method} {task},")
        }
        golden[name] = [float(f"{number:.9g}") for number in numbers]
        GOLDEN.write_text(json.dumps(golden, indent=1, sort_keys=True) + "\n")
    # The skip-gram runs in float32, on kernels that differ between processors.
    assert numbers == pytest.approx(golden[name], rel=2e-2 if METHODS[method].embedding else 1e-6)


@pytest.mark.parametrize(("method", "task"), EVERY)
def test_test_labels_and_hidden_values_change_no_prediction(method, task):
    graph, one = awkward_graph(), trial(method, task=task, **SHORT)
    labels, x = graph.labels.copy(), graph.features.toarray()
    labels[split_nodes(graph, TINY.development, 0).test] = 1
    x[~draw_mask(graph, "uniform", 0.5, 0).numpy()] = 99
    assert torch.equal(scores(Graph.of(graph.edges, labels, x), one), scores(graph, one))


@pytest.mark.parametrize("method", [name for name, task in EVERY if task == "link"])
def test_held_out_edges_reach_neither_propagation_nor_layers(method, monkeypatch):
    graph, one = awkward_graph(), trial(method, task="link", max_epochs=1)
    (present, absent), expected = split_edges(graph, 0), scores(graph, one)
    others = replace(present, val=absent.val, test=absent.test)  # the same training edges
    rewired = Graph.of(
        np.hstack([others.train, others.val, others.test]), graph.labels, graph.features
    )
    monkeypatch.setattr(cell, "split_edges", lambda *_: (others, present))
    assert torch.equal(scores(rewired, one), expected)
    seen = runner(rewired).cell(one).problem.edge_index
    assert seen.shape[1] == 2 * present.train.shape[1]


def test_rounding_earns_no_auc():
    own = runner(generate()).cell(trial("gcn", task="link"))
    same = own.problem.graph.mean.times(torch.full((500, 16), 0.3))
    assert len(same.unique()) > 1
    assert own.measure(same)["test_auc"] == 0.5
    assert own.problem.task.score(same) == own.split.val.shape[1] ** 2


def test_a_seed_gives_the_same_record_whatever_ran_before(tmp_path):
    trials, shared = [trial(name, task=task, **SHORT) for name, task in EVERY], runner()
    shared.store = Store(tmp_path)

    def untimed(one):
        return {key: value for key, value in shared.run(one)[0].items() if "seconds" not in key}

    forwards = list(map(untimed, trials))
    torch.manual_seed(123)
    assert list(map(untimed, trials[::-1])) == forwards[::-1]
    assert not torch.equal(*(scores(awkward_graph(), trial("gcn", rate=0, seed=s)) for s in (0, 1)))


def test_the_feature_branch_beats_lp_on_rich_features():
    trainer, dataset = runner(generate()), DATASETS["synthetic"]
    goodie, lp = (trainer.run(trial(name, rate=0, dataset=dataset))[0] for name in ("goodie", "lp"))
    assert goodie["test_accuracy"] > lp["test_accuracy"] + 10
    assert goodie["attention_labels"] + goodie["attention_features"] == pytest.approx(1, abs=1e-3)


def test_looking_late_for_the_stop_changes_nothing():
    best = loop.BestEpoch(torch.nn.Identity(), 2, torch.device("cpu"))
    for epoch, score in enumerate([1, 5, 5, 4, 9], 1):  # the 9 comes after the patience ran out
        best.offer(epoch, torch.tensor(score))
    assert int(best.epoch) == 2


@pytest.mark.parametrize("rate", [1.0, 0.0])
def test_every_method_trains_on_cora(rate, data):
    trainer = runner(load(DATASETS["cora"], data))
    for name, task in EVERY:
        if not METHODS[name].embedding:  # half a minute each; they run on the small graph
            record, fit = trainer.run(
                trial(name, "uniform", rate, task, dataset=DATASETS["cora"], max_epochs=2)
            )
            assert fit.scores.isfinite().all(), name
            assert (
                record["observed_entries"] == (1 - rate) * 2485 * 1433 * METHODS[name].sees_features
            )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA card")
@pytest.mark.parametrize(("method", "task"), EVERY)
@pytest.mark.parametrize(("mask", "rate"), [("uniform", 0.5), ("uniform", 1), ("structural", 0.95)])
def test_cuda_agrees_with_the_cpu(method, task, mask, rate, float64):
    one = trial(method, mask, rate, task, **SHORT)
    record, fit = runner(device="cuda").run(one)
    assert record["device"] == "cuda"
    assert_close(fit.scores.cpu(), scores(awkward_graph(), one), atol=1e-5, rtol=1e-5)
