"""Verdicts, claims and the leaderboard on made-up records."""

import math

import pandas as pd
import pytest
from scipy.stats import ttest_rel

from goodie.analysis import ablations, claims, ranking, tables, verdicts
from goodie.analysis.paper import FUSIONS
from goodie.analysis.publish import Publisher
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import paired
from goodie.analysis.table import Table
from goodie.errors import UserError
from goodie.files import digest
from goodie.methods import METHODS
from goodie.records.schema import complete


def cell(method, accuracy, dataset="cora", rate=0.9999, seeds=10, spread=0.0, **more):
    blind = method in METHODS and not METHODS[method].sees_features
    fields = {"task": "node", "dataset": dataset, "method": method, "device": "cpu", "epochs": 10}
    fields |= {"mask": "" if blind else "uniform", "missing_rate": None if blind else rate}
    fields |= {"settings": {"lambda": 1.0, "contrast": "exact", "fusion": "attention"}} | more
    return [
        complete(
            fields
            | {
                "seed": seed,
                "test_accuracy": accuracy + spread * (-1) ** seed,
                "key": digest(fields, seed),
            }
        )
        for seed in range(seeds)
    ]


@pytest.mark.parametrize(
    ("ours", "std", "verdict"),
    [
        ([71] * 10, 0, "reproduced"),
        ([71.01] * 10, 0, "not reproduced"),
        ([70.1, 76.1] * 5, 4, "reproduced"),  # two standard errors are 2 √(0.9 + 1.6) = 3.16
        ([70.2, 76.2] * 5, 4, "not reproduced"),
        ([60, 83] * 5, math.nan, "not reproduced"),  # no published deviation: 1 point alone
        ([70] * 9, 0, "reproduced (provisional)"),
        ([50] * 3, 0, "not reproduced (provisional)"),
        ([], 0, "not measured"),
    ],
)
def test_each_verdict(ours, std, verdict):
    assert verdicts.judge(pd.Series(ours, dtype=float), 70, std, 1)["verdict"] == verdict


def test_the_count_leaves_out_provisional_cells():
    runs = Runs.of(cell("goodie", 79) + cell("fp", 20) + cell("lp", 74.77, seeds=9))
    counts = verdicts.table(runs).parts["Counts"]
    assert counts.iloc[0].tolist() == ["Node classification", 1, 1, 1, 39]


def test_links_are_judged_within_two_hundredths():
    for auc, verdict in ((0.821, "reproduced"), (0.81, "not reproduced")):
        judged = verdicts.table(
            Runs.of(cell("goodie", 0, task="link", test_auc=auc, test_ap=0.85))
        ).data
        assert judged.query("metric == 'auc' and seeds > 0")["verdict"].tolist() == [verdict]


def test_nothing_but_the_default_enters_a_headline():
    others = cell("goodie", 10, variant="contrast=none") + cell("goodie", 20, rate=0.5)
    others += cell("goodie", 30, mask="structural") + cell("goodie", 40, task="link")
    others += cell("goodie-as-described", 50)
    rows = tables.node_classification(Runs.of(cell("goodie", 79) + others)).data.query("seeds > 0")
    assert rows[["method", "mean", "seeds", "paper_mean"]].to_numpy().tolist() == [
        ["goodie", 79, 10, 79.58]
    ]


def test_two_records_of_one_trial_are_never_averaged():
    with pytest.raises(UserError, match="Two different records"):
        Runs.of(cell("goodie", 79) + cell("goodie", 70, revision="2"))


def test_the_interval_is_students():
    first, second = pd.Series([3.0, 5, 4, 9]), pd.Series([1.0, 4, 4])
    gap, (low, high) = paired(first, second), ttest_rel(first[:3], second).confidence_interval()
    assert (gap.mean - gap.margin, gap.mean + gap.margin, gap.seeds) == pytest.approx(
        (low, high, 3)
    )


def variants(key, values, accuracy, **more):
    return [
        r for value in values for r in cell("goodie", accuracy, variant=f"{key}={value}", **more)
    ]


def scene(claim, holds):
    """Records of one case that meets the claim's rule, or just misses it."""
    lead = 0.1 if holds else -0.1
    match claim:
        case 1:
            levels = {"deepwalk": 70, "node2vec": 50 + lead, "gcnmf": 50, "pagnn": 20}
            return [r for method, value in levels.items() for r in cell(method, value, "citeseer")]
        case 2:
            return cell("goodie", 69 + lead) + cell("lp", 70) + cell("fp", 30) + cell("fisf", 99)
        case 3:
            return cell("goodie", 70 + lead) + variants(
                "fusion", ["sum", "mean", "concat", "random"], 70
            )
        case 4:
            weights = [0.1, 0.3, 0.2, 0.4] if holds else [0.2, 0.3, 0.1, 0.4]  # ρ = 0.8 or 0.4
            pairs = zip((1, 0.9, 0.5, 0), weights, strict=True)
            return [
                r for rate, w in pairs for r in cell("goodie", 70, rate=rate, attention_features=w)
            ]
        case 5:
            return cell("goodie", 70 + lead) + variants(
                "contrast", ["none", "supcon", "weak", "strong"], 70
            )
        case 6:
            return cell("goodie", 70, train_cpu_seconds=2) + variants(
                "contrast", ["scaled"], 69.5, train_cpu_seconds=1 - lead
            )
        case 7:
            return cell("goodie", 67 + lead) + variants(
                "lambda", ["1e-05", 0.0001, 0.001, 0.01, 0.1, 10], 70
            )
    levels = {"goodie": 0.8 + lead / 10, "fp": 0.8, "gcn": 0.5, "gcn-nm": 0.5, "lp": 0.99}
    return [r for method, auc in levels.items() for r in cell(method, 0, task="link", test_auc=auc)]


@pytest.mark.parametrize("claim", range(1, 9))
def test_each_claims_rule(claim):
    rule = claims.CLAIMS[claim - 1][2]
    for holds, verdict in ((True, "supported"), (False, "contradicted")):
        assert claims.outcome(list(rule(Runs.of(scene(claim, holds))))) == verdict
    assert claims.outcome(list(rule(Runs.of(cell("mlp", 30))))) == "not measured"


@pytest.mark.parametrize(
    ("held", "seeds", "verdict"),
    [
        ([1, 0], 10, "mixed"),
        ([1, 0, 0], 10, "contradicted"),
        ([1, 1], 3, "supported (provisional)"),
    ],
)
def test_outcomes(held, seeds, verdict):
    assert claims.outcome([claims.Case("", holds, "", seeds) for holds in held]) == verdict


def test_the_leaderboard_ranks_on_common_cells_and_shows_ties():
    records = cell("goodie", 70) + cell("goodie", 99, "pubmed") + cell("goodie", 1, rate=0.5)
    records += cell("fisf", 71, seeds=4, spread=5) + cell("mine", 72) + cell("lp-all-labels", 90)
    rows = ranking.standings(Runs.of(records)).fillna({"rank": 0})
    assert rows[["method", "rank", "accuracy", "outcome", "seeds"]].to_numpy().tolist() == [
        ["mine", 1, 72, "better", 4],
        ["fisf", 2, 71, "tie", 4],
        ["goodie", 3, 70, "", 4],
        ["lp-all-labels", 0, 90, "more labels", 4],
    ]


def test_every_result_is_in_some_table():
    records = cell("pcfi", 61, "amazon-photo", variant="decay=0.5") + cell(
        "lp-tuned", 62, "amazon-photo"
    )
    runs = Runs.of(records + cell("goodie", 63, "amazon-photo", seeds=1))
    board = ranking.leaderboard(runs).markdown()
    assert all(words in board for words in ("61.0 ±", "62.0 ±", "undecided"))
    assert "63.00 ±" in tables.node_classification(runs).markdown()


def test_synthetic_results_say_so_in_every_form(tmp_path):
    runs = Runs.of(cell("goodie", 70, "synthetic"))
    publish, figure = (
        Publisher(runs, tmp_path),
        ablations.variants(runs, "fusion", FUSIONS, ["synthetic"]),
    )
    publish.table("verdicts", verdicts.table(runs))
    publish.figure("fusion", figure)
    assert "Synthetic data" in figure.get_suptitle()
    assert ["synthetic" in file.read_text().lower() for file in tmp_path.glob("tables/*")] == [
        True
    ] * 3


def test_text_stays_text(tmp_path):
    frame = pd.DataFrame({"name": [r"=a|<b>\input{x}$_"], "value": [-1.5]})
    Table(frame, {"": frame}).save(tmp_path / "table")
    assert (tmp_path / "table.csv").read_text().endswith("'=a|<b>\\input{x}$_,-1.5\n")
    assert r"=a\|\<b\>\\input" in (tmp_path / "table.md").read_text()
    assert r"\textbackslash{}input\{x\}\$\_" in (tmp_path / "table.tex").read_text()


def test_another_mask_or_method_changes_no_verdict():
    records = [record for claim in (2, 4) for record in scene(claim, True) if record["seed"] < 3]
    records = list({record["key"]: record for record in records}.values())
    others = cell("newcomer", 99) + cell("goodie", 1, mask="other") + cell("fp", 99, mask="other")
    for table in (claims.table, verdicts.table):
        assert table(Runs.of(records + others)).markdown() == table(Runs.of(records)).markdown()
