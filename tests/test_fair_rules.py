"""What a ranked comparison lets a method have: pooled labels, grids, and no more labels."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import goodie
from goodie.analysis import ranking
from goodie.data.datasets import DATASETS
from goodie.data.generated import generate
from goodie.data.graph import Graph
from goodie.errors import UserError
from goodie.fitting.call import call
from goodie.fitting.pooled import call_pooled
from goodie.spec.budget import Budget
from goodie.study.soundness import fault
from goodie.study.verification import is_repeatable, trial_of
from goodie.tasks.node import split_nodes
from tests import helpers, made_up
from tests.helpers import refused, runner, trial
from tests.test_searching import planned, trained

pytestmark = pytest.mark.usefixtures("few_trees")
SYNTHETIC = DATASETS["synthetic"]
POOLED = SYNTHETIC.budgeted(Budget(5, 30, pooled=True))
STUDY = "datasets: [synthetic]\nmissing_rates: 0.5\nseeds: 0\n"


def test_pooling_joins_the_two_sets_and_keeps_the_test_nodes():
    graph = SYNTHETIC.load()
    apart, pooled, alone = (
        split_nodes(graph, SYNTHETIC.split, 3, Budget(5, *more))
        for more in [(30,), (30, True), ("none", True)]
    )
    assert (len(pooled.train), len(pooled.val)) == (5 * 4 + 30, 0)
    assert set(pooled.train) == {*apart.train, *apart.val}
    assert set(alone.train) == set(apart.train)
    assert pooled.test.tolist() == alone.test.tolist() == apart.test.tolist()


@pytest.mark.parametrize("method", ["quilt", "lp", "goodie", "fp"])
def test_a_pooled_trial_answers_as_goodie_fit_does(method):
    short = {"max_epochs": 8} if method in ("goodie", "fp") else {}
    one, trainer = trial(method, dataset=POOLED, **short), runner(SYNTHETIC.load())
    (record, fit), data = trainer.run(one), trainer.data(one)
    problem, test = data.problem, data.task.split.test
    given = SimpleNamespace(x=problem.x, y=problem.y, edge_index=problem.edge_index)
    expected = goodie.fit(given, method, **short)
    torch.testing.assert_close(fit.scores[test].float(), expected.probabilities[test])
    right = expected.predictions.numpy()[test] == trainer.graph.labels[test]
    assert record["test_accuracy"] == pytest.approx(100 * right.mean())
    assert (record["train_size"], record["val_size"], fault(record)) == (50, 0, "")
    assert trial_of(record).identity == one.identity


def test_a_pooled_validation_score_is_of_held_out_labels():
    """LP repeats a label that it has, so on those it would score 100."""
    record, _ = runner(SYNTHETIC.load()).run(trial("lp", dataset=POOLED, alpha=0.1))
    assert 30 < record["val_accuracy"] < 95


def test_with_pooled_labels_the_folds_choose_from_a_users_grid(tmp_path):
    methods = "methods: [lp, {name: own, file: own.py, scores: shares, grid: {power: [0, 1]}}]\n"
    _, runs = trained(planned(tmp_path, STUDY + methods + "pool_labels: yes\nsearch: {}\n"))
    (record,) = runs.everything[runs.everything["method"] == "own"].itertuples()
    assert (record.settings["power"], record.chosen, record.variant) == ([0, 1], {"power": 1}, "")
    assert len(runs.everything) == 2  # and no candidate


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--method lp --validation-size none", "only where the labels are pooled"),
        ("--method lp --pool-labels --task link", "not scored on labels"),
        ("--method lp-tuned --pool-labels", "needs a validation set"),
        ("--method lp --pool-labels --labels-per-class 1 --validation-size none", "none to hold"),
    ],
)
def test_what_cannot_be_pooled_is_refused(flags, cause):
    refused(helpers.goodie("run", "--dataset", "synthetic", *flags.split()), cause)


def test_a_stack_has_no_grid_with_pooled_labels(tmp_path):
    methods = "methods: [{name: quilt, grid: {weight_penalty: [1, 2]}}]\npool_labels: true\n"
    with pytest.raises(UserError, match="averages its folds"):
        planned(tmp_path, STUDY + methods)


def test_goodies_search_starts_from_the_papers_settings(tmp_path):
    text = "datasets: [cora]\nmethods: [goodie]\nseeds: 0\nsearch: {candidates: 16}\n"
    (search,) = {one.search for one in planned(tmp_path, text).declared.trials} - {None}
    assert (
        search.trials[0][0].identity
        == trial("goodie", rate=0.9999, dataset=DATASETS["cora"]).identity
    )
    assert len({some[0].identity for some in search.trials}) == 16
    assert {one["alpha"] for one in search.candidates} == {0.99, 0.9}


def test_quilt_is_not_ranked_where_validation_labels_fit_its_weights():
    def ranks(validation_labels):
        quilt = made_up.cell("quilt", 90, settings={"validation_labels": validation_labels})
        runs = made_up.own(quilt + made_up.cell("goodie", 80))
        return ranking.standings(runs).set_index("method")["rank"].fillna(0).to_dict()

    assert ranks(0) == {"quilt": 1, "goodie": 2}
    assert ranks(5000) == {"goodie": 1, "quilt": 0}  # as in every record of its first revision


def test_a_time_from_a_gpu_says_so():
    times = {"seconds": 3, "cpu_seconds": 2}
    records = made_up.cell("goodie", 80, **times) + made_up.cell("fp", 70, device="cuda", **times)
    (part,) = ranking.leaderboard(made_up.own(records)).parts.values()
    assert part["Seconds a trial"].tolist() == ["2.00", "3.00 (GPU)"]


def test_verify_leaves_out_what_another_device_dropped_out():
    on_card = {"device": "cuda", "settings": {"dropout": 0.5}}
    assert [is_repeatable(on_card, device) for device in ("cpu", "cuda")] == [False, True]
    assert is_repeatable(on_card | {"settings": {"alpha": 0.9}}, "cpu")


def test_an_unranked_method_is_never_the_reference():
    quilt = made_up.cell("quilt", 90, spread=1, settings={"validation_labels": 5000})
    runs = made_up.own(quilt + made_up.cell("fp", 80), reference="quilt")
    assert ranking.standings(runs)["outcome"].tolist() == ["", "more labels"]


def test_a_pooled_method_with_its_own_stopping_is_not_fitted_without_validation():
    def stops_itself(method, problem, settings):
        scores = goodie.propagate_labels(problem.y, problem.edge_index, problem.train_mask, 0.8)
        right = scores.argmax(dim=1) == problem.y
        trust = right[problem.val_mask].float().mean().nan_to_num()  # 0 with no such node
        return call(lambda *_: trust * scores, problem, settings)

    one, trainer = trial("lp", dataset=POOLED, alpha=0.9), runner(SYNTHETIC.load())
    data = trainer.data(one)
    called, held = call_pooled(stops_itself, one.method, data.problem, one.settings, "accuracy")
    assert data.measure(called.fit.scores, "shares", held)["test_accuracy"] > 60


@pytest.mark.parametrize("penalties", [[1e6, 1], [1, 1e6]])
def test_the_folds_choose_by_the_datasets_metric(penalties):
    """Both penalties call every node common, so accuracy would take the first."""
    graph = generate(600, 8, 10)
    x = np.random.default_rng(0).normal(size=(600, 8)) * [1, *[30] * 7]
    x[:, 0] = 0.3 * x[:, 0] + 0.3 * (graph.labels == 0)
    rare = Graph.of(graph.edges, graph.labels == 0, x.clip(-9, 9))
    dataset = replace(SYNTHETIC, metric="auc").budgeted(Budget(pooled=True))
    record, _ = runner(rare).run(trial("logistic", rate=0, dataset=dataset, penalty=penalties))
    assert record["chosen"] == {"penalty": 1}
