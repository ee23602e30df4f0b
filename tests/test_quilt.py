"""Quilt's operators against dense maths, what its labels may reach, and odd graphs."""

from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from scipy.optimize import minimize
from scipy.stats import rankdata
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import goodie
from goodie.data.generated import generate
from goodie.errors import UserError
from goodie.fitting.stacks import cross_fitted
from goodie.methods.quilt import experts, prior_controls, regression, stack
from goodie.methods.quilt import method as quilt
from goodie.methods.quilt.known import Known
from goodie.methods.quilt.views import Views
from goodie.ops import centred, solvers
from goodie.ops.centred import Centred
from goodie.ops.features import Features
from goodie.ops.pool import pool_weights
from goodie.spec.budget import Budget
from tests.helpers import CELLS, TINY, runner, trial
from tests.second_device import second_device

CPU = torch.device("cpu")
WIDE = generate(nodes=150, features=90, classes=3)


def problem_of(mask="uniform", rate=0.5, graph=None):
    return runner(graph).data(trial("quilt", mask, rate)).problem


def views_and_labels(problem):
    views = Views(problem.graph, problem.features, 0)
    train = problem.labels.train_rows
    return views, Known(train, problem.one_hot(problem.train_mask), train)


def dense_u(x):
    ranked = 2 * rankdata(x, axis=0, nan_policy="omit") / (~np.isnan(x)).sum(axis=0).clip(1)
    ranked = np.ma.masked_invalid(ranked)
    variances = ranked.var(axis=0).filled(0)
    varies = variances > 1e-10
    usual = variances[varies].mean() if varies.any() else 1
    u = (ranked - ranked.mean(axis=0)).filled(0) * varies / np.sqrt(variances + usual)
    lengths = np.square(u).sum(axis=1, keepdims=True)
    return torch.as_tensor(u / np.sqrt((lengths + lengths.mean()).clip(1e-12)))


def dense_ridge(kernel, known, penalty):
    square = kernel[known.rows][:, known.rows] + penalty * torch.eye(len(known.rows))
    return kernel[:, known.rows] @ torch.linalg.solve(square, known.centred)


def dense_diffusion(problem, alpha, steps):
    s, p = torch.as_tensor(problem.graph.symmetric.csr.toarray()), torch.eye(problem.num_nodes)
    for _ in range(steps):
        p = alpha * s @ p + (1 - alpha) * torch.eye(len(s))
    return p


@pytest.mark.parametrize(("mask", "rate"), CELLS)
def test_centred_features_equal_the_dense_ones(mask, rate, float64, monkeypatch):
    monkeypatch.setitem(centred.BLOCK_ENTRIES, "cpu", 500)
    problem = problem_of(mask, rate)
    u, plain, rows = Centred.of(problem.features), dense_u(problem.x.numpy()), np.arange(3, 90, 4)
    assert_close(u.times(torch.eye(24)), plain)
    assert_close(u.transposed_times(torch.eye(120)), plain.T)
    assert_close(u.rows(rows).transposed_times(torch.eye(len(rows))), plain[rows].T)
    assert_close(u.lengths, plain.square().sum(dim=1, keepdim=True))
    assert_close(u.rare_lengths, plain.square() @ u.rarity)


def test_a_columns_units_and_outliers_change_nothing():
    x = problem_of().x
    first, second = (
        Centred.of(Features.from_gaps(v, CPU)) for v in (x, 1000 * x**3 + 7 * x.sign())
    )
    assert_close(first.times(torch.eye(24)), second.times(torch.eye(24)))


def test_conjugate_gradients_equal_a_dense_solve(float64):
    torch.manual_seed(0)
    z, targets = torch.randn(40, 60) * torch.logspace(0, 1, 60), torch.randn(40, 4)
    a, targets[:, 2] = z @ z.T + torch.eye(40), 0
    found = solvers.conjugate_gradients(lambda x: a @ x, targets, 1e-12)
    assert_close(found, torch.linalg.solve(a, targets))


def test_subspace_iteration_finds_the_leading_eigenvectors(float64):
    torch.manual_seed(0)
    vectors = torch.linalg.qr(torch.randn(30, 30))[0]
    a = vectors * 0.7 ** torch.arange(30) @ vectors.T
    found = solvers.leading(lambda x: a @ x, torch.randn(30, 4), 40)
    assert_close(found @ found.T, vectors[:, :4] @ vectors[:, :4].T, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("penalty", "below_zero"), [(1, 0), (12, 0), (1e6, 0), (12, 1000)])
def test_the_pools_weights_are_the_losss_minimum(penalty, below_zero, float64):
    torch.manual_seed(0)
    scores, labels, defaults = torch.randn(6, 80, 4), torch.randint(4, (80,)), np.arange(6) / 10
    scores[0, range(80), labels] += 2
    scores[1, range(80), labels] -= 1

    def loss(w):
        logits = torch.einsum("e,enc->nc", torch.as_tensor(w), scores)
        log_loss = torch.nn.functional.cross_entropy(logits, labels, reduction="sum")
        log_loss = float(log_loss) + below_zero * np.square(w.clip(max=0)).sum()
        return log_loss + penalty * (0.4 * np.sqrt((w - defaults) ** 2 + 0.04) - 0.08).sum()

    found = pool_weights(scores, labels, defaults, penalty, below_zero)
    assert found == pytest.approx(minimize(loss, defaults, jac="3-point").x, abs=1e-3)
    assert (found == pytest.approx(defaults, abs=1e-3)) == (penalty == 1e6)
    assert pool_weights(scores[:, :0], labels[:0], defaults, penalty).tolist() == [*defaults]


@pytest.mark.parametrize("graph", [None, WIDE], ids=["narrow", "wide"])
def test_the_ridge_experts_equal_dense_solves(graph, float64):
    problem = problem_of(graph=graph)
    (views, known), u = views_and_labels(problem), dense_u(problem.x.numpy())
    reach = dense_diffusion(problem, 0.8, 6) @ dense_diffusion(problem, 1, 1)
    assert 0.7 < (views.reach_lengths[:, 0] / reach.norm(dim=1)).min() < 1  # a sketch
    reach = reach / views.reach_lengths
    expected = {"structure": dense_ridge(reach @ reach.T, known, 1)}
    for name, z, penalty in [
        ("own", u, 1),
        ("smooth", views.smooth, 1),
        ("communities", views.communities, 0.3),
    ]:
        expected[name] = dense_ridge(z @ z.T, known, penalty * z[known.rows].square().sum(1).mean())
    for name, scores in expected.items():
        assert_close(regression.ALL[name](views, known), scores, atol=1e-3, rtol=0)


def test_evidence_and_echoes_leave_a_nodes_own_belief_out(float64):
    problem = problem_of()
    (views, known), u = views_and_labels(problem), dense_u(problem.x.numpy())
    q = torch.randn(120, 4, generator=torch.Generator().manual_seed(0)).softmax(dim=1)
    sizes, energies, z = q.mean(dim=0), u.square().sum(dim=0), views.smooth - views.smooth.mean(0)
    kernel = (u / (energies + energies[energies > 0].mean()) @ u.T).fill_diagonal_(0)
    assert_close(experts.evidence(views, known, q), kernel @ ((q - sizes) / sizes**0.5))
    hat = z @ torch.linalg.solve(z.T @ z + 0.3 * z.square().sum() / 24 * torch.eye(24), z.T)
    expected = hat.fill_diagonal_(0) @ ((q - sizes) / sizes**0.25)
    assert_close(experts.smooth_echo(views, known, q), expected)


@pytest.mark.parametrize("per_class", [1, 3, 20])
def test_by_default_no_validation_label_reaches_the_answer(per_class):
    one = trial("quilt", dataset=TINY.budgeted(Budget(per_class)))
    problem = runner().data(one).problem
    expected = quilt.fit(problem, one.settings).scores
    problem.labels.val_labels.copy_((problem.labels.val_labels + 1) % problem.num_classes)
    assert torch.equal(quilt.fit(problem, one.settings).scores, expected)


def test_a_large_penalty_leaves_the_default_weights():
    problem = problem_of()
    fit = quilt.fit(problem, trial("quilt", weight_penalty=1e9, prior_weight=0.3).settings)
    assert fit.stack.fit(fit.folds) == pytest.approx(quilt.FINAL | {"prior": 0.3}, abs=1e-6)


def test_the_prior_favours_a_class_that_the_labels_underrate():
    views, _ = views_and_labels(problem_of())
    rows = np.arange(40)
    known = Known(rows, torch.eye(2)[np.arange(120) % 2] * (torch.arange(120) < 40)[:, None], rows)
    scores = experts.prior(views, known, torch.tensor([[0.8, 0.2]]).repeat(120, 1))
    assert_close(scores[40:].exp(), torch.tensor([[1.6, 0.4]]).repeat(80, 1))
    assert not scores[:40].any()


def test_if_asked_for_they_reach_it_only_through_the_weights(monkeypatch):
    problem, settings, fitted = problem_of(), trial("quilt", validation_labels=5000).settings, []
    original = stack.pool_weights
    monkeypatch.setattr(stack, "pool_weights", lambda *a: fitted.append(original(*a)) or fitted[-1])
    expected = quilt.fit(problem, settings)
    assert len(expected.chosen) == max(map(len, fitted)) == 13

    problem.labels.val_labels.copy_(problem.labels.val_labels.roll(1))
    replayed = iter(list(fitted))
    assert not torch.equal(quilt.fit(problem, settings).scores, expected.scores)
    monkeypatch.setattr(stack, "pool_weights", lambda *_: next(replayed))
    assert torch.equal(quilt.fit(problem, settings).scores, expected.scores)


def test_the_controls_settings():
    problem, one = problem_of(), trial("quilt", without="Forest", validation_labels=7)
    fit = quilt.fit(problem, one.settings)
    assert len(fit.folds[0].held) == 7
    assert set(quilt.FINAL) - set(fit.chosen) == {"forest"}
    assert trial("quilt", without="Forest + boosting").variant == "without=boosting+forest"
    assert trial("quilt", without="volume + Forest").variant == "without=forest"  # a retired one
    with pytest.raises(UserError, match="needs one of these experts"):
        quilt.fit(problem, trial("quilt", without="+".join(quilt.FIRST)).settings)


@pytest.mark.parametrize("method", ["goodie", "fp"])
def test_a_corrected_method_starts_from_the_plain_one(method, monkeypatch):
    plain = runner().run(trial(method, max_epochs=5))[1].scores
    monkeypatch.setattr(prior_controls, "pool_weights", lambda scores, *_: np.eye(len(scores))[0])
    corrected = runner().run(trial(f"{method}-prior", max_epochs=5))[1].scores
    plain = plain - plain.mean(dim=1, keepdim=True)
    assert_close(corrected / corrected.norm(), plain / plain.norm())


@pytest.mark.parametrize(("mask", "rate"), [("uniform", 0.5), ("structural", 0.9)])
@pytest.mark.usefixtures("few_trees")
def test_wide_features_on_a_second_device(mask, rate, float64):
    one = trial("quilt", mask, rate)
    with second_device() as device:
        scores = runner(WIDE, device).run(one)[1].scores.cpu()
    assert_close(scores, runner(WIDE).run(one)[1].scores, atol=1e-5, rtol=1e-5)


def test_no_tensor_grows_with_the_labels_or_the_columns(monkeypatch):
    class Largest(TorchDispatchMode):
        entries = 0

        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            result = func(*args, **kwargs or {})
            made = [t for t in tree_leaves(result) if torch.is_tensor(t) and t.is_floating_point()]
            self.entries = max([self.entries, *(t.numel() for t in made if t.ndim > 1)])
            return result

    monkeypatch.setitem(centred.BLOCK_ENTRIES, "cpu", 10_000)
    graph = generate(nodes=600, features=500, classes=2)
    train, val = np.arange(400), np.arange(400, 500)
    data = SimpleNamespace(y=graph.labels, edge_index=graph.edges, train_mask=train, val_mask=val)
    x = torch.as_tensor(graph.features.toarray())
    features = Features.masked(sp.csr_array(x), torch.arange(x.numel()).view(x.shape) % 3 > 0, CPU)
    monkeypatch.setattr("goodie.api.fitting.as_features", lambda *_: features)
    with Largest() as largest:
        goodie.fit(data, "quilt")
    assert largest.entries == 600 * 64


def blocks(labels_each=10, edges=True, features=True):
    """Three classes of 40 nodes, told apart by a ring each and by one noisy column each."""
    truth, random = np.arange(120) // 40, np.random.default_rng(0)
    ring = [(i, i // 40 * 40 + (i + step) % 40) for i in range(120) for step in (1, 7)]
    x = np.where(random.random((120, 3)) < 0.1, np.nan, random.normal(6 * np.eye(3)[truth]))
    y = np.where(np.arange(120) % 40 < labels_each, truth, -1)
    edge_index = np.array(ring).T[:, : None if edges else 0]
    return SimpleNamespace(x=x if features else None, y=y, edge_index=edge_index), truth


def one_lonely_label():
    data, truth = blocks()
    data.y[81:] = -1
    return data, truth[:80]


def isolated_nodes():
    data, truth = blocks()
    data.edge_index = data.edge_index[:, (data.edge_index % 4 > 0).all(axis=0)]
    return data, truth


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "case",
    [blocks(features=False), blocks(edges=False), blocks(2), one_lonely_label(), isolated_nodes()],
    ids=["no features", "no edges", "two labels each", "a class of one label", "isolated nodes"],
)
@pytest.mark.usefixtures("few_trees")
def test_odd_graphs(case):
    data, truth = case
    result = goodie.fit(data, "quilt")
    assert_close(result.probabilities.sum(dim=1), torch.ones(120))
    assert (result.predictions[: len(truth)].numpy() == truth).mean() > 0.9


def test_with_no_evidence_it_gives_the_classes_shares_and_claims_no_more():
    y = np.where(np.arange(300) < 200, np.arange(300) % 4 == 0, -1)
    result = goodie.fit(SimpleNamespace(y=y, edge_index=np.empty((2, 0), int)), "quilt")
    assert result.probabilities[200:, 1].numpy() == pytest.approx(0.25, abs=0.05)
    assert (result.held_out, result.held_out_accuracy) == (200, {"quilt": pytest.approx(75, abs=2)})


def test_neighbours_count_against_a_class_where_they_differ():
    random, truth = np.random.default_rng(0), np.arange(400) % 2
    edges = 2 * random.integers(200, size=(2, 800)) + np.array([[0], [1]])
    y = np.where(np.arange(400) < 60, truth, -1)
    result = goodie.fit(SimpleNamespace(y=y, edge_index=edges), "quilt")
    assert result.weights["neighbours"] < 0
    assert (result.predictions.numpy() == truth).mean() > 0.95


def test_too_many_scores_are_refused_before_any_expert_runs(monkeypatch):
    monkeypatch.setattr(stack.FoldScores, "of", None)
    y = np.where(np.arange(60_000) < 5000, np.arange(60_000) % 1000, -1)
    with pytest.raises(UserError, match=r"1,000 classes .* limit of 100,000,000"):
        goodie.fit(SimpleNamespace(y=y, edge_index=np.empty((2, 0), int)), "quilt")


def noise(seed, labels=30):
    """Nothing tells the two classes apart."""
    random, y = (
        np.random.default_rng(seed),
        np.where(np.arange(200) < labels, np.arange(200) % 2, -1),
    )
    x, edges = random.normal(size=(200, 6)), random.integers(200, size=(2, 800))
    return SimpleNamespace(x=x, y=y, edge_index=edges)


def test_a_validation_label_is_not_scored_by_the_weights_that_it_fitted():
    torch.manual_seed(0)
    scores, labels = torch.randn(13, 20, 2), torch.arange(20) % 2
    pool = stack.Stack(quilt.FIRST, quilt.FINAL, 1)
    rows, logits = cross_fitted([np.arange(100, 120)], pool, scores, labels)
    labels[3] = 0
    _, relabelled = cross_fitted([rows], pool, scores, labels)
    unchanged = (relabelled == logits).all(dim=1)
    assert rows[unchanged.numpy()].tolist() == [103, 108, 113, 118]


@pytest.mark.parametrize("most", [1, 4])
def test_only_the_validation_labels_that_were_used_are_counted(most):
    (data := noise(0)).val_mask = np.arange(200) < 10
    assert goodie.fit(data, "quilt", validation_labels=most).held_out == most


def test_one_fold_can_be_enough(monkeypatch):
    monkeypatch.setattr("goodie.fitting.folds.ENOUGH_HELD_OUT", 6)
    assert goodie.fit(noise(0), "quilt").held_out == 6


@pytest.mark.filterwarnings("error")
def test_a_no_data_marker_near_the_largest_float_and_a_numpy_seed():
    data, truth = blocks()
    data.x[::7, 0] = -3.4e38
    assert (goodie.fit(data, "quilt", seed=np.int64(3)).predictions.numpy() == truth).mean() > 0.9
