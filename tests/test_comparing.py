"""An own study's outputs: its names and measure, ranks across datasets, and their tests."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from goodie.analysis import across, budgets, curves, masks, ranking, scores
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import holm, paired
from goodie.paper import tables
from goodie.records.about import About
from goodie.workflow.drawing import outputs
from tests.helpers import plan
from tests.made_up import HAIR, cell, own

GRAPHS = ["cora", "citeseer", "actor", "air", "electric", "chameleon", "pubmed"]


def three(**about):
    """FISF beats FP by 2 on all but one graph, and mine is last."""
    records = []
    for number, graph in enumerate(GRAPHS):
        means = {"fisf": 72 + number / 10 if number else 69, "fp": 70, "mine": 60 - number}
        for spread, (method, mean) in enumerate(means.items()):
            records += cell(method, mean, graph, 0.5, 4, spread / 10, mask="by-class")
    return own(records, **about)


def test_holm_and_the_paired_test_are_the_textbooks():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    first, second = (pd.Series(row) for row in np.random.default_rng(0).normal(size=(2, 6)))
    assert paired(first, second).p == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert (paired(first, first).p, paired(first + 1, first).p) == (1, pytest.approx(0))


def test_the_critical_difference_is_demsars():
    assert across.critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)  # his section 3.2.2
    assert across.cliques([1, 1.5, 2.2, 2.4, 5], 1) == [(1, 1.5), (1.5, 2.4)]


@pytest.mark.parametrize(("margin", "outcome"), [(None, "tie"), (0.1, "inconclusive")])
def test_the_margin_also_holds_on_the_papers_grid(margin, outcome):
    records = cell("goodie", 70) + cell("mine", 70.1, spread=0.5)
    runs = own(records, paper=True, tie_within=margin)
    compared = tables.node_classification(runs, ["goodie", "mine"]).parts["Your methods"]
    assert compared["Outcome"].tolist() == [outcome]


def test_ranks_across_datasets_against_any_reference():
    runs = three(reference="fp")
    table = across.table(runs, runs.ranked)
    data = table.data.set_index("method")
    assert data["mean_rank"].to_dict() == pytest.approx({"fisf": 8 / 7, "fp": 13 / 7, "mine": 3})
    assert data.loc["mine", ["p", "holm_p"]].tolist() == [2 / 128, 4 / 128]
    assert data.loc["fisf", ["wins", "holm_p"]].tolist() == [6, 4 / 128]
    assert "Minus FP" in table.markdown()
    names = [text.get_text().strip() for text in across.diagram(runs, runs.ranked).axes[0].texts]
    assert names == ["FISF (1.14)", "FP (1.86)", "mine (3.00)"]
    (winners, *_) = masks.table(runs, runs.ranked).parts.values()
    assert winners[["Cora", "CiteSeer"]].iloc[0].tolist() == ["FP +1.0*", "FISF +2.1*"]


def test_an_own_study_shows_its_own_and_nothing_else():
    records = [r for m in ("fisf", "quilt", "lp") for r in cell(m, len(m), rate=0.3, seeds=2)]
    runs = own(records + [r for m in ("fisf", "quilt") for r in cell(m, 9, rate=0.5, seeds=2)])
    figure = curves.by_rate(runs, runs.methods, runs.datasets, "uniform")
    assert [ax.get_title("left") for ax in figure.axes] == ["Cora"]
    assert [text.get_text() for text in figure.legends[0].texts] == ["FISF", "Quilt", "LP"]
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["50", "70"]
    found = [scores.table(runs, "node"), scores.by_rate(runs, runs.methods)]
    for text in (table.markdown() for table in (*found, ranking.leaderboard(runs))):
        assert all(name in text for name in ("FISF", "Quilt", "LP"))
        assert not any(word in text for word in ("not measured", "paper", "GOODIE", "ours"))


def test_a_method_that_failed_is_missed_and_empties_nothing():
    runs = three(methods=["broken", "fisf", "fp", "mine"], reference="fp")
    assert list(ranking.standings(runs)["method"]) == ["fisf", "fp", "mine"]
    found = [
        scores.table(runs, "node"),
        ranking.leaderboard(runs),
        across.table(runs, runs.ranked),
    ]
    for table in found:
        assert any(
            "broken" in line and "ot measured" in line for line in table.markdown().splitlines()
        )


def test_what_one_method_lacks_is_named():
    places = [("fp", "cora", "uniform"), ("fp", "air", "uniform"), ("gcn", "air", "uniform")]
    places.append(("fp", "air", "shifted"))
    runs = own([r for m, graph, mask in places for r in cell(m, 70, graph, mask=mask)])
    note = "Not measured: GCN, in some or all trials on Cora, Air (shifted)."
    assert note in across.table(runs, runs.ranked).notes
    assert "some method on Cora not measured" in ranking.leaderboard(runs).markdown()
    assert own(cell("fp", 70), methods=["broken", "fp"]).reference == "fp"


def test_a_measure_that_a_task_or_graph_lacks_gives_way():
    aucs = {"fp": 0.8, "gcn": 0.7}
    links = [r for m, auc in aucs.items() for r in cell(m, 0, task="link", test_auc=auc)]
    runs = own(links + cell("fp", 70, test_log_loss=1.0), measure="log_loss")
    assert "**80.00 ± 0.00**" in scores.table(runs, "link").markdown()
    assert own(cell("fp", 70, classes=7), measure="auc").scores("cora", "fp").mean() == 70


def test_a_loss_is_best_when_lowest_and_is_bold_in_latex():
    losses = {"fp": 0.5, "a_b": 0.25}
    records = [
        r
        for m, loss in losses.items()
        for r in cell(m, 100 * loss, spread=HAIR, test_log_loss=loss)
    ]
    runs = own(records, measure="log_loss")
    first = ranking.standings(runs).iloc[0]
    assert (first["method"], first["difference"], first["outcome"]) == ("a_b", -0.25, "better")
    latex = scores.table(runs, "node").latex()
    assert r"a\_b & \textbf{0.250 $\pm$ 0.000}" in latex
    assert latex.count("textbf") == 1
    assert r"\caption{Test log loss, uniform mask" in latex
    assert latex.count(r"\label{tab:results}") == latex.count(r"\label{tab:results-2}") == 1


def test_each_dataset_is_scored_by_its_own_metric():
    runs = own(cell("fp", 80, "cora") + cell("fp", 80, "minesweeper", metric="auc", test_auc=0.6))
    (grid,) = scores.table(runs, "node").parts.values()
    assert grid.iloc[0].to_dict() == {
        "Method": "FP",
        "Cora": "80.00 ± 0.00",
        "Minesweeper (AUC)": "60.00 ± 0.00",
    }


def test_budgets_enter_no_verdict_and_have_their_figure():
    split = "development=1500,per_class={},validation=train"
    sizes = {"train_size": 7, "classes": 7}
    records = [
        r for n in (20, 1, 5) for r in cell("goodie", 50 + n, split=split.format(n), **sizes)
    ]
    assert Runs.of(records).rows("cora", "goodie").empty
    (ax,) = budgets.curves(own(records), ["goodie"]).axes
    assert ax.lines[0].get_xydata().tolist() == [[1, 51], [5, 55], [20, 70]]


def test_a_link_studys_budgets_are_not_read_from_its_edges():
    link = {"task": "link", "metric": "auc", "test_auc": 0.8, "train_size": 9000, "classes": 2}
    records = [r for s in ("given", "given,per_class=5") for r in cell("fp", 0, split=s, **link)]
    (ax,) = budgets.curves(own(records), ["fp"]).axes
    assert [label.get_text() for label in ax.get_xticklabels()] == ["5", "all"]
    assert budgets.table(own(records), ["fp"]).data["labels"].tolist() == [5, "all"]


def test_an_appendix_stays_out_of_the_papers_grid():
    apart = cell("goodie", 10, variant="hidden=8", listed_as="robustness/goodie")
    both = cell("fp", 70, listed_as="fp; robustness/fp")
    runs = Runs.of(cell("goodie", 80) + apart + both, about=About(paper=True))
    part = runs.part("robustness")
    assert [one.accuracy("cora", m).mean() for one in (runs, part) for m in ("goodie", "fp")] == [
        80,
        70,
        10,
        70,
    ]
    assert len(runs.frame) == 20


@pytest.mark.parametrize(
    ("lines", "more"),
    [
        ("methods: fp", ""),
        ("methods: fp\nmissing_rates: 0.5, 0.9", "accuracy_by_rate_uniform"),
        ("methods: fp, lp\nsearch: {}", "leaderboard accuracy_by_time searches"),
        ("methods: goodie\nvary: {fusion: [attention, sum]}", "fusion attention hyperparameters"),
        ("methods: fp\nlabels_per_class: 1, 5", "label_budget"),
    ],
)
def test_all_means_what_the_study_has_to_show(lines, more, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"datasets: cora\n{lines}")
    drawn = outputs(plan(tmp_path / "mine.yaml", tmp_path).study)
    names = {one.name for one in drawn}
    words = re.compile(r"paper|published|claim|Experiment \d|Figure \d|Table \d", re.IGNORECASE)
    assert not [one for one in drawn if words.search(one.title + one.caption)]
    usual = "main node_classification accuracy_by_rate datasets"
    assert names == {*usual.split(), *more.split()}
