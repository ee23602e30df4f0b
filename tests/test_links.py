"""The task link in studies: its rankings, its controls, quilt, and users' datasets for it."""

import math
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from sklearn.metrics import roc_auc_score

from goodie.data.generated import generate
from goodie.data.graph import TEST, TRAIN, VAL, Graph
from goodie.errors import UserError
from goodie.fitting.call import call
from goodie.fitting.links import fit_ranker
from goodie.methods import METHODS
from goodie.methods.quilt.links.examples import Proposal
from goodie.methods.quilt.links.views import LinkViews
from goodie.ops import strongest
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.ops.overlap import Pairs
from goodie.records.migrations import predates
from goodie.records.runs import read_runs
from goodie.spec.metrics import choose_metric
from goodie.study.study import load_study
from goodie.tasks import ranks
from goodie.tasks.link import newest, split_edges
from tests.helpers import SCORERS, awkward_graph, goodie, runner, trial

CPU = torch.device("cpu")


def all_pairs(nodes):
    return np.stack(np.divmod(np.arange(nodes**2), nodes))


def no_features(nodes):
    return Features.from_gaps(torch.zeros(nodes, 0), CPU)


def measured(method, graph=None):
    """The metrics of a function `(problem, settings)`, and its trial's data."""
    data = runner(graph).data(trial("gcn", task="link"))
    called = call(method, data.problem, {}, data.task.questions)
    return data.measure(called.fit.scores, "pairs" if called.scored_pairs else "logits"), data


@pytest.mark.parametrize("as_function", [False, True])
def test_an_edge_is_ranked_among_all_non_neighbours(as_function, monkeypatch):
    monkeypatch.setattr(ranks, "AT_ONCE", 500)  # which cuts rows in two
    graph = awkward_graph()
    z = torch.randint(4, (graph.nodes, 3), generator=torch.Generator().manual_seed(0)).float()
    scores = (z @ z.T).numpy()  # with many ties

    record, data = measured(lambda *_: (lambda p: scores[p[0], p[1]]) if as_function else z)
    whole, test, found = nx.Graph(graph.edges.T.tolist()), data.task.split.test.T.tolist(), []
    for u, v in [*test, *(edge[::-1] for edge in test)]:
        rivals = [scores[u, w] for w in range(graph.nodes) if w != u and w not in whole[u]]
        found.append(pd.Series([scores[u, v], *rivals]).rank(ascending=False)[0])
    assert record["test_mrr"] == pytest.approx(np.mean(1 / np.array(found)), abs=1e-6)
    assert record["test_hits10"] == pytest.approx(np.mean(np.array(found) <= 10), abs=1e-6)


def test_a_constant_scorer_gets_the_middle_rank_and_an_oracle_the_first():
    graph = generate(400)
    record, _ = measured(lambda *_: lambda pairs: torch.ones(pairs.shape[1]), graph)
    assert (record["test_auc"], record["test_hits10"]) == (0.5, 0)
    assert record["test_mrr"] == pytest.approx(2 / 400, rel=0.03)
    truth = Adjacency(graph.edges, 400).binary.csr.toarray()
    record, _ = measured(lambda *_: lambda pairs: truth[pairs[0], pairs[1]], graph)
    assert (record["test_mrr"], record["test_hits10"]) == (1, 1)


def test_the_sample_of_nodes_follows_the_seed_and_keeps_all_their_edges():
    graph = generate(3000)
    held = split_edges(graph, 0)[0].test
    first, again, other = (ranks.Sample(graph, held, seed) for seed in (0, 0, 1))
    assert len(first.sources) == ranks.SOURCES
    assert list(first.sources) == list(again.sources) != list(other.sources)
    assert first.edges.shape[1] == np.isin(held, first.sources).sum()


def test_knowing_which_nodes_are_alone_lifts_only_the_plain_auc():
    def alone(problem, settings):
        is_alone = torch.as_tensor(problem.graph.degrees == 1)
        return lambda pairs: is_alone[pairs].any(dim=0).float()

    tree = np.stack([np.arange(1, 2000), np.arange(1, 2000) // 3])
    record, _ = measured(alone, Graph.of(tree, np.arange(2000) % 2, np.ones((2000, 1))))
    assert record["test_auc"] > 0.7
    assert record["test_linked_auc"] == 0.5


def test_an_older_record_is_trained_again_only_for_a_measure_that_it_lacks():
    record = runner().run(trial("degrees", task="link"))[0]
    old = record | dict.fromkeys(["test_mrr", "test_hits10", "test_linked_auc"])
    assert [predates(old, name) for name in ("auc", "mrr", "linked_auc")] == [False, True, True]
    assert not predates(record | {"test_linked_auc": None}, "linked_auc")
    assert choose_metric("measure", "Hits@10") == "hits10"


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("common-neighbours", lambda g, ps: ((*p, len([*nx.common_neighbors(g, *p)])) for p in ps)),
        ("adamic-adar", nx.adamic_adar_index),
        ("resource-allocation", nx.resource_allocation_index),
        ("degrees", nx.preferential_attachment),
    ],
)
def test_a_heuristic_equals_networkx(name, plain, monkeypatch):
    monkeypatch.setattr(strongest, "BLOCK", 300)
    graph = nx.barabasi_albert_graph(60, 3, seed=0)
    graph.add_node(60)
    pairs = all_pairs(61)[:, ~np.eye(61, dtype=bool).ravel()]
    ranker = fit_ranker(name, Adjacency(np.array(graph.edges).T, 61), no_features(61), 0)
    assert ranker(pairs) == pytest.approx([score for *_, score in plain(graph, pairs.T.tolist())])


def test_smoothed_noise_sketches_the_cosine_of_ten_steps():
    graph = Adjacency(generate(80).edges, 80)
    walks = np.linalg.matrix_power(graph.symmetric.csr.toarray(), 10)
    walks /= np.linalg.norm(walks, axis=1, keepdims=True)
    found = fit_ranker("smoothed-noise", graph, no_features(80), 0)(all_pairs(80))
    assert found == pytest.approx((walks @ walks.T).ravel(), abs=0.1)


@pytest.mark.parametrize("count", [1, 4, 40])
def test_strongest_keeps_the_top_of_the_dense_product(count, monkeypatch):
    monkeypatch.setattr(strongest, "BLOCK", 100)
    random = np.random.default_rng(0)
    a, b = (random.normal(size=(30, 30)) * (random.random((30, 30)) < 0.15) for _ in range(2))
    a[3], b[4], without = 0, 1 + random.random(30), random.random((30, 30)) < 0.2
    product = a @ b * ~without
    least = np.sort(np.abs(product), axis=1)[:, -min(count, 30), None]
    found = strongest.strongest(*map(sp.csr_array, (a, b)), count, sp.csr_array(without))
    assert found.toarray() == pytest.approx(product * (np.abs(product) >= least))


def test_nearest_is_exact_in_one_leaf_and_close_in_many(monkeypatch):
    z = torch.randn(600, 3, generator=torch.Generator().manual_seed(0))
    z[0] = 0
    distances = torch.cdist(z[1:], z[1:]).fill_diagonal_(math.inf)
    exact = np.pad(distances <= distances.kthvalue(5, keepdim=True).values, [(1, 0), (1, 0)])
    assert (strongest.nearest(z, 5, 0).toarray() == exact).all()
    monkeypatch.setattr(strongest, "LEAF", 100)
    assert 0.9 < (strongest.nearest(z, 5, 0).toarray() * exact).sum() / exact.sum() < 1


@pytest.mark.parametrize("count", [30, 3000])
def test_products_of_pairs_equal_the_dense_ones(count):
    random = np.random.default_rng(0)
    left, right = (random.normal(size=(50, 9)) * (random.random((50, 9)) < 0.4) for _ in range(2))
    pairs = Pairs(random.integers(50, size=(2, count)), 50)
    expected = pytest.approx((left @ right.T)[pairs.i, pairs.j])
    assert pairs.dense(torch.tensor(left), torch.tensor(right)) == expected
    assert pairs.sparse(sp.csr_array(left), sp.csr_array(right)) == expected


def test_non_edges_are_drawn_as_often_as_their_offsets_say():
    views = LinkViews(Adjacency(generate(40, degree=2).edges, 40), no_features(40), 0)
    proposal, counts = Proposal(views, 2_000_000), np.zeros((40, 40))
    np.add.at(counts, tuple(proposal.draw(np.random.default_rng(0))), 1)
    pairs = np.stack(np.triu_indices(40, 1))
    assert (counts + counts.T)[*pairs] == pytest.approx(proposal.expected(pairs), rel=0.2)


@pytest.mark.parametrize("name", SCORERS)
def test_held_out_edges_and_labels_change_no_score(name):
    """Two graphs share their training edges, and differ in all the others and in their labels."""
    graph, random, scores = generate(150, 8), np.random.default_rng(0), []
    spare = np.array([*nx.non_edges(nx.Graph(graph.edges.T.tolist()))])
    for size in (20, 90):
        held = random.permutation(spare)[:size]
        other = Graph.of(
            np.hstack([graph.edges, held.T]), random.permutation(graph.labels), graph.features
        )
        is_old = np.isin([150, 1] @ other.edges, [150, 1] @ graph.edges)
        parts = np.where(is_old, TRAIN, random.choice([VAL, TEST], len(is_old))).astype("int8")
        problem = (
            runner(replace(other, edge_parts=parts)).data(one := trial(name, task="link")).problem
        )
        asked = ranks.Questions(all_pairs(150), np.arange(0))
        scores.append(call(one.method.load(), problem, {}, asked).fit.scores)
    assert torch.equal(*scores)
    assert scores[0].std() > 0


def test_quilt_ignores_the_order_of_a_pair_and_the_pairs_beside_it():
    graph = generate(150, 8)
    features = Features.from_sparse(graph.features, CPU)
    ranker = fit_ranker("quilt", Adjacency(graph.edges, 150), features, 0)
    scores = ranker(all_pairs(150)).reshape(150, 150)
    some = np.random.default_rng(0).integers(150, size=(2, 40))
    assert scores == pytest.approx(scores.T, rel=0.01)
    assert ranker(some) == pytest.approx(scores[*some], rel=0.01)


def test_quilt_learns_that_opposites_attract():
    """Edges join a value to its negative, so neither likeness nor common neighbours find them."""
    random = np.random.default_rng(0)
    x, (i, j) = random.uniform(-1, 1, 600), np.triu_indices(600, 1)
    is_edge = (np.abs(x[i] + x[j]) < 0.05) & (random.random(len(i)) < 0.1)
    graph = Graph.of([i[is_edge], j[is_edge]], x > 0, x[:, None])
    records = [
        runner(graph).run(trial(name, rate=0, task="link"))[0] for name in ("quilt", "adamic-adar")
    ]
    assert records[0]["test_auc"] > 0.95 > 0.6 > records[1]["test_auc"]
    assert records[0]["settings"] == {}


def test_quilt_has_one_name_and_a_declaration_for_each_task():
    node, link = (trial("quilt", task=task) for task in ("node", "link"))
    assert (node.method.name, node.method.kind) == (link.method.name, "stack")
    assert link.method.file != node.method.file
    with pytest.raises(ValueError, match="both declare"):
        METHODS["quilt"].beside(link.method)


@pytest.mark.parametrize(
    ("times", "count"),
    [(range(100), 10), ([1] * 50 + [2] * 50, 50), ([1] * 99 + [2], 1), ([3] * 9, 0)],
)
def test_the_newest_edges_never_split_one_time(times, count):
    assert list(newest(np.array(times))) == [False] * (len(times) - count) + [True] * count


def study(folder, dataset, **more):
    edges = pd.DataFrame(generate(100).edges.T, columns=["source", "target"])
    edges["part"] = np.resize(["train"] * 7 + ["Valid", "test", "test"], len(edges))
    edges.sample(frac=1, random_state=0).to_csv(folder / "edges.csv", index=False)
    given = {"datasets": [{"name": "mine", **dataset}], "task": "link", "methods": ["degrees"]}
    (folder / "mine.yaml").write_text(str(given | {"seeds": "0-1", "missing_rates": [0]} | more))
    return folder / "mine.yaml", edges


@pytest.mark.slow
def test_a_dataset_without_labels_brings_its_split_to_a_users_scorer(tmp_path):
    (tmp_path / "sums.py").write_text(
        "def fit(problem, settings):\n    return lambda p: p.sum(0)\n"
    )
    methods = ["quilt", "gcn", {"name": "sums", "file": "sums.py"}]
    dataset = {"edges": "edges.csv", "edge_split": "part"}
    file, edges = study(tmp_path, dataset, methods=methods, settings={"max_epochs": 2}, seeds=0)
    result = goodie("reproduce", file, "--out", tmp_path / "out")
    assert result.exit_code == 0, result.output
    records = read_runs(tmp_path / "out" / "mine" / "runs.csv")
    assert {(r["test_size"], r["classes"]) for r in records} == {
        ((edges["part"] == "test").sum(), 0)
    }
    graph = load_study(file).trials[0].dataset.load()
    split, absent = split_edges(graph, 0)
    assert split.test.T.tolist() == edges[edges["part"] == "test"].iloc[:, :2].to_numpy().tolist()
    truth, sums = (
        np.repeat([1, 0], split.test.shape[1]),
        np.hstack([split.test, absent.test]).sum(0),
    )
    (record,) = (r for r in records if (r["method"], r["seed"]) == ("sums", 0))
    assert record["test_auc"] == pytest.approx(roc_auc_score(truth, sums), abs=1e-6)
    assert (tmp_path / "out" / "mine" / "figures" / "links.png").exists()


def test_a_split_of_the_edges_is_part_of_the_key(tmp_path):
    datasets = [{"edges": "edges.csv"}, {"edges": "edges.csv", "edge_split": "part"}]
    plain, split = (load_study(study(tmp_path, one)[0]).trials[0].dataset for one in datasets)
    assert plain.fingerprint != split.fingerprint
    split.load().save(tmp_path / "graph.npz")
    assert Graph.load(tmp_path / "graph.npz").fingerprint == split.fingerprint


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"task": "node", "methods": ["gcn"]}, "the task node"),
        ({"methods": ["goodie"]}, "the method goodie"),
        ({"methods": ["fp"], "masks": ["informative"]}, "the mask informative"),
    ],
)
def test_what_needs_labels_is_refused_without_them(tmp_path, more, words):
    with pytest.raises(UserError, match=f"has no label, and {words} needs one"):
        load_study(study(tmp_path, {"edges": "edges.csv"}, **more)[0])


@pytest.mark.parametrize(
    ("part", "words"), [("test", "same two nodes as train"), ("", "it is empty")]
)
def test_an_edge_has_exactly_one_part(tmp_path, part, words):
    file, edges = study(tmp_path, {"edges": "edges.csv", "edge_split": "part"})
    with (tmp_path / "edges.csv").open("a") as table:
        table.write(f"{edges['target'][0]},{edges['source'][0]},{part}\n")
    with pytest.raises(UserError, match=words):
        load_study(file)
