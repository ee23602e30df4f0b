"""The baselines on dense matrices, straight from their formulas."""

import math
from itertools import pairwise

import torch
import torch.nn.functional as F
from scipy.sparse.csgraph import shortest_path
from torch import nn
from torch_geometric.nn import GCNConv, SAGEConv

from benchmarks import plain
from benchmarks.plain import Conv, Plain, glorot


def adjacency(problem):
    a = torch.eye(problem.num_nodes)
    a[tuple(problem.edge_index)] = 1
    return a


def symmetric(problem):
    scale = adjacency(problem).sum(1).rsqrt()
    return scale[:, None] * adjacency(problem) * scale


def observed(problem):
    """The zero-filled features and their mask."""
    return problem.x.nan_to_num(), (~problem.x.isnan()).to(torch.get_default_dtype())


def spread(problem, known, alpha, step="residual"):
    s, y = symmetric(problem), known
    for _ in range(50):
        if step == "residual":
            y = (alpha * s @ y + (1 - alpha) * known).clamp(0, 1)
        else:
            y = torch.where(known.any(1, keepdim=True), known, alpha * s @ y)
    return y


def neighbour_mean(problem):
    a, (x, m) = adjacency(problem), observed(problem)
    return torch.where(m > 0, x, ((a @ x) / (a @ m)).nan_to_num())


def hops(problem, sources):
    distances = torch.as_tensor(shortest_path(adjacency(problem).numpy(), unweighted=True))
    nearest = torch.where(sources[None] > 0, distances[:, :, None], torch.inf).amin(1)
    return nearest.nan_to_num(posinf=0).to(torch.get_default_dtype())


def diffuse(problem, x, m, trust):
    a, filled = adjacency(problem), x
    for _ in range(100):
        filled = torch.where(m > 0, x, a @ (trust * filled) / (a @ trust))
    return filled


def pcfi(problem):
    x, m = observed(problem)
    trust = 0.9 ** hops(problem, m)
    x = diffuse(problem, x, m, trust)
    varies = x.std(0) > 1e-7
    correlation = (x.T.corrcoef().nan_to_num() * varies * varies[:, None]).fill_diagonal_(0)
    return x + (1 - trust) * ((trust * (x - x.mean(0))) @ correlation)


def fisf(problem):
    x, m = observed(problem)
    filled = diffuse(problem, x, m, 0.9 ** hops(problem, m))
    if m.all():
        return filled
    for column in sorted(filled.var(0).argsort(stable=True)[: int(0.7 * x.shape[1])].tolist()):
        position, value = torch.rand(2)
        if len(gaps := (m[:, column] == 0).nonzero()):
            synthetic = torch.zeros(len(x), 1)
            synthetic[gaps[int(position * len(gaps))]] = 1
            mask = m[:, [column]] + synthetic
            trust = 0.9 ** hops(problem, mask) * 0.9 ** hops(problem, synthetic)
            filled[:, [column]] = diffuse(problem, x[:, [column]] + value * synthetic, mask, trust)
    return filled


class MLP(Plain):
    def __init__(self, problem, settings):
        super().__init__()
        self.x, width = problem.x.nan_to_num(), settings["hidden"]
        first = nn.Linear(self.x.shape[1], width)
        last = nn.Linear(width, problem.num_classes)
        self.layers = nn.Sequential(first, nn.ReLU(), nn.BatchNorm1d(width), last)

    def forward(self):
        return self.layers(self.x)


class PaGNN(Plain):
    def __init__(self, problem, settings):
        super().__init__()
        self.s, (x, m) = symmetric(problem), observed(problem)
        self.x = self.s.sum(1, keepdim=True) * ((self.s @ x) / (self.s @ m)).nan_to_num()
        self.first = nn.Linear(x.shape[1], settings["hidden"])
        self.weight = glorot(settings["hidden"], problem.num_classes)
        self.bias = nn.Parameter(torch.zeros(problem.num_classes))

    def forward(self):
        return self.s @ self.first(self.x).relu() @ self.weight + self.bias


class TwoLayers(Plain):
    def __init__(self, problem, settings):
        super().__init__()
        self.problem, (self.x, self.m), width = problem, observed(problem), settings["hidden"]
        self.first, self.second = glorot(self.x.shape[1], width), glorot(width, problem.num_classes)
        self.first_bias = nn.Parameter(torch.zeros(width))
        self.second_bias = nn.Parameter(torch.zeros(problem.num_classes))


class GCNLPA(TwoLayers):
    def __init__(self, problem, settings):
        super().__init__(problem, settings)
        self.logits = nn.Parameter(torch.zeros(len(self.x), len(self.x)))

    def forward(self):
        w = self.w = self.logits.masked_fill(adjacency(self.problem) == 0, -torch.inf).softmax(1)
        return (
            w @ (w @ self.x @ self.first + self.first_bias).relu() @ self.second + self.second_bias
        )

    def penalty(self):
        train = self.problem.train_mask
        y = self.w.matrix_power(5) @ self.problem.one_hot(train)
        return F.cross_entropy(y[train], self.problem.y[train])


class GCNMF(TwoLayers):
    def __init__(self, problem, settings, mixture):
        super().__init__(problem, settings)
        weights, means, variances = mixture
        self.log_weights, self.means = nn.Parameter(weights.log()), nn.Parameter(means)
        self.log_variances = nn.Parameter(variances.log())

    def forward(self):
        s, x, m = symmetric(self.problem), self.x, self.m
        means, variances = self.means[:, None], self.log_variances.exp()[:, None]
        mean = s @ ((m * x + (1 - m) * means) @ self.first + self.first_bias)
        deviation = (s.square() @ ((1 - m) * variances) @ self.first.square()).clamp(1e-20).sqrt()
        ratio = mean / deviation
        density = (-ratio.square() / 2).exp() / math.sqrt(2 * math.pi)
        expected = deviation * density + mean * torch.special.ndtr(ratio)
        likelihood = (m * torch.distributions.Normal(means, variances.sqrt()).log_prob(x)).sum(2)
        responsibilities = (self.log_weights[:, None] + likelihood).softmax(0)
        return s @ (responsibilities[:, :, None] * expected).sum(0) @ self.second + self.second_bias


class ThreeLayers(Plain):
    def __init__(self, x, problem, settings):
        super().__init__()
        self.x, operator = x, plain.symmetric(problem.edge_index, len(x))
        widths = [x.shape[1], settings["hidden"], settings["hidden"], problem.num_outputs]
        self.layers = nn.ModuleList(Conv(*shape, operator) for shape in pairwise(widths))

    def forward(self):
        return self.layers[2](self.layers[1](self.layers[0](self.x).relu()).relu())


class ResGNN(Plain):
    """PyG's convolutions beside a linear residual, with weights drawn in the package's order."""

    def __init__(self, x, problem, settings):
        super().__init__()
        self.x, self.edges, width = x, problem.edge_index, settings["hidden"]
        self.layers, self.residuals = nn.ModuleList(), nn.ParameterList()
        for shape in pairwise([x.shape[1], *[width] * settings["layers"]]):
            messages = glorot(*shape).data.T.contiguous()
            self.residuals.append(glorot(*shape))
            with torch.random.fork_rng():
                if settings["convolution"] == "gcn":
                    (layer := GCNConv(*shape, bias=False)).lin.weight.data = messages
                else:
                    layer = SAGEConv(*shape, root_weight=False, bias=False)
                    layer.lin_l.weight.data = messages
            self.layers.append(layer)
        norm = nn.BatchNorm1d if settings["normalisation"] == "batch" else nn.LayerNorm
        self.norms = nn.ModuleList(norm(width) for _ in self.layers)
        self.output = nn.Linear(width, problem.num_outputs)

    def forward(self):
        h = self.x
        for layer, residual, norm in zip(self.layers, self.residuals, self.norms, strict=True):
            h = norm(layer(h, self.edges) + h @ residual).relu()
        return self.output(h)


class SAGE(Plain):
    """PyG's layers, with weights drawn in the package's order."""

    def __init__(self, problem, settings):
        super().__init__()
        self.x, self.edges = torch.cat(observed(problem), dim=1), problem.edge_index
        widths = [self.x.shape[1], settings["hidden"], problem.num_outputs]
        weights = [[glorot(*shape) for _ in range(2)] for shape in pairwise(widths)]
        self.layers = nn.ModuleList(SAGEConv(*shape) for shape in pairwise(widths))
        for layer, (own, around) in zip(self.layers, weights, strict=True):
            layer.lin_r.weight.data = own.data.T.contiguous()
            layer.lin_l.weight.data = around.data.T.contiguous()
            nn.init.zeros_(layer.lin_l.bias)

    def forward(self):
        return self.layers[1](self.layers[0](self.x, self.edges).relu(), self.edges)
