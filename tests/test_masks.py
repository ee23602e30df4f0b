"""Each mask hides the asked share, by the seed alone, and depends on what its name says."""

from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_selection import f_classif

from goodie.data.generated import generate
from goodie.data.graph import Graph
from goodie.data.masks import MASKS
from goodie.fitting.trial import draw_mask
from goodie.spec.dataset import SplitRule
from goodie.tasks.node import split_nodes

SEEDS, RATES = st.integers(0, 10**6), st.floats(0.1, 0.9)
KINDS = st.sampled_from(["words", "dense"])
quick = settings(max_examples=12, deadline=None, derandomize=True, database=None)


@cache
def graph_of(kind):
    """Sparse 0/1 columns with even classes, or skewed dense ones with uneven and unlike ones."""
    if kind == "words":
        return generate(nodes=1000, features=60)
    random = np.random.RandomState(0)
    labels = random.choice(3, 1000, p=[0.7, 0.2, 0.1])
    x = random.lognormal(size=(1000, 60)) - 2 + labels[:, None] * random.rand(60)
    return Graph.of(generate(nodes=1000, homophily=0).edges, labels, x)


def hidden(name, graph, rate, seed):
    split = split_nodes(graph, SplitRule(500), 0)
    return ~draw_mask(MASKS[name], graph, split, rate, seed).expand(graph.features.shape).numpy()


def log_odds(share):
    return np.log(share / (1 - share))


@pytest.mark.parametrize("name", MASKS)
@quick
@given(KINDS, RATES, SEEDS)
def test_a_mask_hides_the_asked_share(name, kind, rate, seed):
    graph = graph_of(kind)
    rows = split_nodes(graph, SplitRule(500), 0).test if name == "shifted" else slice(None)
    tolerance = {"structural": 0.06, "informative": 1 / 60}.get(name, 0.012)
    assert hidden(name, graph, rate, seed)[rows].mean() == pytest.approx(rate, abs=tolerance)


@pytest.mark.parametrize("name", ["informative", "regional"])
def test_a_share_between_two_counts_is_met_on_average(name):
    graph = generate(nodes=12, features=4, degree=2)
    shares = [hidden(name, graph, 0.3, seed).mean() for seed in range(300)]
    assert len(set(shares)) == 2
    assert np.mean(shares) == pytest.approx(0.3, abs=0.015)


@pytest.mark.parametrize("name", MASKS)
def test_a_mask_depends_on_its_seed_alone(name):
    graph = graph_of("dense")
    first = hidden(name, graph, 0.51, 1)
    torch.manual_seed(5)
    assert np.array_equal(hidden(name, graph, 0.51, 1), first)
    assert any(not np.array_equal(hidden(name, graph, 0.51, seed), first) for seed in range(2, 9))


@pytest.mark.parametrize("name", MASKS)
def test_the_ends_and_awkward_graphs(name):
    x = graph_of("dense").features.toarray()[:200, :5]
    x[::3, 0], x[:, 1], x[:, 2] = np.nan, np.nan, 7
    labels = np.where(np.arange(200) % 5, graph_of("dense").labels[:200], -1)
    graph = Graph.of(np.zeros((2, 0)), labels, x)
    assert np.array_equal(hidden(name, graph, 0, 0), np.isnan(x))
    assert hidden(name, graph, 1, 0).all() == MASKS[name].plain_ends
    assert hidden(name, graph, 0.5, 0)[np.isnan(x)].all()
    assert hidden(name, Graph.of(graph.edges, labels, x[:, :0]), 0.5, 0).shape == (200, 0)


@quick
@given(KINDS, RATES, SEEDS)
def test_high_values_are_hidden_at_nine_times_the_odds(kind, rate, seed):
    x, gaps = graph_of(kind).features.toarray(), hidden("by-value", graph_of(kind), rate, seed)
    high = x > np.median(x, axis=0)
    ratio = np.exp(log_odds(gaps[high].mean()) - log_odds(gaps[~high].mean()))
    assert ratio == pytest.approx(9, rel=0.25)


@quick
@given(KINDS, RATES, SEEDS)
def test_the_odds_of_the_classes_run_from_a_third_to_three(kind, rate, seed):
    graph, gaps = graph_of(kind), hidden("by-class", graph_of(kind), rate, seed)
    odds = np.sort([log_odds(gaps[graph.labels == c].mean()) for c in range(graph.classes)])
    assert odds - odds.mean() == pytest.approx(np.linspace(-1, 1, len(odds)) * np.log(3), abs=0.2)


@quick
@given(KINDS, RATES, SEEDS)
def test_the_telling_columns_go_first_and_whole(kind, rate, seed):
    graph, gaps = graph_of(kind), hidden("informative", graph_of(kind), rate, seed)
    telling, _ = f_classif(graph.features.toarray().astype(float), graph.labels)
    assert (gaps == gaps[0]).all()
    assert telling[gaps[0]].min() >= telling[~gaps[0]].max() - 1e-6


@quick
@given(st.floats(0.1, 0.5), SEEDS)
def test_regions_are_whole_nodes_in_connected_patches(rate, seed):
    path = np.stack([np.arange(999), np.arange(1, 1000)])
    graph = Graph.of(path, np.arange(1000) % 2, sp.csr_array((1000, 3)))
    gaps = hidden("regional", graph, rate, seed)
    assert (gaps[:, 0] == gaps.T).all()
    stretches = np.count_nonzero(np.diff(gaps[:, 0], prepend=False, append=False)) // 2
    assert stretches <= 1 + gaps[:, 0].sum() / 25  # a patch has 50; coin flips give one in two


@quick
@given(KINDS, RATES, SEEDS)
def test_a_shift_spares_training_and_validation(kind, rate, seed):
    split = split_nodes(graph_of(kind), SplitRule(500), 0)
    gaps = hidden("shifted", graph_of(kind), rate, seed)
    assert not gaps[np.concatenate([split.train, split.val])].any()
    assert 0 < gaps[split.test].mean(axis=1).std() < 0.1  # single values, and not whole nodes
