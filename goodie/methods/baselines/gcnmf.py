"""GCNMF (Taguchi et al., 2021): the expected first layer, with gaps from a Gaussian mixture."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from goodie.methods.baselines.gcn import GCN, Hidden
from goodie.ops.constant import Constant
from goodie.ops.features import Features
from goodie.ops.mixture import MixtureSum, Terms
from goodie.ops.products import Sparse
from goodie.spec.colours import WINE
from goodie.spec.method import Cost, Method
from goodie.spec.settings import Setting
from goodie.training.loop import train
from goodie.training.model import glorot
from goodie.training.problem import Fit, Problem, Settings

LEAST_VARIANCE = 1e-6  # scikit-learn's floor, and so the variance of a constant column
DENSE_FROM = 0.03  # a mask's density; its sparse products here outgrow the cache sooner than most
FLOAT64_UP_TO = 2**27  # entries, or a gigabyte
SETTINGS = {"components": Setting(5, "[1, 64]")}
COST = Cost(
    node_seconds=4e-6,
    trained_seconds=2e-5,
    dense=lambda t: (t.condition.mask != "structural") * min(1.5, 24 * t.observed),
    copies=6,
    node_bytes=60_000,
)


def fit_mixture(features: Features, components: int, seed: int) -> list[Tensor]:
    """The weights, means and variances of a diagonal mixture on the mean-filled features."""
    weights, means = np.full(components, 1 / components), np.zeros((components, features.width))
    variances = np.full_like(means, LEAST_VARIANCE)
    if len(live := features.live):  # the other columns are zero throughout
        filled = features.map(lambda x, mask: x + (1 - mask) * x.sum(dim=0) / mask.sum(dim=0))
        mixture = GaussianMixture(components, covariance_type="diag", random_state=seed)
        # Rounding can turn a tiny variance negative: centre, and use float64 where it fits.
        centre = filled.mean(dim=0)
        precision = torch.float64 if filled.numel() < FLOAT64_UP_TO else None
        filled = filled.sub_(centre).to("cpu", precision)
        with warnings.catch_warnings(), threadpool_limits(torch.get_num_threads()):
            warnings.simplefilter("ignore", ConvergenceWarning)  # too few distinct rows
            mixture.fit(filled.numpy())
        weights, variances[:, live] = mixture.weights_, mixture.covariances_
        means[:, live] = mixture.means_ + centre.cpu().numpy()
    return [torch.tensor(a, dtype=torch.get_default_dtype()) for a in (weights, means, variances)]


class _ExpectedReLU(torch.autograd.Function):
    """E[ReLU(x)] = σ φ(m/σ) + m Φ(m/σ) for x ~ N(m, σ²). Its derivatives are Φ and φ / 2σ."""

    @staticmethod
    def forward(ctx: Any, mean: Tensor, variance: Tensor) -> Tensor:
        inverse = variance.clamp(min=1e-20).rsqrt_()
        ratio = (mean * inverse).mul_(math.sqrt(0.5))
        below = ratio.erf().add_(1).mul_(0.5)
        density = ratio.square_().mul_(-math.log2(math.e)).exp2_().mul_(1 / math.sqrt(2 * math.pi))
        ctx.save_for_backward(below, density, inverse)
        return (mean * below).addcdiv_(density, inverse)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        below, density, inverse = ctx.saved_tensors
        return grad * below, (grad * density).mul_(inverse).mul_(0.5)


class MixtureLayer(Hidden):
    """Σ_k responsibility_k · E[ReLU(S(X_k W + b))], without a components × N × F array."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        super().__init__()
        self.features = features = problem.features
        self.operator, self.width = problem.graph.symmetric, settings["hidden"]
        weights, means, variances = fit_mixture(features, settings["components"], problem.seed)
        self.log_weights = nn.Parameter(weights.log())
        self.means = nn.Parameter(means)
        self.log_variances = nn.Parameter(variances.log())
        self.weight = nn.Parameter(glorot(features.width, self.width))
        self.bias = nn.Parameter(torch.zeros(self.width))

        self.squares = Constant.of_sparse(features.values.power(2), features.device)
        self.observed = features.indicator(features.mask, DENSE_FROM)
        # The gaps 1 − M are `whole` rows of ones less a `part`, or else one of the two alone.
        self.whole: Tensor | None = torch.ones(problem.num_nodes, 1)
        self.part: Constant | None = self.observed
        if features.whole_rows:
            self.whole, self.part = self.whole * ~features.mask, None
        elif features.observed_entries >= DENSE_FROM * features.mask.numel():
            self.whole, self.part = None, features.indicator(~features.mask, DENSE_FROM)

    def over(self, rows: np.ndarray) -> Callable[[], Tensor]:
        operator, nodes = self.operator.rows(rows), len(self.features.mask)
        row_sums = operator.times(torch.ones(nodes, 1)).to(self.features.device)
        filled = self.features.zero_filled.aggregated(operator)
        select = Sparse(sp.eye_array(nodes)).rows(rows)
        x, squares, observed = (
            constant.aggregated(select)
            for constant in (self.features.zero_filled, self.squares, self.observed)
        )
        mixture = MixtureSum(lambda some: self._expectation(operator.rows(some)))

        def hidden() -> Tensor:
            variances = self.log_variances.exp()
            deviance = (
                squares.times_full(variances.reciprocal().T)
                - 2 * x.times_full((self.means / variances).T)
                + observed.times_full((self.means.square() / variances + self.log_variances).T)
            )
            known = filled.times_full(self.weight) + row_sums * self.bias
            responsibilities = (self.log_weights - deviance / 2).softmax(dim=1)
            return mixture(responsibilities, known, variances, self.weight.square())

        return hidden

    def _expectation(self, operator: Sparse) -> Terms:
        to_means, to_variances = self._gaps(operator), self._gaps(Sparse(operator.csr.power(2)))
        return lambda k, known, variances, squared_weight: _ExpectedReLU.apply(
            known[:, None] + to_means(self.means[k], self.weight),
            to_variances(variances[k], squared_weight),
        )

    def _gaps(self, operator: Sparse) -> Callable[[Tensor, Tensor], Tensor]:
        """(values, W) → operator ((1 − M) ⊙ values_k) W, as rows × components × width."""
        whole = None if self.whole is None else operator.times(self.whole).to(self.features.device)
        part = self.part.aggregated(operator) if self.part else None

        def product(values: Tensor, weight: Tensor) -> Tensor:
            terms = [] if whole is None else [whole[:, :, None] * (values @ weight)]
            if part is not None:
                stacked = part.live_rows(values.T)[:, :, None] * part.live_rows(weight)[:, None]
                terms.append((part @ stacked.flatten(1)).unflatten(1, stacked.shape[1:]))
            return terms[0] - terms[1] if len(terms) == 2 else terms[0]

        return product


@Method(
    "gcnmf",
    "GCNMF",
    settings=SETTINGS,
    cost=COST,
    rounding_varies=lambda trial: True,
    look=(WINE, "P"),
)
def fit(problem: Problem, settings: Settings) -> Fit:
    hidden, operator = MixtureLayer(problem, settings), problem.graph.symmetric
    return train(GCN(problem, hidden, operator, settings["dropout"]), problem, settings)
