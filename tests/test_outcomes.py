"""Every word, marker and star for an outcome follows the corrected test."""

import pandas as pd
import pytest
from scipy import stats

from goodie.analysis import across, leaderboard, masks, ranking, scores
from goodie.analysis.paired import Pair, compare
from goodie.paper import tables
from tests.made_up import HAIR, cell, own

GRAPHS = ["cora", "citeseer", "actor", "air", "electric", "chameleon", "pubmed"]
NOISE = pd.Series([1.0, -1] * 5)  # its standard error is 1/3


def rivals(**about):
    """Against GOODIE, FISF's lead and FP's loss have p = 0.04 alone. The others are clear."""
    leads = {"fisf": 0.8, "fp": -0.8, "mine": 5, "lp": -5}
    records = [r for m, lead in leads.items() for r in cell(m, 70 + lead, spread=1)]
    return own(cell("goodie", 70) + records, **about)


def outcomes(runs, *gaps):
    pairs = {n: Pair(gap, 0 * gap, ("a", "b")) for n, gap in enumerate(gaps)}
    return [one.outcome for one in compare(runs, pairs).values()]


def test_a_lead_that_passes_alone_fails_in_a_family_and_so_does_a_loss():
    assert stats.ttest_1samp(NOISE + 0.8, 0).pvalue == pytest.approx(0.04, abs=0.001)
    assert outcomes(own([]), NOISE + 0.8) == ["better"]
    assert outcomes(own([]), NOISE - 0.8) == ["worse"]
    assert outcomes(own([], measure="log_loss"), NOISE - 0.8) == ["better"]
    assert outcomes(own([]), NOISE + 0.8, NOISE - 0.8) == ["inconclusive"] * 2


def test_a_tie_needs_the_margin_for_the_whole_family():
    """The interval is ±0.75 alone, and ±1.08 for one of five."""
    assert outcomes(own([]), NOISE) == ["tie"]
    assert outcomes(own([], tie_within=0.7), NOISE) == ["inconclusive"]
    assert outcomes(own([]), *[NOISE] * 5) == ["inconclusive"] * 5


def test_one_seed_is_no_test_and_costs_the_others_nothing():
    assert outcomes(own([]), NOISE + 0.8, NOISE[:1]) == ["better", "undecided"]


def test_tables_name_the_winner():
    expected = {"FISF": "inconclusive", "FP": "inconclusive"}
    expected |= {"mine": "mine better", "LP": "GOODIE better"}
    runs = rivals()
    (board,) = ranking.leaderboard(runs).parts.values()
    on_paper = tables.node_classification(runs, runs.methods).parts
    for part in (
        board[board["Outcome"] != ""],
        scores.differences(runs, "node", runs.methods, "goodie"),
        across.table(runs, runs.ranked).parts["On each dataset"],
        on_paper["GOODIE's lead over each method"],
    ):
        assert part.set_index("Method")["Outcome"].to_dict() == expected


def test_only_corrected_differences_fill_a_marker():
    (ax,) = leaderboard.leaderboard(rivals()).axes
    points = [container[0] for container in ax.containers]
    filled = [point.get_xdata()[0] for point in points if point.get_mfc() != "white"]
    assert (len(points), filled) == (4, [5, -5])


def test_stars_are_corrected_and_go_to_the_reference_too():
    leads = {"uniform": 0.8, "structural": -0.8, "regional": 5, "shifted": -5}
    records = [r for k, lead in leads.items() for r in cell("fp", 70 + lead, spread=1, mask=k)]
    runs = own(records + [r for mask in leads for r in cell("goodie", 70, mask=mask)])
    table = masks.table(runs, runs.ranked)
    best = table.parts["The best method"]["Cora"].tolist()
    assert best == ["FP +0.8", "GOODIE +0.8", "FP +5.0*", "GOODIE +5.0*"]
    assert "(4 in all)" in table.notes[0]


def test_the_side_across_datasets_is_that_of_the_ranks():
    """One rout turns the mean, and not the test."""
    leads = [-69, *range(1, 12)]
    records = [r for n, lead in enumerate(leads) for r in cell("fp", 70 + lead, f"g{n}", seeds=2)]
    runs = own(records + [r for n in range(12) for r in cell("goodie", 70, f"g{n}", seeds=2)])
    row = across.table(runs, runs.ranked).data.set_index("method").loc["fp"]
    assert (row["difference"] < 0, row["outcome"]) == (True, "better")


def test_ranks_are_also_given_without_a_mask_that_reveals_the_class():
    means = {("fp", "uniform"): 72, ("goodie", "uniform"): 70}
    means |= {("fp", "by-class"): 72, ("goodie", "by-class"): 90}
    records = [
        record
        for graph in GRAPHS
        for (method, mask), mean in means.items()
        for record in cell(method, mean, graph, seeds=4, spread=HAIR, mask=mask)
    ]
    table = across.table(own(records), ["fp", "goodie"])
    fp = table.data.set_index("method").loc["fp"]
    assert fp[["mean_rank", "difference", "outcome"]].tolist() == [2, -8, "worse"]
    assert fp.filter(like="_unrevealed").tolist() == [1, 72, 2, 7, 2 / 128, 2 / 128, "better"]
    assert table.parts["Across 7 datasets, without by-class"]["Outcome"][0] == "FP better"
    assert set(table.parts["On each dataset, without by-class"]["Outcome"]) == {"FP better"}
    for mask in ("uniform", "by-class"):
        alone = own([record for record in records if record["mask"] == mask])
        assert "without" not in across.table(alone, ["fp", "goodie"]).markdown()
