"""PseudoCon's linear-time path, against whole matrices in float64."""

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import plain
from goodie.ops import low_rank, partition
from goodie.ops.contrast import PseudoCon
from tests.helpers import runner, trial
from tests.test_ops import with_gradient

NODES = 1200


def bunched(seed, clusters=3, spread=0.01, outliers=20):
    """Flat clusters in 24 dimensions, and some nodes far from them all."""
    random = torch.Generator().manual_seed(seed)
    centres = 1 + 0.3 * torch.rand(clusters, 24, generator=random)
    labels = torch.randint(clusters, (NODES,), generator=random)
    within = torch.randn(NODES, 3, generator=random) @ torch.randn(3, 24, generator=random)
    z = centres[labels] + spread * within
    z[:outliers] += torch.rand(outliers, 24, generator=random)
    return z, labels, torch.rand(NODES, generator=random)


@pytest.fixture
def tries(monkeypatch):
    """Whether each try found a low rank, on graphs of any size."""
    found = []

    def noted(z, tau):
        matrix = low_rank.low_rank(z, tau)
        found.append(matrix is not None and len(matrix.factor) > 0)
        return matrix

    monkeypatch.setattr(partition, "LOW_RANK_FROM", 0)
    monkeypatch.setattr(partition, "low_rank", noted)
    return found


@settings(max_examples=12)
@given(st.integers(0, 99), st.integers(1, 6), st.sampled_from([0, 0.003, 0.03]))
def test_each_rows_sum_is_within_a_cosines_rounding(seed, clusters, spread):
    z, tau = F.normalize(bunched(seed, clusters, spread)[0]), 0.01
    matrix = low_rank.low_rank(z, tau)
    assert len(matrix.factor) + len(matrix.rows) < NODES / 2
    whole = ((z.double() @ z.double().T - 1) / tau).exp().fill_diagonal_(0)
    error = (matrix @ torch.ones(NODES, 1))[:, 0] / whole.sum(dim=1) - 1
    assert error.abs().max() < 2 * torch.finfo().eps / tau  # the bound, and float32's own share


@pytest.mark.parametrize("tau", [0.1, 0.01, 0.005])
@pytest.mark.parametrize("signed", [False, True])
def test_the_loss_is_about_as_close_to_float64_as_with_tiles(signed, tau, tries):
    z, labels, confidence = bunched(0)
    z[:, ::2] *= -1 if signed else 1
    loss = PseudoCon(labels, confidence, tau, signed=signed)
    tiles, factored = with_gradient(loss, z), with_gradient(loss, z)
    assert tries == [True]
    value, gradient = with_gradient(
        lambda z: plain.pseudocon(z, labels, confidence.double(), tau), z.double()
    )
    assert factored[0].item() == pytest.approx(value.item(), rel=1e-5)
    assert (factored[1] - gradient).norm() < 3 * (tiles[1] - gradient).norm()


@pytest.mark.parametrize("spread", [1e-5, 1e-4, 1e-3])
def test_the_gradient_within_a_tight_bunch_is_no_worse_than_the_tiles(spread, tries):
    z, _, weights = bunched(0, clusters=1, spread=spread, outliers=0)

    def gradients(z, calls):
        loss = partition.LogPartition(weights.to(z), 0.01, signed=False)
        return [with_gradient(lambda z: loss(F.normalize(z)), z)[1] for _ in range(calls)]

    (tiles, factored), (truth,) = gradients(z, 2), gradients(z.double(), 1)
    assert tries == [True]
    assert (factored - truth).norm() < (tiles - truth).norm()


@pytest.mark.parametrize("seed", range(3))
def test_all_that_a_row_misses_is_under_the_tolerance(seed, monkeypatch):
    """In float64 under float32's ε, so that no rounding hides the truncation."""
    single = torch.finfo(torch.float32)
    monkeypatch.setattr(torch, "finfo", lambda _: single)
    z = F.normalize(bunched(seed, clusters=6, spread=0.03)[0].double())
    found = low_rank.low_rank(z, 0.01) @ torch.eye(NODES).double()
    whole = ((z @ z.T - 1) / 0.01).exp().fill_diagonal_(0)
    assert 0 < ((found - whole).abs().sum(dim=1) / whole.sum(dim=1)).max() < single.eps / 0.01


def test_a_tiny_temperature_is_left_to_the_tiles():
    assert low_rank.low_rank(F.normalize(bunched(0, spread=1e-4, outliers=0)[0]), 1e-9) is None


@pytest.mark.parametrize("row", [0.0, torch.nan, torch.eye(24)[0]], ids=["dead", "nan", "remote"])
def test_a_row_that_it_cannot_sum_is_left_to_the_tiles(row):
    z = F.normalize(bunched(0)[0])
    z[5] = row
    assert low_rank.low_rank(z, 0.01) is None


def test_scattered_embeddings_are_tried_ever_more_rarely(tries, monkeypatch):
    monkeypatch.setattr(low_rank, "MOST_RANK", 128)
    monkeypatch.setattr(low_rank, "MOST_FULL_ROWS", 256)
    z, labels, confidence = bunched(0, outliers=NODES)
    loss = PseudoCon(labels, confidence, 0.01)
    assert len({loss(z).item() for _ in range(30)}) == 1
    assert tries == [False] * 4


def test_training_takes_the_same_steps(tries, monkeypatch):
    monkeypatch.setattr(low_rank, "PIVOTS", 8)  # the graph is small
    one = trial("goodie", "uniform", 1.0, max_epochs=12, patience=12)
    factored = runner().run(one)[1]
    assert tries == [True] * 11
    monkeypatch.setattr(partition, "LOW_RANK_FROM", 10**9)
    torch.testing.assert_close(factored.scores, runner().run(one)[1].scores, atol=1e-3, rtol=0)
