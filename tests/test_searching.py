"""Searches, methods under new names, and a user's datasets with splits of their own."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

from goodie.analysis import searches
from goodie.analysis.runs import Runs
from goodie.data.generated import generate
from goodie.data.graph import TEST, TRAIN, VAL
from goodie.errors import UserError
from goodie.records.runs import write_runs
from goodie.records.store import Store
from goodie.spec.search import best, candidates
from goodie.study import steps
from goodie.study.isolation import MethodError
from goodie.study.runner import Runner
from goodie.study.summary import describe, failures
from goodie.study.verification import is_built_in
from goodie.tasks.link import LinkTask, split_edges
from goodie.workflow import drawing
from tests.helpers import club, plan

STUDY = """
datasets: [synthetic]
missing_rates: [0.5, 0.9]
seeds: 0-2
"""
SHORT = STUDY + "settings: {max_epochs: 5}\n"
OWN = """
import goodie

def fit(problem, settings):
    known = problem.one_hot(problem.train_mask)
    return goodie.propagate_labels(known, problem.edge_index) * settings["power"]
"""


def planned(folder, text, **config):
    (folder / "own.py").write_text(OWN)
    (folder / "mine.yaml").write_text(text)
    return plan(folder / "mine.yaml", folder, **config)


def trained(one):
    """What the jobs do, in this process: the candidates, and then what awaited them."""
    for _ in range(2):
        for trial in (trial for trial in one.pending if not trial.search):
            runner = Runner(trial.dataset.load(), torch.device("cpu"))
            one.store.put(runner.run(trial)[0])
        one = one.anew()
    steps.aggregate(one)
    return one, Runs.read(one.folder.runs)


def test_a_larger_budget_only_adds_candidates():
    grid = {"a": [1, 2, 3], "b": "xy"}
    spelled = [f"{one['a']}{one['b']}" for one in candidates(grid, 99)]
    assert spelled == ["1x", "2x", "1y", "2y", "3x", "3y"]
    assert candidates(grid, 4) == candidates(grid, 99)[:4]
    assert best([[1, 2], [3, 0], [None, 2.5]]) == 0
    with pytest.raises(UserError, match="10,000 combinations"):
        candidates(dict.fromkeys("abcde", range(10)), 4)


def test_validation_picks_for_every_seed_and_all_get_one_budget(tmp_path):
    methods = "methods: [fp, lp-tuned, {name: own, file: own.py, grid: {power: [-1, 1, -2, 2]}}]\n"
    before = planned(tmp_path, SHORT + methods + "search: {candidates: 3}", methods="own,fp")
    assert "fp 3, lp-tuned none, own 3" in describe(before)
    assert {t.seed for t in before.pending if t.is_candidate} == {0}
    assert "waits for the candidates" in failures(before, before.pending)
    after, runs = trained(before)
    assert not after.pending
    assert [one["power"] for one in runs.where(method="own")["settings"]] == [1] * 6

    tried = runs.part("search").where(method="fp")
    assert tried.groupby("variant").size().tolist() == [2] * 3
    rate = tried.loc[
        tried.groupby("variant")["val_accuracy"].transform("mean").idxmax(), "settings"
    ]
    assert list(runs.where(method="fp")["settings"]) == [rate] * 6
    table = searches.table(runs).data
    assert table[table["picked"]]["candidate"].iloc[-1] == "power=1"
    assert len(after.results) == 2 * (3 * 2 + 2 * 2)  # seed 0 is the winning candidate's


def test_test_scores_dont_reach_the_pick(tmp_path):
    one, _ = trained(planned(tmp_path, STUDY + "methods: [lp]\nsearch: {candidates: 4}"))
    picked = {t.settings["alpha"] for t in one.selected if not t.is_candidate}
    for trial in (trial for trial in one.selected if trial.settings["alpha"] not in picked):
        Store(tmp_path).put(one.record(trial) | {"test_accuracy": 100.0})
    assert {t.settings["alpha"] for t in one.anew().selected if not t.is_candidate} == picked


def test_a_narrowed_run_keeps_the_search_that_it_awaits(tmp_path):
    one = planned(tmp_path, SHORT + "methods: [fp]\nsearch: {}", seeds=2, missing_rates=0.9)
    assert sum(trial.is_candidate for trial in one.pending) == 12
    assert not trained(one)[0].pending


def test_a_fixed_or_varied_setting_is_not_searched(tmp_path):
    text = SHORT + "methods: [{name: fp, settings: {weight_decay: 0.1}}]\nsearch: {}\n"
    one, runs = trained(planned(tmp_path, text + "experiments: [{}, {vary: {learning_rate: 0.3}}]"))
    assert {trial.settings["weight_decay"] for trial in one.selected} == {0.1}
    varied = runs.where(variant="learning_rate=0.3")["settings"]
    assert [settings["learning_rate"] for settings in varied] == [0.3] * 6


def test_a_new_name_is_ranked_and_shares_its_trials(tmp_path):
    methods = (
        "methods: [lp, {name: same, method: lp}, {name: far, method: LP, settings: {Alpha: 0.99}}]"
    )
    one, runs = trained(planned(tmp_path, STUDY + methods))
    assert [record["listed_as"] for record in one.results[:2]] == ["lp; same", "far"]
    assert runs.ranked == ["lp", "same", "far"]
    assert {record["method"] for record in one.results} == {"lp"}
    assert {
        t.settings["alpha"] for t in planned(tmp_path, STUDY + methods, methods="far").selected
    } == {0.99}


def test_a_users_name_shadows_a_built_in_one_but_gets_no_verdict(tmp_path):
    text = STUDY + "methods: [{name: goodie, file: own.py, settings: {power: 1}}]\nvary: {power: 2}"
    one, runs = trained(planned(tmp_path, text, seeds=0))
    assert (runs.title("goodie"), is_built_in(one.results[0])) == ("goodie", False)
    assert "attention" not in [output.name for output in drawing.outputs(one.study)]
    with pytest.raises(UserError, match="a study of the paper can't reuse"):
        planned(tmp_path, text + "\npaper: true")
    np.savez(tmp_path / "g.npz", **arrays())
    own = planned(tmp_path, "datasets: [{name: actor, file: g.npz}]\nmethods: lp")
    assert own.datasets["actor"].size.nodes == 60


def test_a_users_dataset_leaves_the_records_of_its_built_in_namesake_alone(tmp_path):
    np.savez(tmp_path / "g.npz", **arrays())
    own = planned(tmp_path, "datasets: [{name: cora, file: g.npz}]\nmethods: lp\nseeds: 0")
    steps.adopt(own)
    steps.prepare(own.request, "cora")
    trained(own)
    text = "datasets: cora\nmethods: lp\nseeds: 0-1"
    assert not planned(tmp_path, text, reuse="measured", data=tmp_path).pending


def test_a_users_weight_decay_keeps_its_keys_apart_from_those_that_ignored_it(tmp_path):
    entry = "methods: [{name: a, file: own.py, settings: {weight_decay: 0.5}}]"
    method = planned(tmp_path, STUDY + entry).selected[0].method
    assert method.version == f"{method.revision} decays"


def test_verdicts_are_left_out_of_a_study_that_is_not_the_papers(tmp_path):
    study = planned(tmp_path, STUDY + "methods: lp\ntables: Verdicts, datasets\nfigures: []").study
    assert [one.name for one in drawing.outputs(study)] == ["datasets"]
    assert "needs `paper: true`" in drawing.left_out(study)[0]


def test_a_users_method_is_timed_by_its_own_records_or_not_at_all(tmp_path):
    text = STUDY + "methods: [{name: mine, file: own.py, settings: {power: 1}}]"
    first = planned(tmp_path, text, seeds=0)
    assert "no time estimate yet for mine" in describe(first)
    done, _ = trained(first)
    write_runs(done.folder.runs, [record | {"seconds": 30} for record in done.results])
    edited = planned(tmp_path, text.replace("power: 1", "power: 2"))
    assert "roughly 3 min of one CPU core" in describe(edited)  # six trials


def test_the_announced_count_is_the_number_of_trainings(tmp_path):
    first = planned(tmp_path, STUDY + "methods: lp\nsearch: {candidates: 2}")
    announced, (done, _) = describe(first), trained(first)
    count = len(done.store.keys())
    assert f"{count} trials: 0 done, {count} to train" in announced
    assert f"{count} trials: {count} done" in describe(done)


def test_a_users_method_may_score_pairs(tmp_path):
    (tmp_path / "common.py").write_text(
        "import torch\n"
        "def fit(p, s):\n"
        "    a = torch.zeros(p.num_nodes, p.num_nodes)\n"
        "    a[tuple(p.edge_index)] = 1\n"
        "    def score(pairs):\n"
        "        assert ((pairs[0] * p.num_nodes + pairs[1]).diff() > 0).all()\n"
        "        return (a[pairs[0]] * a[pairs[1]]).sum(dim=1)\n"
        "    return score\n"
    )
    text = STUDY + "task: link\nmethods: [{name: common, file: common.py}]"
    one, _ = trained(planned(tmp_path, text, seeds=0, missing_rates=0.5))
    graph = one.datasets["synthetic"].load()
    present, absent = split_edges(graph, 0)
    a = np.zeros((graph.nodes, graph.nodes))
    a[tuple(present.train)] = a[tuple(present.train[::-1])] = 1
    common = (a @ a)[tuple(np.hstack([present.test, absent.test]))]
    expected = roc_auc_score(np.repeat([1, 0], present.test.shape[1]), common)
    assert one.results[0]["test_auc"] == pytest.approx(expected, abs=1e-6)
    nodes = planned(tmp_path, text.replace("task: link", ""), seeds=0)
    with pytest.raises(MethodError, match="only the task link takes"):
        trained(nodes)


def test_a_scorer_gains_nothing_from_rounding_noise():
    task = LinkTask(generate(), None, None, 0)
    edges = set(map(frozenset, task.split.test.T.tolist()))
    is_edge = torch.tensor([frozenset(pair) in edges for pair in task.questions.pairs.T.tolist()])

    def auc(lift):
        return roc_auc_score(*task.read(3 + lift * is_edge, "pairs", "", "test"))

    assert (auc(1e-6), auc(1e-3)) == (0.5, 1)


def test_a_users_method_predicts_links(tmp_path):
    text = SHORT + "task: link\nmethods: [fisf, pcfi, {name: means, file: means.py}]"
    code = "import goodie\ndef fit(p, s):\n  assert p.is_link and p.num_outputs == 16\n"
    (tmp_path / "means.py").write_text(code + "  return goodie.train_gcn(p, p.x.nan_to_num(), s)")
    _, runs = trained(planned(tmp_path, text, seeds=0, missing_rates=0.5))
    assert (runs.task, runs.label()) == ("link", "Test AUC (%)")
    assert (runs.grid(runs.methods) > 55).all(axis=None)


def test_a_record_without_the_measure_is_trained_again(tmp_path):
    one, _ = trained(planned(tmp_path, STUDY + "methods: lp\n"))
    one.store.put(one.results[0] | {"test_log_loss": None})
    assert not planned(tmp_path, STUDY + "methods: lp\nmeasure: Macro-F1").pending
    assert len(planned(tmp_path, STUDY + "methods: lp\nmeasure: log loss").pending) == 1


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("methods: [{name: fp, method: lp}]", "built-in method"),
        ("methods: [{name: a, method: lp, file: own.py}]", "both a file and a method"),
        ("methods: [{name: a, method: lp, settings: {hidden: 3}}]", "hidden for another task only"),
        ("methods: [{name: a, method: fp, grid: {hidden: [8, x]}}]", "hidden is wrong"),
        ("methods: [{name: a, method: fp, grid: {hidden: []}}]", "no value for hidden"),
        ("methods: [{name: a, method: fp, grid: {dropout: [0,5]}}]", "decimal comma"),
        ("methods: [fp, {name: fp, settings: {hidden: 8}}]", "listed twice"),
        ("methods: fp\nsearch: {candidates: 0}", "search → candidates"),
        ("methods: fp\nsearch: {}\npaper: true", "can't have a search"),
        ("methods: fp\nreference: goodie", "Unknown reference"),
        ("methods: fp\nmeasure: recall", "Unknown measure"),
        ("methods: fp\nmeasure: ap", "task: link"),
        ("methods: fp\ntie_within: -1", "tie_within"),
        ("methods: fp\nlabels_per_class: [5, 0]", "whole number from 1"),
        ("methods: fp\nvalidation_size: half", "all or train"),
    ],
)
def test_mistakes(lines, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        planned(tmp_path, STUDY + lines)


def arrays():
    random = np.random.default_rng(0)
    parts = random.choice([TRAIN, VAL, TEST], (3, 60))
    found = {"node_features": random.random((60, 4)), "node_labels": np.arange(60) % 2}
    found["edges"] = random.integers(60, size=(200, 2))
    return found | {
        f"{n}_masks": parts == p for n, p in (("train", TRAIN), ("val", VAL), ("test", TEST))
    }


def dataset(folder, given, more=""):
    np.savez(folder / "g.npz", **given)
    text = f"datasets: [{{name: g, file: g.npz{more}}}]\nmethods: lp\nseeds: 0-3"
    return planned(folder, text)


def test_an_npz_brings_its_splits_and_a_metric(tmp_path):
    given = arrays()
    one, runs = trained(dataset(tmp_path, given, ", metric: ROC AUC"))
    assert list(runs.frame["train_size"]) == [*given["train_masks"].sum(axis=1)[[0, 1, 2, 0]]]
    assert list(runs.frame["score"]) == [100 * record["test_auc"] for record in one.results]
    other = {name.upper(): x.T.astype(float) for name, x in given.items()}  # as PyG lays them out
    other["NODE_FEATURES"], other["NODE_LABELS"] = given["node_features"], 1 + given["node_labels"]
    assert not dataset(tmp_path, other, ", metric: auc").pending
    unsplit = dataset(tmp_path, {name: x for name, x in given.items() if "mask" not in name})
    assert unsplit.datasets["g"].split.per_class == 20


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"val_masks": None}, "no array 'val_masks'"),
        ({"edges": np.array([[0, 60]])}, "from 0 to 59"),
        ({"node_labels": np.arange(60) / 7}, "whole numbers"),
        ({"node_labels": np.arange(60) % 3}, "needs two"),
        ({"node_labels": np.arange(60) % 3 - 1}, "node 0 has no label"),
        ({"node_features": np.full((60, 2), np.inf)}, "finite"),
        ({"node_features": np.zeros((59, 2))}, "not N × F"),
        ({"node_features": np.full((60, 2), None)}, "plain arrays"),
        ({"val_masks": np.ones((3, 60), bool)}, "in two parts"),
        ({"val_masks": np.zeros((3, 60), bool)}, "no validation"),
    ],
)
def test_a_wrong_npz(change, cause, tmp_path):
    given = {name: x for name, x in (arrays() | change).items() if x is not None}
    with pytest.raises(UserError, match=cause):
        dataset(tmp_path, given, ", metric: auc")


@pytest.mark.parametrize(
    ("split", "count"), [("fold_*", 2), ("[fold_0, Fold_1]", 2), ("fold_0", 1)]
)
def test_split_columns_never_become_features(split, count, tmp_path):
    _, edges, nodes = club()
    edges.to_csv(tmp_path / "edges.csv", index=False)
    entry = "datasets: [{name: g, nodes: nodes.csv, edges: edges.csv, label: team%s}]\nmethods: lp"
    nodes.to_csv(tmp_path / "nodes.csv", index=False)
    plain = planned(tmp_path, entry % "").datasets["g"].load()
    folds = {f"fold_{n}": np.roll(["train", "val", "test", "Train"] * 50, n) for n in range(2)}
    pd.DataFrame({**nodes, **folds, "test_mask": nodes.index % 2}).to_csv(
        tmp_path / "nodes.csv", index=False
    )
    graph = planned(tmp_path, entry % f", split: {split}").datasets["g"].load()
    assert len(np.atleast_2d(graph.parts)) == count
    assert replace(graph, parts=plain.parts).content == plain.content
