"""The fast operations against plain ones."""

from collections import Counter

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from torch.testing import assert_close

import goodie
from benchmarks import plain
from goodie.data.graph import Graph
from goodie.methods.baselines.skipgram import random_walks
from goodie.ops import partition
from goodie.ops.dropout import noise
from goodie.ops.mixture import MixtureSum
from goodie.ops.products import Dense, Sparse, linear
from goodie.tasks.link import LinkLoss
from tests.helpers import CELLS, awkward_graph, runner, trial


def with_gradient(function, z):
    z = z.clone().requires_grad_()
    return (value := function(z)), torch.autograd.grad(value.sum(), z)[0]


def loss_inputs(nodes, seed, signed):
    random = torch.Generator().manual_seed(seed)
    z = torch.randn(nodes, 12, generator=random, dtype=torch.float64)
    labels = torch.randint(3, (nodes,), generator=random) * 2  # classes 1 and 3 are empty
    labels[0] = 7  # a class of one
    return z if signed else z.relu() + 1e-3, labels, torch.rand(nodes, generator=random).double()


@given(
    st.integers(2, 90), st.integers(0, 99), st.booleans(), st.sampled_from([1, 0.05, 0.01, 1e-3])
)
def test_pseudocon_and_its_gradient(nodes, seed, signed, tau):
    z, labels, confidence = loss_inputs(nodes, seed, signed)
    with pytest.MonkeyPatch.context() as patch:  # many tiles, of which only some are kept
        patch.setattr(partition, "CPU_TILE", 16)
        patch.setattr(partition, "KEPT_ENTRIES", 1000)
        for scaled, oracle in ((False, plain.pseudocon), (True, plain.scaled_pseudocon)):
            ours = with_gradient(
                lambda z, s=scaled: goodie.pseudocon_loss(z, labels, confidence, tau, scaled=s), z
            )
            assert_close(ours, with_gradient(lambda z, f=oracle: f(z, labels, confidence, tau), z))


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("tau", [1, 0.017, 0.0084, 1e-3, 1e-5])
def test_pseudocon_in_float32(signed, tau):
    z, labels, confidence = loss_inputs(700, 0, signed)
    value, gradient = with_gradient(
        lambda z: goodie.pseudocon_loss(z, labels, confidence, tau), z.float()
    )
    expected = with_gradient(lambda z: plain.pseudocon(z, labels, confidence, tau), z)
    assert float(value.detach()) == pytest.approx(float(expected[0].detach()), rel=1e-4)
    assert (gradient - expected[1]).norm() < 2e-3 * expected[1].norm()


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("z", [torch.ones(0, 3), torch.ones(1, 3), torch.zeros(5, 3), torch.eye(5)])
def test_pseudocon_is_finite_on_degenerate_input(z, scaled):
    labels, confidence = torch.zeros(len(z)).long(), torch.ones(len(z))
    found = with_gradient(
        lambda z: goodie.pseudocon_loss(z, labels, confidence, 0.01, scaled=scaled), z
    )
    assert all(part.isfinite().all() for part in found)


def test_pseudocon_holds_no_square_array():
    z, labels, confidence = loss_inputs(4000, 0, signed=False)
    for tau in (0.01, 1e-4):
        with torch.profiler.profile(profile_memory=True) as profile:
            with_gradient(
                lambda z, tau=tau: goodie.pseudocon_loss(z, labels, confidence, tau), z.float()
            )
        assert 0 < max(event.self_cpu_memory_usage for event in profile.events()) < 4000**2 / 4


@pytest.mark.parametrize(("mask", "rate"), CELLS)
def test_feature_propagation(mask, rate):
    problem = runner().data(trial("fp", mask, rate)).problem
    expected = plain.propagate_features(problem.x, problem.edge_index)
    assert_close(goodie.propagate_features(problem.x, problem.edge_index), expected)
    assert_close(problem.propagated.times_full(torch.eye(24)), expected)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 40))
def test_products_in_float32(rows, inner, columns):
    left, right = torch.randn(rows, inner), torch.randn(inner, columns)
    expected = with_gradient(lambda x: (left @ x).square(), right)
    for product in (
        Dense(left).__matmul__,
        Sparse(sp.csr_array(left)).__matmul__,
        lambda x: linear(left, x),
    ):
        found = with_gradient(lambda x, product=product: product(x).square(), right)
        assert_close(found, expected, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("rate", [0.5, 0.2])
def test_dropout_is_fair_and_independent(rate):
    torch.manual_seed(0)
    kept = noise(torch.empty(20_000, 67), rate)
    assert kept.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert (kept.mean(dim=0) - 1).abs().max() < 0.04
    assert kept.T.corrcoef().fill_diagonal_(0).abs().max() < 0.04


def test_the_link_score_is_the_auc():
    present, absent = np.random.default_rng(0).integers(30, size=(2, 2, 50))
    z = torch.randint(3, (30, 2), generator=torch.Generator().manual_seed(0)).float()  # with ties
    pairs = np.hstack([present, absent])
    auc = roc_auc_score(np.arange(100) < 50, (z[pairs[0]] * z[pairs[1]]).sum(1))
    assert int(LinkLoss(30, present, present, absent).score(z)) == round(auc * 2 * 50 * 50)


def test_walks_follow_edges_and_isolated_nodes_stay():
    graph = awkward_graph()
    walks = random_walks(graph, 1, 0.5, np.random.default_rng(0))
    steps = np.sort([walks[:, :-1].ravel(), walks[:, 1:].ravel()], axis=0)
    alone = {(node, node) for node in set(range(120)) - set(graph.edges.ravel())}
    assert walks.shape == (1200, 20)
    assert set(zip(*steps, strict=True)) == set(zip(*graph.edges, strict=True)) | alone


@pytest.mark.parametrize(("q", "shares"), [(1, [1 / 3] * 3), (0.5, [0.25, 0.25, 0.5])])
def test_walks_have_node2vecs_bias(q, shares):
    # After 0 → 1, a walk can return to 0, go to their common neighbour 2, or leave for 3.
    graph = Graph.of([[0, 0, 1, 1], [1, 2, 2, 3]], [0] * 4, np.zeros((4, 1)))
    random = np.random.default_rng(0)
    walks = np.vstack([random_walks(graph, 1, q, random) for _ in range(30)])
    after = Counter(walks[:, 2:][(walks[:, :-2] == 0) & (walks[:, 1:-1] == 1)])
    assert [after[node] / after.total() for node in (0, 2, 3)] == pytest.approx(shares, abs=0.03)


def test_a_mixtures_sum_skips_only_terms_of_weight_zero():
    """Rows drift between components, and in the end need them all."""
    generator, prepared = torch.Generator().manual_seed(0), []
    table = torch.rand(200, 5, 3, generator=generator)
    logits = 1e4 * torch.rand(200, 5, generator=generator)

    def prepare(rows):
        prepared.append(len(rows))
        return lambda k, x, scale: table[rows][:, k] * x[:, None] * scale

    total = MixtureSum(prepare)
    for step in range(30):
        logits[step] = logits[step].roll(1)
        inputs = [logits * (step < 28), torch.rand(200, 3, generator=generator), torch.rand(3)]
        weights, x, scale = (one.requires_grad_() for one in inputs)
        ours = total(weights.softmax(dim=1), x, scale)
        plain = (weights.softmax(dim=1)[:, :, None] * table * x[:, None] * scale).sum(dim=1)
        assert_close(ours, plain)
        assert_close(*(torch.autograd.grad(one.square().sum(), inputs) for one in (ours, plain)))
    assert sum(prepared) < 30 * 200 / 4
