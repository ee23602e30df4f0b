"""What a trial may depend on: its seed and what it was shown, and nothing else."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.agreement import SHORT
from goodie.data.datasets import DATASETS
from goodie.data.generated import generate
from goodie.data.graph import Graph
from goodie.data.masks import MASKS
from goodie.fitting.trial import draw_mask
from goodie.methods import METHODS
from goodie.records.store import Store
from goodie.tasks import link
from goodie.tasks.link import split_edges
from goodie.tasks.node import split_nodes
from goodie.training import loop
from tests.helpers import ENCODERS, EVERY, TINY, awkward_graph, runner, trial


def scores(graph, one):
    return runner(graph).run(one)[1].scores


@pytest.mark.parametrize(("method", "task"), EVERY)
def test_test_labels_and_hidden_values_change_no_prediction(method, task):
    graph, one = awkward_graph(), trial(method, task=task, **SHORT)
    labels, x = graph.labels.copy(), graph.features.toarray()
    labels[split_nodes(graph, TINY.split, 0).test] = 1
    x[~draw_mask(MASKS["uniform"], graph, None, 0.5, 0).numpy()] = 99
    assert torch.equal(scores(Graph.of(graph.edges, labels, x), one), scores(graph, one))


@pytest.mark.parametrize("method", ENCODERS)
def test_held_out_edges_reach_neither_propagation_nor_layers(method, monkeypatch):
    graph, one = awkward_graph(), trial(method, task="link", max_epochs=1)
    (present, absent), expected = split_edges(graph, 0), scores(graph, one)
    others = replace(present, val=absent.val, test=absent.test)  # the same training edges
    rewired = Graph.of(
        np.hstack([others.train, others.val, others.test]), graph.labels, graph.features
    )
    monkeypatch.setattr(link, "split_edges", lambda *_: (others, present))
    assert torch.equal(scores(rewired, one), expected)
    seen = runner(rewired).data(one).problem.edge_index
    assert seen.shape[1] == 2 * present.train.shape[1]


def test_rounding_earns_no_auc():
    own = runner(generate()).data(trial("gcn", task="link"))
    same = own.problem.graph.mean.times(torch.full((500, 16), 0.3))
    assert len(same.unique()) > 1
    assert own.measure(same)["test_auc"] == 0.5
    assert own.problem.task.score(same) == own.task.split.val.shape[1] ** 2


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
    weights = trainer.run(one := trial("goodie", max_epochs=3))[1].attention.numpy()
    assert trainer.run(one)[0]["attention_std"] == pytest.approx(weights[:, 1].std(), abs=1e-4)


def test_looking_late_for_the_stop_changes_nothing():
    best = loop.BestEpoch(torch.nn.Identity(), 2, torch.device("cpu"))
    for score in [1, 5, 5, 4, 9]:  # the 9 comes after the patience ran out
        best.offer(torch.tensor(score))
    assert int(best.epoch) == 2


@pytest.mark.parametrize("rate", [1.0, 0.0])
def test_every_method_trains_on_cora(rate, data):
    trainer = runner(DATASETS["cora"].load(data))
    for name, task in EVERY:
        if not METHODS[name].embedding:  # half a minute each; they run on the small graph
            record, fit = trainer.run(
                trial(name, "uniform", rate, task, dataset=DATASETS["cora"], max_epochs=2)
            )
            assert fit.scores.isfinite().all(), name
            assert (
                record["observed_entries"] == (1 - rate) * 2485 * 1433 * METHODS[name].sees_features
            )


@pytest.mark.parametrize("method", ENCODERS)
def test_links_without_self_loops(method):
    shared = runner()
    for loops in (True, False):
        one = trial(method, task="link", self_loops=loops, **SHORT)
        assert shared.run(one)[1].scores.isfinite().all()
        exam = shared.data(one)
        a = np.eye(shared.graph.nodes) * loops
        a[tuple(exam.task.split.train)] = a[tuple(exam.task.split.train[::-1])] = 1
        means = a / a.sum(axis=1, keepdims=True).clip(1)
        assert np.allclose(exam.problem.graph.mean.csr.toarray(), means)
