"""The claims' rules, on made-up records."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from goodie.analysis import sweeps
from goodie.analysis.runs import Runs
from goodie.analysis.statistics import Difference, paired
from goodie.paper import claims, verdicts
from goodie.paper.evidence import Case, Comparison, verdict
from goodie.paper.grid import CONTRASTS, FUSIONS, LAMBDAS, MASKS, METHODS
from tests.made_up import cell, scaled, variants

UNITS = {"test_accuracy": 1, "test_auc": 0.01, "attention_features": 0.01}


def scene(claim, lead):
    """Records of one case that meets the claim's rule by `lead`."""
    match claim:
        case 1:
            levels = {"deepwalk": 50 + lead, "node2vec": 50 + lead, "gcnmf": 50, "pagnn": 50}
            return [r for method, value in levels.items() for r in cell(method, value, "citeseer")]
        case 2:
            others = [method for method in METHODS if method != "goodie"]
            return cell("goodie", 69 + lead) + [r for method in others for r in cell(method, 70)]
        case 3:
            return cell("goodie", 70 + lead) + variants("fusion", FUSIONS[1:], 70)
        case 4:
            weights = {1: 0, 0.99: 0.5, 0.9: 0.5 + lead / 100, 0: 0.5 + lead / 100}
            return [
                r
                for m, w in weights.items()
                for r in cell("goodie", 70, rate=m, attention_features=w)
            ]
        case 5:
            return cell("goodie", 70 + lead) + variants("contrast", CONTRASTS[1:], 70)
        case 6:
            sweep = scaled(dict.fromkeys(LAMBDAS, (60, 69 + lead)), train_cpu_seconds=0.2)
            return cell("goodie", 70, train_cpu_seconds=2) + sweep
        case 7:
            others = [f"{value:g}" for value in LAMBDAS if value != 1]
            return cell("goodie", 67 + lead) + variants("lambda", others, 70)
        case 9:
            none = cell("goodie", 0.952 * 80 + lead, rate=1)
            return none + cell("goodie", 80, rate=0) + cell("lp", 60)
    levels = {"goodie": 0.8 + lead / 100, "fp": 0.8, "gcn": 0.8, "gcn-nm": 0.8, "lp": 0.99}
    return [r for method, auc in levels.items() for r in cell(method, 0, task="link", test_auc=auc)]


def noisy(runs, random):
    noise = {
        name: runs.frame[name] + random.normal(0, unit, len(runs.frame))
        for name, unit in UNITS.items()
    }
    return Runs(runs.frame.assign(**noise), runs.about)


def cases(claim, runs):
    return list(claims.CLAIMS[claim - 1].cases(runs))


@pytest.mark.parametrize("claim", range(1, 10))
def test_each_rule_reaches_each_outcome(claim):
    for lead, expected in ((0.1, "supported"), (-0.1, "contradicted")):
        assert verdict(cases(claim, runs := Runs.of(scene(claim, lead)))) == expected
    assert verdict(cases(claim, noisy(runs, np.random.default_rng(0)))) == "inconclusive"
    assert verdict(cases(claim, Runs.of(cell("mlp", 30)))) == "not measured"


def test_true_claims_on_three_noisy_seeds_are_rarely_contradicted():
    random, found, by_means = np.random.default_rng(0), [], []
    for claim in range(1, 10):
        truth = Runs.of([record for record in scene(claim, 0.01) if record["seed"] < 3])
        for _ in range(15):
            (case,) = cases(claim, noisy(truth, random))
            found.append(verdict([case]))
            by_means.append(min(one.lead for one in case.comparisons) < 0)
    assert found.count("contradicted (provisional)") <= 0.05 * len(found)
    assert np.mean(by_means) > 0.5  # so the noise is enough to mislead


@pytest.mark.parametrize(("count", "rivals"), [(1, 1), (1, 4), (1, 13), (2, 4), (3, 3)])
def test_nor_is_one_that_only_just_holds_in_every_comparison(count, rivals):
    scores = np.random.default_rng(0).normal(size=(2000, count, 1 + rivals, 3))
    gaps = scores[:, :, :1] - scores[:, :, 1:]
    low, high = ttest_1samp(gaps, 0, axis=-1).confidence_interval()
    draws = np.stack([(high + low) / 2, (high - low) / 2], axis=-1).tolist()
    found = [verdict([case_of(*case, seeds=3) for case in draw]) for draw in draws]
    assert found.count("contradicted (provisional)") <= 0.05 * len(found)


def case_of(*gaps, seeds=10):
    return Case("cora", "", [Comparison("", Difference(*gap, seeds)) for gap in gaps])


@pytest.mark.parametrize(
    ("means", "expected"),
    [
        ([2, 2, 0.5], "supported"),
        ([2, 2, -0.5], "inconclusive"),
        ([2, 0.5], "inconclusive"),
        ([-0.9, -0.9], "inconclusive"),
        ([2, -2], "mixed"),
        ([2, -2, -2], "contradicted"),
    ],
)
def test_from_cases_to_a_verdict(means, expected):
    assert verdict([case_of((mean, 1)) for mean in means]) == expected


def test_one_seed_decides_nothing():
    alone = case_of((9, np.inf), seeds=1)
    assert verdict([alone]) == "inconclusive (provisional)"
    assert verdict([alone, case_of((2, 1))]) == "supported (provisional)"


def test_failing_takes_the_widened_interval_and_shows_it():
    values = pd.Series([-3.0, -1, -2, -4, 0])
    gap, ends = paired(values, 0), ttest_1samp(values, 0).confidence_interval(1 - 0.05 / 4)
    case = case_of((gap.mean, gap.margin), *[(9, 1)] * 3, seeds=5)
    assert case.deciding.outcome() == "fails"
    assert case.outcome == "inconclusive"
    assert f"widened for 4 comparisons [{ends.low:+.2f}, {ends.high:+.2f}]" in case.evidence


def test_a_row_has_the_seeds_of_the_interval_that_it_shows():
    runs = Runs.of(cell("goodie", 70) + cell("lp", 75) + cell("mlp", 20, seeds=3))
    *_, each = claims.table(runs).parts.values()
    assert each[["Comparison", "Seeds"]].iloc[0].str[:18].tolist() == [
        "GOODIE − LP: -5.00",
        "10 (another has 3)",
    ]


def test_rates_that_hide_the_same_under_both_masks_count_once():
    places = [{"mask": mask, "rate": rate} for mask in MASKS for rate in (0, 0.5)]
    records = [record for place in places for record in cell("goodie", 70, **place)]
    names = [case.name for case in cases(2, Runs.of(records + cell("lp", 60)))]
    assert names == ["uniform, 50% observed", "100% observed", "structural, 50% observed"]


@pytest.mark.parametrize("rate", [0, 1])
def test_but_twice_where_a_compared_method_is_set_by_mask(rate):
    records = cell("goodie", 76, rate=rate) + cell("deepwalk", 72) + cell("node2vec", 72)
    records += cell("goodie", 67, rate=rate, mask="structural", settings={"lambda": 10})
    for method, mask in product(("gcnmf", "pagnn"), MASKS):
        records += cell(method, 30, rate=rate, mask=mask)
    assert [(case.name, case.outcome) for case in cases(2, Runs.of(records))] == [
        (f"uniform, {100 * (1 - rate)}% observed", "holds"),
        (f"structural, {100 * (1 - rate)}% observed", "fails"),
    ]
    assert [case.name for case in cases(1, Runs.of(records))] == ["0% observed"] * rate


def test_validation_picks_the_scaled_lambda_and_time_counts():
    sweep = dict.fromkeys(LAMBDAS, (60, 99)) | {0.001: (61, 69.5)}
    for seconds, outcome in ((0.9, "holds"), (1.1, "fails")):
        records = cell("goodie", 70, train_cpu_seconds=2) + scaled(sweep, train_cpu_seconds=seconds)
        (case,) = cases(6, Runs.of(records))
        assert (case.name, case.comparisons[0].difference.mean, case.outcome) == (
            "λ = 0.001",
            -0.5,
            outcome,
        )
    partial = Runs.of(cell("goodie", 70) + scaled({1: (60, 60)}))
    assert sweeps.best_lambda(partial, "cora", LAMBDAS, "scaled") is None


def test_with_no_features_goodie_must_also_stay_above_lp():
    records = cell("goodie", 80, rate=0) + cell("goodie", 79, rate=1) + cell("lp", 79.5)
    (case,) = cases(9, Runs.of(records))
    assert (case.outcome, case.deciding.label) == ("fails", "GOODIE − LP")


def test_an_ablation_is_judged_under_each_mask_on_the_rates_that_have_every_value():
    records = scene(3, 1) + cell("goodie", 0, rate=0.5) + variants("fusion", ["sum"], 70, rate=0.5)
    records += cell("goodie", 69, mask="structural")
    records += variants("fusion", FUSIONS[1:], 70, mask="structural")
    assert [(case.name, case.outcome) for case in cases(3, Runs.of(records))] == [
        ("uniform, 0.01% observed", "holds"),
        ("structural, 0.01% observed", "fails"),
    ]


def test_without_times_on_like_hardware_the_scaled_loss_is_judged_provisionally():
    sweep = scaled(dict.fromkeys(LAMBDAS, (60, 70)), train_cpu_seconds=1, hardware="another")
    (case,) = cases(6, Runs.of(cell("goodie", 70, train_cpu_seconds=2) + sweep))
    assert verdict([case]) == "supported (provisional)"
    assert case.evidence.endswith("no times on like hardware")


def test_structure_is_compared_on_every_graph_that_has_the_four_methods():
    records = scene(1, 1) + cell("deepwalk", 50, "pubmed")
    records += [r for m in ("deepwalk", "node2vec", "gcnmf", "pagnn") for r in cell(m, 50, "cora")]
    assert [case.dataset for case in cases(1, Runs.of(records))] == ["cora", "citeseer"]


def test_the_papers_own_lambda_ranges_are_named():
    notes = claims.table(Runs.of(cell("lp", 70))).markdown()
    assert "break it on PubMed uniform (3.4) and WikiCS structural (7.2)." in notes


def test_another_mask_or_method_changes_no_verdict():
    records = scene(2, 1) + [record for record in scene(4, 1) if record["seed"] < 3]
    others = cell("newcomer", 99) + cell("goodie", 1, mask="other") + cell("fp", 99, mask="other")
    others += cell("quilt", 99) + cell("goodie-prior", 99) + cell("fp-prior", 99)
    for table in (claims.table, verdicts.table):
        assert table(Runs.of(records + others)).markdown() == table(Runs.of(records)).markdown()
