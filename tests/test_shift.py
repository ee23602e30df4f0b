"""Scores and errors are for the nodes and cells that are asked about. All data is synthetic."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import chi2_contingency
from sklearn import metrics

import goodie as library
from goodie.api import imputing
from goodie.fitting.folds import HeldOut
from goodie.fitting.gaps import levelled, missing_together
from goodie.fitting.scores import Score
from goodie.fitting.shift import Shift, find_shift
from goodie.fitting.traits import g_statistic, of_degrees
from goodie.fitting.unscored import homophily
from goodie.methods.quilt.views import Views
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.spec.metrics import METRICS
from goodie.tasks.number import conformal
from tests.helpers import club, goodie

pytestmark = pytest.mark.usefixtures("few_trees")


@pytest.fixture(autouse=True)
def no_nesting(monkeypatch):
    monkeypatch.setattr("goodie.fitting.stacks.NESTED_LABELS", 0)


def guilds(sizes, degrees=3, agree=0.85):
    """Each node starts `degrees` edges, which stay in its class with the chance `agree`."""
    random, y = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    source = np.repeat(np.arange(len(y)), degrees)
    inside = (np.cumsum(sizes) - sizes)[y[source]] + random.integers(np.array(sizes)[y[source]])
    target = np.where(random.random(len(source)) < agree, inside, random.permutation(source))
    return pd.Series(y).map("g{}".format), pd.DataFrame({"source": source, "target": target})


def predicted(truth, edges, known, columns=None, **options):
    nodes = pd.DataFrame({"id": truth.index, "label": truth.where(known), **(columns or {})})
    result = library.predict(nodes, edges, "label", undirected=True, **options)
    return result, result.table[~known], truth[~known]


def test_labels_on_the_hubs_give_no_number(tmp_path):
    is_hub = np.arange(900) % 6 == 0
    truth, edges = guilds([300] * 3, np.where(is_hub, 25, 1), 0.7)
    result, out, truth = predicted(truth, edges, is_hub, report=tmp_path / "r.html")
    assert np.isnan([result.score, *result.baselines.values()]).all()
    assert result.unscored > 0.95
    assert result.interval[0] < (out["prediction"] == truth).mean() < result.interval[1]
    assert out["probability"].max() <= 0.75 + 0.25 / 3 + 1e-4
    for text in (str(result), (tmp_path / "r.html").read_text()):
        assert "be told from these labels" in text
        assert "with fewer edges" in text
        assert "commonest class" not in text


def test_labels_on_the_easy_nodes_are_weighted():
    """A column says how noisy a node's evidence is, and clear ones get five times the labels."""
    random = np.random.default_rng(0)
    truth, edges = guilds([2000] * 2, agree=0)
    is_clear = random.random(4000) < 0.3
    columns = {
        "x": random.normal((truth == "g1") * np.where(is_clear, 5, 0.5)),
        "clear": 1 * is_clear,
    }
    known = random.random(4000) < np.where(is_clear, 0.6, 0.12)
    result, out, truth = predicted(truth, edges, known, columns)
    assert result.score == pytest.approx((out["prediction"] == truth).mean(), abs=0.04)
    assert result.score < 0.72  # and 0.86 on the labelled nodes
    assert result.unscored < 0.02
    assert "tend to have a lower 'clear'" in str(result)


@pytest.mark.parametrize("seed", range(20))
def test_random_labels_are_not_weighted(seed):
    random = np.random.default_rng(seed)
    graph = Adjacency(guilds([400] * 2, random.zipf(2, 800).clip(1, 100))[1].to_numpy().T, 800)
    shift = find_shift(graph, of_degrees(graph), random.random(800) < 0.2, 0)
    assert (shift.differences, shift.share, np.ptp(shift.weights)) == ([], 0, 0)


@pytest.mark.parametrize(
    ("metric", "function"),
    [("accuracy", metrics.accuracy_score), ("balanced-accuracy", metrics.balanced_accuracy_score)],
)
def test_classes_with_one_label_or_none_count(metric, function):
    truth, edges = guilds([200] * 3 + [5] * 60, agree=1)
    known = np.random.default_rng(1).random(900) < 0.2
    result, out, truth = predicted(truth, edges, known, metric=metric)
    assert result.interval[0] < function(truth, out["prediction"]) < result.interval[1] < 0.97
    assert "the score is cut by" in str(result)


def test_new_nodes_without_edges_are_counted():
    truth, edges = guilds([200] * 3, agree=1)
    truth = pd.concat([truth, truth[::4]], ignore_index=True)
    random = np.random.default_rng(0)
    known = (random.random(750) < 0.4) & (truth.index < 600)
    result, out, truth = predicted(truth, edges, known, {"serial": random.permutation(750)})
    assert result.unscored == pytest.approx(150 / len(out), abs=0.01)
    assert result.interval[0] < (out["prediction"] == truth).mean() < 0.85
    assert "with no edges" in str(result)


def test_a_regions_class_sizes_are_not_everyones(monkeypatch):
    """On a ring, classes come in runs. The labelled stretch lies mostly in one class."""
    source = np.repeat(np.arange(1200), 3)
    truth = pd.Series(np.where(np.arange(1200) % 600 < 300, "g0", "g1"))

    def accuracy(seed):
        random = np.random.default_rng(seed)
        target = (source + random.integers(1, 20, 3600)) % 1200
        edges = pd.DataFrame({"source": source, "target": target})
        columns = {"x": random.normal(truth == "g1")}
        _, out, true = predicted(truth, edges, (truth.index > 30) & (truth.index < 330), columns)
        return (out["prediction"] == true).mean()

    ours = np.mean([*map(accuracy, range(3))])
    monkeypatch.setattr("goodie.fitting.unscored.homophily", lambda graph, labels: 0)
    assert ours > np.mean([*map(accuracy, range(3))]) + 0.03


def test_labels_that_were_chosen_by_class_give_no_class_sizes():
    truth, edges = guilds([1000] * 2, 2, 0.7)
    known = np.random.default_rng(0).random(2000) < np.where(truth == "g0", 0.3, 0.03)
    result, out, truth = predicted(truth, edges, known)
    assert result.score == pytest.approx((out["prediction"] == truth).mean(), abs=0.06)
    assert (out["prediction"] == "g1").mean() == pytest.approx((truth == "g1").mean(), abs=0.1)
    assert "another mix of classes" in str(result)


def test_homophily_is_newmans_assortativity():
    truth, edges = guilds([50, 30, 20], agree=0.6)
    graph = nx.from_pandas_edgelist(edges.query("source != target"))
    nx.set_node_attributes(graph, truth.to_dict(), "class")
    found = homophily(Adjacency(edges.to_numpy().T, 100), pd.factorize(truth)[0])
    assert found == pytest.approx(nx.attribute_assortativity_coefficient(graph, "class"))


@pytest.mark.parametrize("strays", [0, 2])
def test_a_column_that_only_labelled_rows_have_lifts_no_score(strays):
    nodes, edges, truth = club(400, homophily=0.7, signal=0.5)
    plain = library.predict(nodes, edges, "team")
    has_one = nodes["team"].notna() | (nodes["team"].isna().cumsum() <= strays)
    leaky = library.predict(nodes.assign(cap=(truth["team"] + "!").where(has_one)), edges, "team")
    assert leaky.score == pytest.approx(plain.score, abs=0.04 if strays else 0)
    assert [note for note in leaky.notes if note.startswith("Note") and note.endswith(": cap.")]


@pytest.mark.parametrize(("usual", "other"), [(0, 1), ("open", "closed"), (0.0, 19.5)])
def test_nor_does_one_that_has_a_default_on_the_other_rows(usual, other):
    nodes, edges, _ = club(400, homophily=0.7, signal=0.5)
    leaky = nodes.assign(fee=np.where(nodes["team"] == "oak", other, usual))
    plain, result = (library.predict(table, edges, "team") for table in (nodes, leaky))
    assert (result.score, result.interval) == (plain.score, plain.interval)
    assert "give the label away on labelled rows only: fee." in str(result)


@pytest.mark.parametrize(("method", "width"), [("quilt", 1), ("quilt", 70), ("fp", 1)])
def test_new_nodes_with_empty_rows_get_their_own_score(method, width):
    """A node's own value tells its class. Its neighbours' tell less."""
    random, (truth, edges) = np.random.default_rng(0), guilds([500] * 2, agree=0.6)
    x = pd.DataFrame(random.normal(4 * (truth == "g1").to_numpy()[:, None], size=(1000, width)))
    known = random.random(1000) < 0.7
    x[~known] = np.nan
    result, out, truth = predicted(truth, edges, known, dict(x.add_prefix("x")), method=method)
    assert (
        0.8 < result.interval[0] < (out["prediction"] == truth).mean() < result.interval[1] < 0.99
    )


def test_a_neighbours_hidden_cell_is_seen_and_a_nodes_own_is_not():
    graph = Adjacency(guilds([30], agree=0)[1].to_numpy().T, 30)
    x, hidden = torch.randn(30, 2, generator=torch.Generator().manual_seed(0)), torch.arange(30) < 9

    def seen(x):
        views = Views(graph, Features.from_gaps(x, x.device).hiding(hidden[:, None]), 0)
        return views.table

    changed = (seen(x) != seen(x.index_fill(0, torch.tensor(3), 9))) & ~np.isnan(seen(x))
    assert set(np.flatnonzero(changed.any(axis=1))) == set(graph.binary.csr[[3]].indices) - {3}


def test_a_few_nodes_far_past_the_labels_range_leave_no_number():
    random, (_, edges) = np.random.default_rng(0), guilds([1000], agree=0)
    size = random.lognormal(0, 1.5, 1000)
    truth = pd.Series(2 * size + random.normal(size=1000)).round(2)
    known = (random.random(1000) < 0.6) & (size < np.quantile(size, 0.98))
    result, out, true = predicted(truth, edges, known, {"size": size}, numeric_label=True)
    assert result.unscored < 0.1
    assert np.isnan(result.score)
    assert metrics.root_mean_squared_error(true, out["prediction"]) < result.interval[1]
    assert (true < out["high"])[size[~known] > 60].all()
    nodes = pd.DataFrame({"id": range(1000), "size": size, "y": truth.where(known)})
    assert np.isnan(library.impute(nodes, edges).attrs["errors"]["y"]["error"])


def test_the_interval_is_wider_for_few_unlabelled_nodes():
    held = HeldOut(np.arange(300), np.eye(2)[np.arange(300) % 2])
    labels = (np.arange(300) % 2) ^ (np.arange(300) < 60)

    def width(asked):
        y = np.append(labels, [-1] * asked)
        return np.ptp(Score(METRICS["accuracy"], held, y, Shift.none(y >= 0)).interval)

    assert width(100) == pytest.approx(2 * width(10**5), rel=0.05)


def test_intervals_widen_where_no_label_is_alike():
    random, (_, edges) = np.random.default_rng(0), guilds([1000], agree=0)
    x, size = random.normal(size=1000), random.random(1000)
    truth = pd.Series(x + random.normal(0, np.where(size > 0.7, 0.1, 0.7)))
    columns = {"x": x, "size": size}
    result, out, truth = predicted(truth, edges, size > 0.7, columns, numeric_label=True)
    assert truth.between(out["low"], out["high"]).mean() > 0.9
    assert result.interval[0] < 0.7 < result.interval[1]
    assert "with a lower 'size'" in str(result)


def test_weighted_ends_are_those_of_repeated_errors():
    random = np.random.default_rng(0)
    errors, counts, zeros = random.normal(size=140), random.integers(1, 4, 140), np.zeros(140)
    counts[errors > 0] *= 8
    plain = conformal(zeros[:1], zeros, errors, zeros + 1)[:, 0]
    assert plain * [-1, 1] == pytest.approx(np.quantile(errors, [0.05, 0.95], method="weibull"))
    weighted = conformal(zeros[:1], zeros, errors, counts)[:, 0]
    assert weighted * [-1, 1] == pytest.approx(
        np.quantile(errors.repeat(counts), [0.05, 0.95]), 0.15
    )
    assert weighted[0] < 0.8 * plain[0]


def test_the_evidence_is_scipys():
    expected = chi2_contingency([[7, 13], [40, 10]], False, "log-likelihood").statistic
    assert g_statistic(np.array(7), 20, np.array(40), 50) == pytest.approx(expected)


def test_known_rows_get_as_many_gaps_and_no_more():
    known = np.arange(4000) < 2000
    rates = np.where(known[:, None], [0.3, 0.2, 0.5, 0.5], [0.3, 0.7, 0.1, 1])
    gaps = np.random.default_rng(1).random((4000, 4)) < rates
    x = torch.ones(4000, 4).masked_fill(torch.as_tensor(gaps), torch.nan)
    features, _ = levelled(Features.from_gaps(x, x.device), known, 0)
    after = ~features.mask.numpy()
    assert after[known, 1].mean() == pytest.approx(0.7, abs=0.03)
    np.testing.assert_array_equal(after[:, [0, 2]], gaps[:, [0, 2]])
    np.testing.assert_array_equal(after[~known], gaps[~known])
    assert after[:, 3].all()
    np.testing.assert_array_equal(features.values.toarray(), ~after)


def test_columns_that_share_their_gaps_are_grouped():
    gaps = np.random.default_rng(0).random((1000, 40)) < 0.2
    gaps[:700, 7] = gaps[:700, 3]
    groups = missing_together(gaps)
    assert (groups[3], len(set(groups))) == (groups[7], 39)


EITHER_MODEL = pytest.mark.parametrize("most", [30, 1], ids=["a model each", "one for all"])


def true_error(filled, truth, name, rows):
    return metrics.root_mean_squared_error(truth[name][rows], filled[name][rows])


@EITHER_MODEL
@pytest.mark.parametrize("together", [1, 0.6])
def test_a_held_out_cell_loses_its_partner_as_a_gap_does(together, most, monkeypatch):
    monkeypatch.setattr(imputing, "MOST_MODELS", most)
    random, (_, edges) = np.random.default_rng(0), guilds([2000])
    truth = pd.DataFrame(random.normal(170, 10, (2000, 1)) + random.normal(size=(2000, 2)))
    truth.columns = ["height", "span"]
    gaps = random.random((2000, 2)) < 0.2
    shared = random.random(2000) < together
    gaps[shared, 1] = gaps[shared, 0]
    filled = library.impute(truth.mask(gaps).reset_index(names="id"), edges)
    for name, rows in zip(truth, gaps.T, strict=True):
        printed = filled.attrs["errors"][name]["error"]
        assert printed == pytest.approx(true_error(filled, truth, name, rows), rel=0.25)


@EITHER_MODEL
def test_gaps_in_small_rows_are_scored_on_small_rows_or_not_at_all(most, monkeypatch):
    monkeypatch.setattr(imputing, "MOST_MODELS", most)
    random, (_, edges) = np.random.default_rng(0), guilds([12000 if most == 1 else 3000])
    size = random.random(edges["source"].max() + 1)
    noise = random.normal(0, np.where(size < 0.2, 5, 1)[:, None], (len(size), 2))
    truth = pd.DataFrame(noise, columns=["mostly", "only"]).assign(size=size).round(3)
    mostly = random.random(len(size)) < np.where(size < 0.2, 0.5, 0.02)
    nodes = truth.assign(mostly=truth["mostly"].mask(mostly), only=truth["only"].mask(size > 0.8))
    filled = library.impute(nodes.reset_index(names="id"), edges)
    errors = filled.attrs["errors"]
    assert errors["mostly"]["error"] == pytest.approx(
        true_error(filled, truth, "mostly", mostly), 0.25
    )
    assert np.isnan(errors["only"]["error"])


def test_the_command_says_that_it_cannot_tell(tmp_path):
    _, edges, truth = club()
    nodes = truth.assign(income=(1e9 * truth["income"]).mask(truth["height"] < 1.65))
    nodes.assign(town=nodes["town"][5:]).to_csv(tmp_path / "n.csv", index=False)
    edges.to_csv(tmp_path / "e.csv", index=False)
    files = ["--nodes", tmp_path / "n.csv", "--edges", tmp_path / "e.csv"]
    printed = goodie("impute", *files, "--out", tmp_path / "o.csv").output
    assert "can't tell   " in printed
    assert "which have a lower 'height'" in printed


@EITHER_MODEL
@pytest.mark.parametrize("whole", [True, False], ids=["whole sets", "single cells"])
def test_dummies_get_a_single_one(whole, most, monkeypatch):
    monkeypatch.setattr(imputing, "MOST_MODELS", most)
    random, (truth, edges) = (
        np.random.default_rng(0),
        guilds([3000 if most == 1 else 700] * 3, agree=0.3),
    )
    truth = pd.get_dummies(truth, prefix="by", dtype=int)
    gaps = np.broadcast_to(random.random((len(truth), 1 if whole else 3)) < 0.3, truth.shape)
    filled = library.impute(truth.mask(gaps).reset_index(names="id"), edges)
    assert (filled[truth.columns].sum(axis=1) == 1).all()
    assert filled[truth.columns].mask(gaps).equals(truth.mask(gaps))
    for name, rows in zip(truth, gaps.T, strict=True):
        wrong = (filled[name] != truth[name])[rows].mean()
        assert filled.attrs["errors"][name]["error"] == pytest.approx(wrong, abs=0.08)


@EITHER_MODEL
@pytest.mark.parametrize("words", [(False, True), ("No", "Yes")])
def test_dummies_in_words_and_with_a_row_of_noes(words, most, monkeypatch):
    monkeypatch.setattr(imputing, "MOST_MODELS", most)
    truth, edges = guilds([100] * 3, agree=0.2)
    flags = pd.get_dummies(truth, prefix="by").mul(truth.index > 0, axis=0)
    nodes = flags.map(lambda one: words[one]).astype(object)
    nodes[1::3] = None
    filled = library.impute(nodes.reset_index(names="id"), edges)
    assert (filled[flags.columns] == words[1]).sum(axis=1).tolist() == [0] + [1] * 299


def test_a_long_tail_leaves_the_error_untold():
    random, (_, edges) = np.random.default_rng(0), guilds([1000])
    nodes = pd.DataFrame({"id": range(1000), "views": random.lognormal(0, 2.5, 1000)})
    nodes["age"] = random.normal(40, 10, 1000)
    nodes.loc[::5, ["views", "age"]] = np.nan
    errors = library.impute(nodes, edges).attrs["errors"]
    assert np.isnan(errors["views"]["error"])
    assert errors["age"]["error"] == pytest.approx(10, rel=0.1)
