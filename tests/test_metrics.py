"""Label budgets, a dataset's own metric, and what a record measures."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn import metrics

from goodie.data.datasets import DATASETS
from goodie.data.generated import generate
from goodie.data.splits import stratified
from goodie.records.migrations import FIRST_MEASURES
from goodie.spec.budget import Budget
from goodie.spec.dataset import SplitRule
from goodie.spec.metrics import MEASURES
from goodie.study.verification import mismatches, trial_of
from goodie.tasks.node import NodeLoss, split_nodes
from tests.helpers import TINY, runner, trial

TWO = generate(nodes=200, features=8, classes=2, homophily=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_validation_scores_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    labels, rows = random.choice(2, 50, p=[0.8, 0.2]), np.arange(50)
    logits = torch.as_tensor(random.normal(size=(50, 4)).round(1))  # with ties
    task = NodeLoss(2, rows, rows, None, torch.as_tensor(labels), "auc")
    auc = task.score(logits[:, :2]) / (2 * labels.sum() * (1 - labels).sum())
    odds = (logits[:, 1] - logits[:, 0]).round(decimals=6)
    assert auc == pytest.approx(metrics.roc_auc_score(labels, odds))
    logits[:, 3] = -9  # a class that is neither said nor true doesn't count
    expected = metrics.f1_score(labels, logits.argmax(dim=1), average="macro")
    assert replace(task, outputs=4, metric="macro_f1").score(logits) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["gcn", "lp", "trees"])
def test_two_classes_have_an_auc_and_all_a_log_loss(method):
    one, trainer = trial(method, max_epochs=20), runner(TWO)
    (record, fit), test = trainer.run(one), trainer.data(one).task.split.test
    shares = fit.scores.double() + 1e-30 if method == "lp" else fit.scores.double().softmax(dim=1)
    p, truth = (shares / shares.sum(dim=1, keepdim=True))[test, 1], TWO.labels[test]
    assert record["test_auc"] == pytest.approx(metrics.roc_auc_score(truth, p), abs=1e-3)
    assert record["test_log_loss"] == pytest.approx(metrics.log_loss(truth, p), abs=1e-3)
    assert runner().run(one)[0]["test_auc"] is None


def test_a_constant_answer_earns_no_auc():
    exam = runner(TWO).data(trial("gcn"))
    same = exam.problem.graph.mean.times(torch.tensor([[0.3, 0.7]]).expand(200, 2))
    assert len(same.unique()) > 2
    assert exam.measure(same)["test_auc"] == 0.5


def test_a_datasets_metric_picks_the_epoch_and_enters_the_key():
    trials = [
        trial("gcn", dataset=replace(TINY, metric=m), patience=60) for m in ("accuracy", "auc")
    ]
    by_accuracy, by_auc = (runner(TWO).run(one)[0] for one in trials)
    assert by_auc["val_auc"] > by_accuracy["val_auc"]
    assert by_auc["val_accuracy"] <= by_accuracy["val_accuracy"]
    assert (by_auc["metric"], by_auc["key"] != by_accuracy["key"]) == ("auc", True)


def test_weight_decay_shrinks_the_scores_and_at_zero_keeps_the_key():
    fits = [runner().run(trial("gcn", weight_decay=d, max_epochs=30))[1] for d in (0, 1)]
    assert fits[1].scores.std() < fits[0].scores.std() / 2
    older = trial("gcn")
    older = replace(
        older, settings={k: v for k, v in older.settings.items() if k != "weight_decay"}
    )
    assert older.identity == trial("gcn").identity != trial("gcn", weight_decay=1).identity


def test_seeds_take_a_graphs_splits_in_turn():
    labels = np.repeat([0, 1], [170, 30])
    graph = replace(TWO, labels=labels, parts=stratified(labels, 3))
    splits = [split_nodes(graph, None, seed) for seed in range(4)]
    assert [np.array_equal(one.test, splits[0].test) for one in splits] == [
        True,
        False,
        False,
        True,
    ]
    counts = [np.bincount(labels[rows]).tolist() for rows in vars(splits[1]).values()]
    assert counts == [[119, 21], [17, 3], [34, 6]]


@pytest.mark.parametrize("rule", [SplitRule(100), None])
@pytest.mark.parametrize(("per_class", "validation", "size"), [(1, "train", 2), (5, 7, 7)])
def test_a_budget_thins_the_labels_and_keeps_the_test_nodes(rule, per_class, validation, size):
    graph = replace(TWO, parts=stratified(TWO.labels, 1))
    whole, thin, other = (
        split_nodes(graph, rule, seed, budget)
        for seed, budget in ((0, None), *((s, Budget(per_class, validation)) for s in (0, 1)))
    )
    assert np.bincount(graph.labels[thin.train]).tolist() == [per_class] * 2
    assert len(thin.val) == size
    assert np.array_equal(thin.test, whole.test)
    assert len({*thin.train, *thin.val, *thin.test}) == sum(map(len, vars(thin).values()))
    assert set(thin.train) != set(other.train)


def test_a_larger_budget_never_has_fewer_labels_and_validation_has_two_classes():
    sizes = [len(split_nodes(TWO, SplitRule(100), 0, Budget(n)).train) for n in (30, 45, 60, 99)]
    assert sizes == sorted(sizes)
    rare = replace(TWO, labels=(np.arange(200) % 10 == 0).astype(int))
    for seed in range(10):
        assert sorted(rare.labels[split_nodes(rare, SplitRule(100), seed, Budget(1, 2)).val]) == [
            0,
            1,
        ]


def test_a_budget_is_in_the_key_and_the_record_unless_it_is_the_usual_one():
    dataset = DATASETS["synthetic"]
    budgets = (Budget(), Budget(20), Budget(5), Budget(5, "train"), Budget(20, 30))
    trials = [trial("lp", dataset=dataset.budgeted(budget)) for budget in budgets]
    assert len({one.identity for one in trials}) == 4
    record, _ = runner(generate()).run(trials[3])
    assert (record["train_size"], record["val_size"]) == (20, 20)
    assert record["split"] == "development=250,per_class=5,validation=train"
    assert trial_of(record).identity == trials[3].identity


@pytest.mark.parametrize("task", ["node", "link"])
def test_a_record_older_than_a_metric_still_verifies(task):
    record, _ = runner(TWO).run(trial("lp", task=task))
    first = FIRST_MEASURES[task]
    older = record | dict.fromkeys(name for name in MEASURES if name not in first)
    assert older != record
    assert not mismatches(older, record, exact=True)
    for stopped_by in first[:2]:
        assert mismatches(older | {stopped_by: None}, record, exact=True)


def test_trees_learn_from_unlike_neighbours_and_stop_on_validation():
    random = np.random.RandomState(0)
    side = np.arange(600) % 2
    edges = np.stack([np.repeat(np.arange(0, 600, 2), 8), 2 * random.randint(300, size=2400) + 1])
    graph = type(TWO).of(edges, side, random.normal(side, 1.5)[:, None])
    dataset = replace(TINY, split=SplitRule(300, 60))
    (trees, fit), (lp, _) = (runner(graph).run(trial(m, dataset=dataset)) for m in ("trees", "lp"))
    assert trees["test_accuracy"] > 85 > 50 > lp["test_accuracy"]
    shorter, _ = runner(graph).run(trial("trees", dataset=dataset, rounds=fit.chosen["rounds"]))
    assert shorter["test_log_loss"] == trees["test_log_loss"]


def test_a_metric_with_no_fast_path_stops_the_training_too():
    logits, labels = torch.tensor([[2.0, 0], [2, 0], [2, 0], [0, 2]]), torch.tensor([0, 0, 1, 1])
    loss = NodeLoss(2, np.arange(4), np.arange(4), labels, labels, "balanced_accuracy")
    assert loss.score(logits).log().item() == pytest.approx(0.75)
    loss.metric = "log_loss"
    assert loss.score(logits) > loss.score(-logits) > 0
