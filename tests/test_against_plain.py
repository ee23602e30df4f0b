"""Every method, after a few training steps, against a plain version of the same maths."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from torch.testing import assert_close
from torch_geometric.nn import CorrectAndSmooth

from benchmarks import plain
from benchmarks.agreement import float32_tolerance
from goodie.methods.baselines.gcnmf import fit_mixture
from goodie.spec.settings import CONTRASTS, FUSIONS
from goodie.training.loop import isolated, train
from tests import dense
from tests.helpers import CELLS, runner, trial

pytestmark = pytest.mark.usefixtures("precision")
IN_FLOAT64 = pytest.mark.parametrize("precision", [torch.float64], indirect=True, ids=str)
SHORT = {"max_epochs": 8, "patience": 8, "dropout": 0, "hidden": 16, "learning_rate": 0.02}


def gcn_on(make_input, normalise=plain.mean):
    return lambda p, settings: plain.GCN(
        make_input(p), p.edge_index, p.task.outputs, settings, normalise
    )


def as_described(problem, settings):
    known = problem.one_hot(problem.train_mask)
    return plain.goodie(
        problem, settings, dense.spread(problem, known, settings["alpha"], "restore")
    )


PLAIN = {
    "gcn": gcn_on(lambda p: p.x.nan_to_num()),
    "gcn-symmetric": gcn_on(lambda p: p.x.nan_to_num(), plain.symmetric),
    "gcn-nm": gcn_on(dense.neighbour_mean),
    "gcn-mask": gcn_on(lambda p: torch.cat(dense.observed(p), dim=1)),
    "pcfi": gcn_on(dense.pcfi),
    "fisf": gcn_on(dense.fisf),
    "fp": plain.fp,
    "goodie": plain.goodie,
    "goodie-as-described": as_described,
    "mlp": dense.MLP,
    "sage": dense.SAGE,
    "pagnn": dense.PaGNN,
    "gcn-lpa": dense.GCNLPA,
    "gcnmf": lambda p, settings: dense.GCNMF(p, settings, fit_mixture(p.features, 5, p.seed)),
}


def close(ours, plain, method=""):
    tolerance = 1e-5 if ours.dtype == torch.float64 else float32_tolerance(method)
    assert_close(ours, plain, atol=tolerance, rtol=tolerance)


def both(one, build):
    """The package's fit, and the plain version's outputs."""
    tuned = runner()
    _, fit = tuned.run(one)
    problem = tuned.data(one).problem
    with isolated(one.seed, problem.device):
        return fit, problem, *plain.train(build(problem, one.settings), problem, one.settings)


def agree(one, build):
    fit, _, outputs, best_epoch = both(one, build)
    assert fit.best_epoch == best_epoch
    close(fit.scores, outputs, one.method.name)


@pytest.mark.parametrize(("mask", "rate"), CELLS)
@pytest.mark.parametrize("method", PLAIN)
def test_training_steps(method, mask, rate):
    agree(trial(method, mask, rate, **SHORT), PLAIN[method])


@pytest.mark.parametrize(
    "variant",
    [{"fusion": name} for name in FUSIONS[1:]]
    + [{"contrast": name} for name in CONTRASTS[1:]]
    + [{"tempered_confidence": True, "contrast": name} for name in ("exact", "repulsion")]
    + [{"output_activation": True, "output_slope": slope} for slope in (0, 0.3)],
    ids=str,
)
def test_variants(variant):
    agree(trial("goodie", **SHORT, **variant), plain.goodie)


@pytest.mark.parametrize("method", ["pcfi", "fisf"])
def test_the_authors_three_layers(method):
    one = trial(method, backbone="symmetric-3", **SHORT)
    agree(one, lambda p, settings: dense.ThreeLayers(getattr(dense, method)(p), p, settings))


@IN_FLOAT64
@pytest.mark.parametrize("convolution", ["gcn", "sage"])
@pytest.mark.parametrize(
    ("fill", "normalisation"), [("propagated", "layer"), ("zero", "batch"), ("mask", "layer")]
)
def test_resgnn(convolution, fill, normalisation):
    inputs = {
        "propagated": lambda p: plain.propagate_features(p.x, p.edge_index),
        "zero": lambda p: p.x.nan_to_num(),
        "mask": lambda p: torch.cat(dense.observed(p), dim=1),
    }[fill]
    one = trial("resgnn", convolution=convolution, fill=fill, normalisation=normalisation, **SHORT)
    agree(one, lambda p, settings: dense.ResGNN(inputs(p), p, settings))


@IN_FLOAT64
def test_an_extra_loss_is_added_to_the_tasks():
    class Decoded(plain.Plain):
        def __init__(self):
            super().__init__()
            self.encoder, self.decoder = torch.nn.Linear(24, 4), torch.nn.Linear(4, 24)

        def forward(self):
            return self.encoder(x)

        def penalty(self, outputs=None):
            return 9 * F.mse_loss(self.decoder(self() if outputs is None else outputs), x)

    one = trial("gcn", **SHORT)
    problem = runner().data(one).problem
    x, models = problem.x.nan_to_num(), []
    for _ in range(3):
        with isolated(0, problem.device):
            models.append(Decoded())
    fit = train(models[0], problem, one.settings, extra_loss=models[0].penalty)
    close(fit.scores, plain.train(models[1], problem, one.settings)[0])
    assert not torch.allclose(fit.scores, train(models[2], problem, one.settings).scores)
    with pytest.raises(ValueError, match="one number"):
        train(models[2], problem, one.settings, extra_loss=lambda outputs: outputs)


@IN_FLOAT64
@pytest.mark.parametrize("method", ["fp", "goodie"])
def test_early_stopping(method):
    one = trial(method, **SHORT | {"max_epochs": 200, "patience": 10})
    fit, _, _, best_epoch = both(one, PLAIN[method])
    assert 1 < fit.best_epoch == best_epoch
    assert fit.epochs == best_epoch + 10


@pytest.mark.parametrize("method", ["correct-smooth", "correct-smooth-fixed"])
@pytest.mark.parametrize("rate", [0.0, 0.9, 1.0])
def test_correct_and_smooth(method, rate):
    one = trial(method, rate=rate, **SHORT)
    fit, problem, logits, _ = both(one, dense.MLP)
    alpha, train = one.settings["alpha"], problem.train_mask
    model = CorrectAndSmooth(50, alpha, 50, alpha, autoscale=method == "correct-smooth")
    known = problem.one_hot(train)[train]
    given = (known, train, *plain.symmetric(problem.edge_index, problem.num_nodes))
    assert_close(fit.scores, model.smooth(model.correct(logits.softmax(1), *given), *given))


def fitted(method):
    one, tuned = trial(method, **SHORT), runner()
    return tuned.run(one)[1], tuned.data(one).problem


def test_lp_and_its_control_with_all_labels():
    fit, p = fitted("lp")
    assert_close(fit.scores, plain.propagate_labels(p.one_hot(p.train_mask), p.edge_index, 0.9))
    assert_close(fitted("lp-all-labels")[0].scores, dense.spread(p, p.one_hot(p.y >= 0), 0.9))


def test_tuned_lp_takes_the_best_on_validation():
    fit, p = fitted("lp-tuned")
    grid = [
        F.normalize(y, p=1, dim=0) if balanced else y
        for alpha in (0.8, 0.9, 0.95, 0.99)
        for step in ("residual", "restore")
        for y in [dense.spread(p, p.one_hot(p.train_mask), alpha, step)]
        for balanced in (False, True)
    ]
    right = [int((y.argmax(1) == p.y)[p.val_mask].sum()) for y in grid]
    assert len(set(right)) > 1
    assert_close(fit.scores, grid[np.argmax(right)])


@pytest.mark.parametrize("method", ["deepwalk", "node2vec", "node2vec-feat", "logistic"])
def test_logistic_regression(method):
    fit, p = fitted(method)
    parts = [] if method == "logistic" else [p.embedding(method.removesuffix("-feat"))]
    x = np.hstack(parts + [p.x.nan_to_num()] * (method in ("node2vec-feat", "logistic")))
    classifier = LogisticRegression(max_iter=1000).fit(x[p.train_mask], p.y[p.train_mask])
    assert np.allclose(fit.scores[:, [0, 1, 3]], classifier.predict_proba(x), atol=2e-3)


def test_gcn_on_embeddings():
    build = gcn_on(lambda p: torch.as_tensor(p.embedding("node2vec")).to(p.x))
    agree(trial("node2vec-gnn", **SHORT), build)


@IN_FLOAT64
def test_the_mixture_is_scikit_learns_on_mean_filled_features():
    x = (problem := fitted("gcn")[1]).x
    expected = GaussianMixture(5, covariance_type="diag", random_state=0)
    expected.fit(torch.where(x.isnan(), x.nanmean(0), x).numpy())
    fields = (expected.weights_, expected.means_, expected.covariances_)
    for ours, theirs in zip(fit_mixture(problem.features, 5, 0), fields, strict=True):
        assert np.allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("method", ["gcn", "gcn-nm", "fp", "goodie", "lp"])
def test_link_training_steps(method):
    one, tuned = trial(method, task="link", **SHORT), runner()
    _, fit = tuned.run(one)
    p = tuned.data(one).problem
    labels_only = gcn_on(lambda p: dense.spread(p, p.one_hot(p.train_mask), 0.9))
    with isolated(0, p.device):
        model = PLAIN.get(method, labels_only)(p, {"dropout": 0, **one.settings})
        optimiser, edges = torch.optim.Adam(model.parameters(), 0.02), p.task.train
        for _ in range(fit.best_epoch):
            random = np.random.default_rng(int(torch.randint(2**62, ())))
            pairs = np.hstack([edges, p.task.negatives.draw(edges.shape[1], random)])
            z, is_edge = model(), (torch.arange(pairs.shape[1]) < edges.shape[1]).to(p.x)
            optimiser.zero_grad()
            F.binary_cross_entropy_with_logits(
                (z[pairs[0]] * z[pairs[1]]).sum(1), is_edge
            ).backward()
            optimiser.step()
    close(fit.scores, model().detach())
