"""The Python interface, on graphs as callers have them."""

import doctest
import inspect
import random
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from torch.testing import assert_close
from torch_geometric.data import Data
from torch_geometric.utils import to_undirected

import goodie
from benchmarks import plain
from goodie.api.inputs import as_features
from goodie.data.generated import generate
from goodie.fitting.folds import folds
from goodie.fitting.scaling import on_one_scale
from goodie.ops.adjacency import Adjacency
from goodie.paths import ROOT
from goodie.training.loop import isolated
from tests.helpers import runner, trial

pytestmark = pytest.mark.usefixtures("few_trees")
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
    problem = runner().data(one).problem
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
    settings, before = {} if method in ("lp", "auto") else QUICK, graph.clone()
    states = (torch.get_rng_state(), np.random.get_state()[1].copy(), random.getstate())  # noqa: NPY002
    result = goodie.fit(graph, method, **settings)
    assert torch.equal(states[0], torch.get_rng_state())
    assert (states[1] == np.random.get_state()[1]).all()  # noqa: NPY002
    assert states[2] == random.getstate()
    assert_close(graph.to_dict(), before.to_dict(), equal_nan=True)

    assert (result.predictions == graph.y)[60:].float().mean() > 0.7
    assert_close(result.probabilities.sum(dim=1), torch.ones(200))
    assert result.method == method.replace("auto", "quilt")
    assert result.held_out_accuracy[result.method] > 70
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
        ({"x": pd.DataFrame({"town": ["Oslo"] * 200})}, "x must be an array of numbers"),
        ({"y": ["a", "b"] * 100}, "y must be an array of numbers"),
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
    parts = folds(labels, np.arange(23), 0)
    assert sorted(np.concatenate([held for _, held in parts])) == list(range(22))
    for train, held in parts:
        assert set(labels[train]) == {0, 1, 2}
        assert not set(train) & set(held)


def test_fit_takes_frames_sparse_matrices_and_pairs(graph):
    expected, x = goodie.fit(graph, "fp", max_epochs=5).probabilities, graph.x.numpy()
    for changes in (
        {"x": pd.DataFrame(x), "y": pd.Series(graph.y.numpy()), "edge_index": (*graph.edge_index,)},
        {"x": pd.DataFrame(x).astype("Float64"), "edge_index": graph.edge_index.tolist()},
        {"x": sp.coo_matrix(x)},
        {"x": graph.x.to_sparse()},
    ):
        data = SimpleNamespace(**graph.to_dict() | changes)
        assert_close(goodie.fit(data, "fp", max_epochs=5).probabilities, expected)


def test_a_sparse_identity_stays_sparse():
    nodes = torch.arange(100_000)
    x = torch.sparse_coo_tensor(nodes.expand(2, -1), torch.ones(len(nodes)), check_invariants=True)
    features = as_features(x, torch.float32, torch.device("cpu"))
    assert (features.values.nnz, features.mask.numel()) == (100_000, 100_000)
    data = Data(x, torch.stack([nodes[2:], nodes[:-2]]), y=nodes % 2, val_mask=nodes % 9 == 0)
    assert goodie.fit(data, "fp", max_epochs=2, hidden=4).probabilities.shape == (100_000, 2)


@pytest.mark.parametrize(("numbers", "columns"), [([2005, 2006], [2005, 2006]), ([1, 3], range(4))])
def test_far_class_numbers_get_a_column_each(graph, numbers, columns):
    graph.y = torch.tensor(numbers)[graph.y % 2]
    result = goodie.fit(graph, "lp")
    assert result.classes.tolist() == list(columns)
    assert torch.equal(result.classes[result.probabilities.argmax(dim=1)], result.predictions)
    assert (result.predictions == graph.y)[60:].float().mean() > 0.7


@pytest.mark.parametrize("method", ["goodie", "fp"])
@pytest.mark.parametrize(("useful", "useless"), [(1, 1e6), (1e-5, 1)])
def test_a_columns_scale_hides_no_other(method, useful, useless):
    noise, y = torch.rand(200, generator=torch.Generator().manual_seed(0)), torch.arange(200) % 2
    x = torch.stack([useful * (y + 1), useless * (1 + noise)], dim=1)
    data = Data(x, torch.empty(2, 0).long(), y=y, train_mask=torch.arange(200) < 60)
    assert (goodie.fit(data, method, max_epochs=60).predictions == y).float().mean() > 0.9


def test_only_odd_columns_are_scaled():
    x = np.array([[2000, 0, 1, 0.2], [2010, 0, 0, 0.9], [np.nan, 50, 1, np.nan], [2005, 0, 0, 0.5]])
    expected = x / [1, 50, 1, 1]
    expected[:, 0] = (x[:, 0] - 2005) / np.nanstd(x[:, 0])
    scaled = on_one_scale(as_features(x, torch.float64, torch.device("cpu")))
    np.testing.assert_allclose(scaled.values.toarray(), np.nan_to_num(expected))


def test_weighted_operators_equal_the_dense_ones():
    edges, weights = (
        np.array([[0, 0, 1, 1, 2, 3], [1, 1, 0, 2, 2, 0]]),
        np.array([1, 2, 1, 9, 5, 0]),
    )
    a = np.eye(4)
    a[0, 1] = a[1, 0] = 3 / 6
    a[1, 2] = a[2, 1] = 9 / 6
    graph, sums = Adjacency(edges, 4, weights=1000.0 * weights), a.sum(axis=1)
    np.testing.assert_allclose(graph.mean.csr.toarray(), a / sums[:, None])
    np.testing.assert_allclose(graph.symmetric.csr.toarray(), a / np.sqrt(np.outer(sums, sums)))
    assert graph.reached(np.array([2])).tolist() == [True, True, True, False]


def test_fit_uses_edge_weights_or_says_that_it_does_not(graph):
    plain = goodie.fit(graph, "lp").probabilities
    graph.edge_weight = 0.01 + (graph.y[graph.edge_index[0]] == graph.y[graph.edge_index[1]])
    weighted = goodie.fit(graph, "lp").probabilities
    assert weighted[range(200), graph.y].mean() > plain[range(200), graph.y].mean() + 0.1
    graph.edge_weight -= 0.5
    with pytest.warns(UserWarning, match="edge_weight is not used"):
        assert torch.equal(goodie.fit(graph, "lp").probabilities, plain)


@pytest.mark.parametrize("allocate", [torch.empty, np.empty])
def test_a_full_memory_is_a_plain_error(graph, allocate):
    with pytest.raises(goodie.UserError, match="memory ran out"):
        goodie.fit(graph, on_start=lambda stage: allocate(2**55))


@pytest.mark.parametrize("name", [n for n in goodie.__all__ if n.islower() and "train" not in n])
def test_a_public_function_explains_each_keyword_and_its_example_runs(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("goodie.fitting.stacks.NESTED_LABELS", 0)
    function = inspect.unwrap(getattr(goodie, name))
    explained = inspect.getdoc(function).partition("Parameters")[2].partition("Example")[0]
    names = set(re.findall(r"\w+", " ".join(re.findall(r"^\S.*", explained, re.MULTILINE))))
    assert set(inspect.signature(function).parameters) <= names
    example = doctest.DocTestParser().get_doctest(function.__doc__, {}, name, None, None)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried > failed == 0


def test_auto_refuses_the_settings_of_methods_that_it_never_runs():
    data = Data(edge_index=torch.tensor([[0, 1], [1, 2]]), y=torch.tensor([0, 1, -1]))
    with pytest.raises(goodie.UserError, match="max_epochs"):
        goodie.fit(data, "auto", max_epochs=10)
