"""Verdicts on numbers, tables and the leaderboard on made-up records."""

import math

import pandas as pd
import pytest
from scipy.stats import ttest_rel

from goodie.analysis import ablations, ranking, scores, titles
from goodie.analysis.publish import Publisher
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import paired, seed_count
from goodie.analysis.table import Table
from goodie.errors import UserError
from goodie.paper import beyond, tables, verdicts
from goodie.paper.grid import HEADLINE_METHODS
from tests.made_up import HAIR, SETTINGS, cell


@pytest.mark.parametrize(
    ("ours", "std", "verdict"),
    [
        ([71] * 10, 0, "reproduced"),
        ([71.01] * 10, 0, "not reproduced"),
        ([69.6, 75.6] * 5, 3, "reproduced"),  # two standard errors are 2 √(0.9 + 0.9) = 2.68
        ([69.7, 75.7] * 5, 3, "not reproduced"),
        ([70.1, 76.1] * 5, 4, "too noisy to tell"),  # 2 √(0.9 + 1.6) = 3.16 is over 3 points
        ([70.2, 76.2] * 5, 4, "not reproduced"),
        ([60, 80] * 5, 9, "too noisy to tell"),
        ([60, 80] * 5, 10, "reproduced"),  # equal in every digit
        ([60, 83] * 5, math.nan, "not reproduced"),  # no published deviation: 1 point alone
        ([70] * 9, 0, "reproduced (provisional)"),
        ([50] * 3, 0, "not reproduced (provisional)"),
        ([], 0, "not measured"),
    ],
)
def test_each_verdict(ours, std, verdict):
    assert verdicts.judge(pd.Series(ours, dtype=float), 70, std, 1)["verdict"] == verdict


def test_noisy_and_provisional_cells_are_counted_apart():
    runs = Runs.of(
        cell("goodie", 79)
        + cell("fp", 20)
        + cell("lp", 74.77, seeds=9)
        + cell("correct-smooth", 69, spread=20)
    )
    assert "69.00 ± 20.00 ≈" in tables.node_classification(runs, HEADLINE_METHODS).markdown()
    counts = verdicts.table(runs).parts["Counts"]
    assert counts.iloc[0].tolist() == ["Node classification", 1, 1, 1, 1, 38]


def test_a_difference_that_rounds_to_zero_has_no_sign():
    text = verdicts.table(Runs.of(cell("lp", 74.769))).markdown()
    assert "| 74.77   | 74.77  | 0.00 " in text


def test_links_are_judged_within_two_hundredths():
    for auc, verdict in ((0.821, "reproduced"), (0.81, "not reproduced")):
        judged = verdicts.table(
            Runs.of(cell("goodie", 0, task="link", test_auc=auc, test_ap=0.85))
        ).data
        assert judged.query("metric == 'auc' and seeds > 0")["verdict"].tolist() == [verdict]


def test_nothing_but_the_default_enters_a_headline():
    others = cell("goodie", 10, variant="contrast=none") + cell("goodie", 20, rate=0.5)
    others += cell("goodie", 30, mask="structural") + cell("goodie", 40, task="link")
    runs = Runs.of(cell("goodie", 79) + others + cell("goodie-as-described", 50))
    rows = tables.node_classification(runs, HEADLINE_METHODS).data.query("seeds > 0")
    assert rows[["method", "mean", "seeds", "paper_mean"]].to_numpy().tolist() == [
        ["goodie", 79, 10, 79.58]
    ]


def test_two_records_of_one_trial_are_never_averaged():
    with pytest.raises(UserError, match="Two different records"):
        Runs.of(cell("goodie", 79) + cell("goodie", 70, revision="2"))


@pytest.mark.parametrize(
    ("method", "task", "old", "new", "variant"),
    [
        ("fp", "link", {"max_epochs": 1000}, {"max_epochs": 10_000}, "max_epochs=1000"),
        ("goodie-as-described", "node", {}, {"output_slope": 0.3}, "output_slope=0"),
    ],
)
def test_records_of_a_former_default_are_a_variant(method, task, old, new, variant):
    settings = SETTINGS | {"output_activation": True}
    records = cell(method, 40, task=task, settings=settings | old)
    runs = Runs.of(records + cell(method, 70, task=task, seeds=3, settings=settings | new))
    assert runs.rows("cora", method, task=task)["test_accuracy"].tolist() == [70] * 3
    assert (
        runs.rows("cora", method, task=task, variant=variant)["test_accuracy"].tolist() == [40] * 10
    )


def test_the_interval_is_students():
    first, second = pd.Series([3.0, 5, 4, 9]), pd.Series([1.0, 4, 4])
    gap, (low, high) = paired(first, second), ttest_rel(first[:3], second).confidence_interval()
    assert (gap.mean - gap.margin, gap.mean + gap.margin, gap.seeds) == pytest.approx(
        (low, high, 3)
    )


def test_the_leaderboard_ranks_on_common_cells_and_shows_ties():
    records = cell("goodie", 70) + cell("goodie", 99, "pubmed") + cell("goodie", 1, rate=0.5)
    records += cell("fisf", 71, seeds=4, spread=5) + cell("mine", 72, spread=HAIR)
    records += cell("lp-all-labels", 90)
    records += cell("pcfi", 70.1, spread=0.2)
    rows = ranking.standings(beyond.benchmark(Runs.of(records))).fillna({"rank": 0})
    assert rows[["method", "rank", "accuracy", "outcome", "seeds"]].to_numpy().tolist() == [
        ["mine", 1, 72, "better", 4],
        ["fisf", 2, 71, "inconclusive", 4],
        ["pcfi", 3, 70.1, "tie", 4],
        ["goodie", 4, 70, "", 4],
        ["lp-all-labels", 0, 90, "more labels", 4],
    ]


def test_seeds_that_repeat_one_measurement_show_no_lead():
    rows = ranking.standings(Runs.of(cell("goodie", 70) + cell("mine", 70.1)))
    assert list(rows["outcome"]) == ["undecided", ""]


def test_every_result_is_in_some_table():
    records = cell("pcfi", 61, "amazon-photo", variant="decay=0.5") + cell(
        "lp-tuned", 62, "amazon-photo"
    )
    runs = Runs.of(records + cell("goodie", 63, "amazon-photo", seeds=1))
    text = scores.by_rate(runs, runs.methods).markdown()
    assert all(words in text for words in ("61.0 ±", "62.0 ±", "63.0 (n=1)"))
    assert "undecided" in ranking.leaderboard(runs).markdown()


def test_synthetic_results_say_so_in_every_form(tmp_path):
    runs = Runs.of(cell("goodie", 70, "synthetic"))
    publish, figure = (
        Publisher(runs, tmp_path),
        ablations.bars(runs, "fusion", titles.FUSIONS, [("synthetic", "uniform")]),
    )
    publish.table("verdicts", verdicts.table(runs))
    publish.figure("fusion", figure)
    assert "Synthetic data" in figure.get_supxlabel()
    assert ["synthetic" in file.read_text().lower() for file in tmp_path.glob("tables/*")] == [
        True
    ] * 3


def test_text_stays_text(tmp_path):
    frame = pd.DataFrame({"name": [r"=a|<b>\input{x}$_"], "value": [-1.5]})
    Table(frame, {"": frame}).save(tmp_path / "table")
    assert (tmp_path / "table.csv").read_text().endswith("'=a|<b>\\input{x}$_,-1.5\n")
    assert r"=a\|\<b\>\\input" in (tmp_path / "table.md").read_text()
    assert r"\textbackslash{}input\{x\}\$\_" in (tmp_path / "table.tex").read_text()


def test_seeds_may_be_counted_in_numpys_integers():
    """As pandas 2 gives a group's key."""
    assert seed_count(pd.Series([3, 10]).to_numpy()) == "3–10 seeds"
