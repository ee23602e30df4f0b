"""The Python interface, on graphs as callers have them."""

import random

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch_geometric.data import Data
from torch_geometric.utils import to_undirected

import goodie
from benchmarks import plain
from goodie.data.generated import generate
from goodie.training.folds import folds
from goodie.training.loop import isolated
from tests.helpers import runner, trial

QUICK = {"max_epochs": 40}


@pytest.fixture
def graph():
    """Directed, with a repeated edge, a self-loop, isolated nodes and gaps."""
    source = generate(nodes=200)
    edges = torch.as_tensor(source.edges[:, (source.edges < 195).all(axis=0)])
    x = torch.as_tensor(source.features.toarray())
    x[::3, ::2] = torch.nan
    edge_index = torch.cat([edges, edges[:, :9], torch.tensor([[3], [3]])], dim=1)
    return Data(x, edge_index, y=torch.as_tensor(source.labels), train_mask=torch.arange(200) < 60)


def clean(edge_index):
    return to_undirected(edge_index[:, edge_index[0] != edge_index[1]])


def test_propagation_on_untidy_edges(graph):
    known = torch.nn.functional.one_hot(graph.y) * graph.train_mask[:, None].float()
    expected = plain.propagate_labels(known, clean(graph.edge_index), 0.9)
    hidden = graph.y.where(graph.train_mask, -1)
    for y, mask in (
        (graph.y, graph.train_mask),
        (graph.y[:, None], torch.arange(60)),
        (hidden, None),
        (known, None),
    ):
        assert_close(goodie.propagate_labels(y, graph.edge_index, mask, alpha=0.9), expected)
    expected = plain.propagate_features(graph.x, clean(graph.edge_index))
    assert_close(goodie.propagate_features(graph.x, graph.edge_index), expected)


def test_the_module_is_the_plain_network():
    one = trial("goodie")
    problem = runner().exam(one).problem
    with isolated(0, problem.device):
        expected = plain.goodie(problem, one.settings)
    with isolated(0, problem.device):
        model = goodie.Goodie(24, problem.num_classes)
    outputs = [model(expected.x, expected.y, problem.edge_index), expected()]
    assert_close(*outputs)
    for output in outputs:
        output.square().sum().backward()
    assert_close(model.attention.grad, expected.attention.grad.flatten(), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("method", ["goodie", "lp", "fp", "auto"])
def test_fit_reads_no_other_label_and_changes_nothing(graph, method):
    settings, before = {} if method == "lp" else QUICK, graph.clone()
    states = (torch.get_rng_state(), np.random.get_state()[1].copy(), random.getstate())  # noqa: NPY002
    result = goodie.fit(graph, method, **settings)
    assert torch.equal(states[0], torch.get_rng_state())
    assert (states[1] == np.random.get_state()[1]).all()  # noqa: NPY002
    assert states[2] == random.getstate()
    assert_close(graph.to_dict(), before.to_dict(), equal_nan=True)

    assert (result.predictions == graph.y)[60:].float().mean() > 0.7
    assert_close(result.probabilities.sum(dim=1), torch.ones(200))
    assert result.held_out_accuracy[result.method] == max(result.held_out_accuracy.values())
    graph.y[60:] = 9
    assert torch.equal(goodie.fit(graph, method, **settings).probabilities, result.probabilities)


@pytest.mark.parametrize("x", [None, torch.full((200, 3), torch.nan)])
def test_fit_without_features(graph, x):
    graph.x, graph.val_mask = x, (torch.arange(200) >= 60) & (torch.arange(200) < 100)
    with torch.no_grad():
        result = goodie.fit(graph, lambda_=0.5, **QUICK)
    assert (result.embeddings.shape, result.attention.shape) == ((200, 64), (200, 2))
    assert (result.settings["lambda"], result.held_out) == (0.5, 40)
    assert (result.predictions == graph.y)[100:].float().mean() > 0.6


def test_fit_without_edges_uses_the_features(graph):
    del graph.edge_index
    with pytest.raises(goodie.UserError, match="edge_index is missing"):
        goodie.fit(graph)
    graph.edge_index = torch.empty(2, 0).long()
    assert (goodie.fit(graph, **QUICK).predictions == graph.y)[60:].float().mean() > 0.7


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"edge_index": torch.tensor([[0], [200]])}, "from 0 to 199"),
        ({"edge_index": torch.zeros(5, 2).long()}, "2 × E"),
        ({"x": torch.full((200, 1), torch.inf)}, "infinity"),
        ({"x": torch.ones(3, 1)}, "3 rows"),
        ({"y": torch.rand(200)}, "whole class number"),
        ({"train_mask": torch.zeros(200).bool()}, "No training node"),
        ({"train_mask": torch.ones(200).long()}, "bool"),
        ({"train_mask": torch.arange(4)}, "too few labels"),
        ({"val_mask": torch.ones(200).bool()}, "share a node"),
    ],
)
def test_fit_names_a_mistake(graph, changes, words):
    with pytest.raises(goodie.UserError, match=words):
        goodie.fit(graph.update(changes))


def test_folds_keep_every_class_in_training():
    labels = np.array([0] * 20 + [1] * 2 + [2, -1])
    parts = folds(labels, np.arange(23), 0, 5, 300)
    assert sorted(np.concatenate([held for _, held in parts])) == list(range(22))
    for train, held in parts:
        assert set(labels[train]) == {0, 1, 2}
        assert not set(train) & set(held)
