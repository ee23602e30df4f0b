"""`goodie predict` and `goodie.predict`: the answers, the score, and the report."""

import re
from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.stats import binomtest, norm
from sklearn import metrics

import goodie as library
from goodie.api.frames import inputs_of
from goodie.errors import UserError
from goodie.fitting import classes as learner
from goodie.fitting.folds import HeldOut
from goodie.fitting.scores import Score, Z
from goodie.fitting.shift import Shift
from goodie.spec import pooled
from goodie.spec.metrics import METRICS
from goodie.tables.graph import Tables, read_graph
from goodie.tasks.metrics import evaluate
from tests.helpers import club, goodie, refused

pytestmark = pytest.mark.usefixtures("few_trees")
METHODS = ["quilt", "goodie", "lp", "fp"]
PLAIN = Shift.none(np.ones(300, bool))


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr("goodie.fitting.stacks.NESTED_LABELS", 0)
    monkeypatch.setitem(pooled.DEFAULTS, "max_epochs", 25)


def command(folder, nodes, edges, *more, out="out.csv"):
    nodes.to_csv(folder / "nodes.csv", index=False)
    edges.to_csv(folder / "edges.csv", index=False)
    files = ["--nodes", folder / "nodes.csv", "--edges", folder / "edges.csv"]
    return goodie("predict", *files, "--label", "Team", "--out", folder / out, *more)


def pairs(*ends):
    return pd.DataFrame(ends, columns=["source", "target"])


def test_the_command_and_the_function_agree(tmp_path):
    nodes, edges, truth = club()
    printed = command(tmp_path, nodes, edges, "--probabilities", "--ignore", "town").output
    result = library.predict(nodes, edges, label="team", probabilities=True, ignore="town")
    out = pd.read_csv(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(out, result.table, check_dtype=False)
    assert list(out) == ["id", "prediction", "probability", "given", "p_ash", "p_oak"]
    assert str(result) in printed
    for words in ("quilt (used)", "95% interval", "as asked: town"):
        assert words in printed
    assert out["given"].equals(nodes["team"].notna())
    assert out["probability"].to_numpy() == pytest.approx(out[["p_ash", "p_oak"]].max(axis=1), 1e-3)
    assert result.interval[0] < (out["prediction"] == truth["team"])[~out["given"]].mean() > 0.85


def test_graphs_matrices_and_indexes_give_the_same():
    nodes, edges, _ = club()
    edges["weight"] = 1 + np.arange(len(edges)) % 3
    options = {"label": "team", "method": "lp", "weight": "weight"}
    nodes = nodes[["id", "team"]]
    expected = library.predict(nodes, edges, **options).table
    graph = nx.from_pandas_edgelist(edges, edge_attr="weight", create_using=nx.MultiDiGraph)
    matrix = sp.coo_array(
        (edges["weight"], edges[["source", "target"]].to_numpy().T - 100), (200, 200)
    )
    for given in (graph, matrix, sp.csr_matrix(matrix)):
        for table in (nodes, nodes.set_index("id"), nodes.set_index("id", drop=False)):
            found = library.predict(table, given, **options).table
            assert found.index.tolist() == table.index.tolist()
            pd.testing.assert_frame_equal(found.reset_index(drop=True), expected)
    for wrong, words in ((sp.eye_array(3), "200 nodes"), ([(1, 2)], "must be a frame")):
        with pytest.raises(UserError, match=words):
            library.predict(nodes, wrong, **options)


@pytest.mark.parametrize("method", METHODS)
def test_no_evidence_gives_the_shares_also_when_held_out(method):
    """Eight of the twenty labels are on lone nodes, where only the commonest class can be said."""
    nodes = pd.DataFrame({"id": range(40), "team": ["in", None] * 12 + ["out", None] * 8})
    nodes["size"] = np.where(nodes["id"] < 24, nodes["id"] % 5, np.nan)
    edges = pairs(*((n, n + 1) for n in range(23)), (25, 27))
    result = library.predict(nodes, edges, "team", method=method)
    lonely = result.table[25::2]
    assert set(zip(lonely["prediction"], lonely["probability"], strict=True)) == {("in", 0.6)}
    assert result.score == pytest.approx(0.6)
    assert "no evidence for 8 unlabelled nodes" in str(result)


def test_a_hub_gets_its_neighbours_shares():
    nodes = pd.DataFrame({"id": range(161), "team": [None] + ["ash"] * 40 + ["oak"] * 120})
    table = library.predict(
        nodes, pairs(*((0, n) for n in range(1, 161))), "team", method="lp"
    ).table
    assert table.loc[0, ["prediction", "probability"]].tolist() == ["oak", 0.75]


@pytest.mark.parametrize("method", ["lp", "goodie", "fp"])
def test_a_held_out_label_changes_nothing_of_its_own_answer(method):
    own = read_graph(Tables(*club()[:2], "team"))
    first = learner.Learner(*inputs_of(own, "cpu"), own.labels.values, 0)
    held = first.folds[0][1]
    second = replace(first, labels=first.labels.copy())
    second.labels[held] = 1 - second.labels[held]
    # Others train on that fold, so its labels are kept from them here: only a choice could leak.
    parts = [(np.setdiff1d(train, held), rows) for train, rows in first.folds]
    vars(first)["folds"] = vars(second)["folds"] = parts
    answers = [one.answer(method).held.at(held).answers for one in (first, second)]
    np.testing.assert_array_equal(*answers)


def test_with_few_labels_quilt_scores_a_fold_as_if_it_had_never_been_given(monkeypatch):
    own = read_graph(Tables(*club()[:2], "team"))
    first = learner.Learner(*inputs_of(own, "cpu"), own.labels.values, 0)
    monkeypatch.undo()
    held, second = first.folds[0][1], replace(first, labels=first.labels.copy())
    second.labels[held] = 1 - second.labels[held]
    vars(second)["folds"] = first.folds
    before, after = (one.answer("quilt").held for one in (first, second))
    is_same = (before.answers == after.answers).all(axis=1)
    assert before.rows[is_same].tolist() == held.tolist()


def test_three_lucky_labels_leave_a_wide_interval():
    truth = (np.arange(300) < 3).astype(int)
    held = HeldOut(np.arange(300), np.eye(2)[(np.arange(300) < 80).astype(int)])
    assert Score(METRICS["balanced_accuracy"], held, truth, PLAIN).interval[0] < 0.6


def test_a_label_that_is_a_sum_of_columns():
    nodes, edges, _ = club()
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    nodes = nodes.assign(x=x, team=(3 * x + 0.1 * noise).round(3))
    assert library.predict(nodes, edges, "team", numeric_label=True).score < 0.16


def test_auto_is_lp_past_quilts_limit(monkeypatch):
    nodes, edges, _ = club()
    monkeypatch.setattr(learner, "MOST_SCORES", 10)
    monkeypatch.setattr("goodie.fitting.assessment.SMALL", 10)
    assert library.predict(nodes, edges, "team").method == "lp"


@pytest.mark.parametrize(
    ("spoil", "words"),
    [("edges", "the graph adds nothing"), ("columns", "the columns add nothing"), ("", "")],
)
def test_it_says_what_adds_nothing(spoil, words):
    nodes, edges, _ = club(
        800, homophily=0.5 if spoil == "edges" else 0.7, signal=0 if spoil == "columns" else 1.5
    )
    notes = [
        n for n in library.predict(nodes, edges, "team", method="quilt").notes if "nothing" in n
    ]
    assert [words in note for note in notes] == [True] * bool(spoil)


@cache
def rare(metric):
    random = np.random.default_rng(0)
    truth = random.random(1500) < 0.12
    nodes = pd.DataFrame({"id": range(1500), "x": random.normal(truth).round(2)})
    nodes["team"] = pd.Series(np.where(truth, "rare", "usual")).where(nodes["id"] < 500)
    result = library.predict(nodes, pairs((0, 1)), "team", method="quilt", metric=metric)
    return result, truth[500:], (result.table["prediction"] == "rare")[500:]


@pytest.mark.parametrize(
    ("metric", "function"),
    [
        ("balanced-accuracy", metrics.balanced_accuracy_score),
        ("macro-f1", lambda *given: metrics.f1_score(*given, average="macro")),
    ],
)
def test_a_metric_is_aimed_for(metric, function):
    (plain, truth, few), (result, _, said) = rare("accuracy"), rare(metric)
    assert "--metric" in str(plain)
    assert function(truth, said) > function(truth, few) + 0.05
    assert result.interval[0] < function(truth, said) < result.interval[1]


def test_scores_and_intervals_equal_the_libraries():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=300)
    p = np.exp(random.normal(np.eye(3)[truth]))
    held = HeldOut(np.arange(300), p / p.sum(axis=1, keepdims=True))
    level = 2 * norm.cdf(Z) - 1
    exact = binomtest(int((p.argmax(axis=1) == truth).sum()), 300).proportion_ci(level, "wilson")
    assert Score(METRICS["accuracy"], held, truth, PLAIN).interval == pytest.approx(tuple(exact))
    auc = Score(METRICS["auc"], held, truth, PLAIN)
    assert auc.value == pytest.approx(metrics.roc_auc_score(truth, held.answers, multi_class="ovr"))
    draws = random.integers(300, size=(60, 300))
    spread = np.std([evaluate(METRICS["auc"], truth[rows], held.answers[rows]) for rows in draws])
    assert np.ptp(auc.interval) == pytest.approx(2 * Z * spread, rel=0.35)


def test_hundreds_of_categories_are_used_and_drown_no_number():
    random = np.random.default_rng(0)
    school, x = random.integers(150, size=1200), random.uniform(size=1200).round(3)
    truth = pd.Series(np.where(abs(x - 0.5) < 0.1, "c", np.where(school % 2, "a", "b")))
    nodes = pd.DataFrame(
        {"x": x, "school": [f"s{n}" for n in school], "team": truth[:900]}, range(1200)
    )
    table = library.predict(nodes, pairs((0, 1)), "team", method="quilt").table
    assert (table["prediction"] == truth)[900:].mean() > 0.95


@pytest.mark.parametrize("method", ["quilt", "lp"])
def test_weights_are_used(method):
    nodes, edges, truth = club(homophily=0.5)
    team = truth.set_index("id")["team"]
    edges["calls"] = np.where(team[edges["source"]].values == team[edges["target"]].values, 50, 1)
    plain, weighted = (
        library.predict(nodes[["id", "team"]], edges, "team", method=method, weight=weight)
        for weight in (None, "calls")
    )
    assert "--weight uses" in str(plain)
    assert plain.score < 0.7 < 0.9 < weighted.score


@pytest.mark.parametrize("method", ["auto", "lp"])
def test_a_number_with_its_interval(method, tmp_path):
    nodes, edges, truth = club(800, signal=3)
    nodes = nodes.assign(team=truth["income"].where(nodes["team"].notna())).drop(columns="income")
    nodes.loc[len(nodes), "id"] = 5
    assert "--numeric-label" in command(tmp_path, nodes, edges, "--method", "lp").output
    command(
        tmp_path,
        nodes,
        edges,
        "--numeric-label",
        "--method",
        method,
        "--report",
        tmp_path / "r.html",
    )
    out = pd.read_csv(tmp_path / "out.csv")
    assert list(out) == ["id", "prediction", "low", "high", "given"]
    assert out["prediction"][out["given"]].equals(nodes["team"].dropna())
    assert out["prediction"].iloc[-1] == pytest.approx(nodes["team"].mean(), abs=0.01)
    out, true = out[:-1][~out["given"][:-1]], truth["income"][~out["given"][:-1]]
    assert 0.85 < true.between(out["low"], out["high"]).mean() < 0.95
    assert metrics.r2_score(true, out["prediction"]) > 0.4
    assert "Root mean square error" in (tmp_path / "r.html").read_text()
    refused(command(tmp_path, nodes, edges, "--numeric-label", "--method", "fp"), "classes only")
    refused(command(tmp_path, nodes, edges, "--numeric-label", "--metric", "auc"), "for classes")


def test_the_report_stands_alone_and_finds_a_wrong_label(tmp_path):
    nodes, edges, _ = club(homophily=0.98, signal=4)
    nodes = nodes.rename(columns={"town": "<b>town"}).replace("ash", "<script>")
    row = nodes.index[nodes["team"] == "oak"][3]
    nodes.loc[row, "team"] = "<script>"
    command(tmp_path, nodes, edges, "--method", "quilt", "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert not re.search(r"<script|<b>|src=|href=|url\(", page)
    assert str(tmp_path) not in page
    assert f"<tr><td>{nodes['id'][row]}<td>&lt;script&gt;" in page.partition("to be wrong")[2][:400]
    matrix = re.findall(r'\)">(\d+)', page.partition("Confusion")[2].partition("</table>")[0])
    assert sum(map(int, matrix)) == nodes["team"].count()
    assert f'<td>Numbers<td class="number">{nodes["income"].isna().mean():.1%}' in page


def test_a_formula_stays_text(tmp_path):
    nodes, edges = (table.replace(106, "=1+1") for table in club()[:2])
    nodes = nodes[["id", "team"]]
    assert "apostrophe" in command(tmp_path, nodes, edges, "--method", "lp").output
    assert pd.read_csv(tmp_path / "out.csv")["id"][6] == "'=1+1"
    for name, read in (("out.parquet", pd.read_parquet), ("out.xlsx", pd.read_excel)):
        command(tmp_path, nodes, edges, "--method", "lp", out=name)
        assert read(tmp_path / name)["id"][6] == "=1+1"


def test_no_output_replaces_an_input(tmp_path):
    nodes, edges, _ = club()
    for name in ("out.csv", "report.html"):
        (tmp_path / name).symlink_to(tmp_path / "edges.csv")
    refused(command(tmp_path, nodes, edges), "one of the inputs")
    report = ("--report", tmp_path / "report.html")
    refused(command(tmp_path, nodes, edges, *report, out="new.csv"), "one of the inputs")
    assert pd.read_csv(tmp_path / "edges.csv").equals(edges)
