"""GOODIE and FP + GCN as one would first write them in PyG: the tests' oracle and the baseline.

It shares no code with the package. Weights are drawn in the package's order, so that one seed
starts both from the same point.
"""

import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import LabelPropagation, SimpleConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import add_self_loops, degree

aggregate = SimpleConv()


def symmetric(edge_index, nodes):
    return gcn_norm(edge_index, num_nodes=nodes, dtype=torch.get_default_dtype())


def mean(edge_index, nodes):
    edge_index, _ = add_self_loops(edge_index, num_nodes=nodes)
    return edge_index, 1 / degree(edge_index[1], nodes)[edge_index[1]]


def propagate_labels(known, edge_index, alpha):
    edges, weight = symmetric(edge_index, len(known))
    return LabelPropagation(50, alpha)(known, edges, edge_weight=weight)


def propagate_features(x, edge_index):
    operator, observed = symmetric(edge_index, len(x)), ~x.isnan()
    filled = x.nan_to_num()
    for _ in range(40):
        filled = torch.where(observed, x, aggregate(filled, *operator))
    return filled


def pseudocon(z, labels, confidence, tau, pairs=None):
    """`pairs` (N × N) keeps only some of the terms."""
    z, itself = F.normalize(z, dim=1), torch.eye(len(z), dtype=torch.bool, device=z.device)
    similarity = z @ z.T / tau
    log_odds = similarity - similarity.masked_fill(itself, -torch.inf).logsumexp(1, keepdim=True)
    positive = (labels[:, None] == labels) & ~itself
    weight = (positive if pairs is None else positive & pairs) * confidence[:, None] * confidence
    return -((weight * log_odds).sum(1) / positive.sum(1).clamp(min=1)).mean()


def scaled_pseudocon(z, labels, confidence, tau, repulsion_only=False):
    weighted = confidence[:, None] * z
    means = torch.stack([weighted[labels == label].mean(0) for label in labels.unique()])
    prototypes = F.normalize(means, dim=1)
    similarity = prototypes @ prototypes.T / tau
    itself = torch.eye(len(means), dtype=torch.bool, device=z.device)
    others = similarity.masked_fill(itself, -torch.inf).logsumexp(1, keepdim=True)
    if repulsion_only:
        return others.sum()
    return (others - similarity).sum(1).mean()


def glorot(inputs, outputs):
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs)))


class Conv(nn.Module):
    """What `GCNConv` does once its normalisation is cached."""

    def __init__(self, inputs, outputs, operator):
        super().__init__()
        self.operator = operator
        self.weight, self.bias = glorot(inputs, outputs), nn.Parameter(torch.zeros(outputs))

    def forward(self, x):
        return aggregate(x @ self.weight, *self.operator) + self.bias


class Plain(nn.Module):
    def penalty(self):
        """What the last forward pass adds to the loss."""
        return 0


class GCN(Plain):
    def __init__(self, x, edge_index, outputs, settings, normalise=mean):
        super().__init__()
        self.x, self.rate, operator = x, settings["dropout"], normalise(edge_index, len(x))
        self.first = Conv(x.shape[1], settings["hidden"], operator)
        self.second = Conv(settings["hidden"], outputs, operator)

    def forward(self):
        return self.second(F.dropout(self.first(self.x).relu(), self.rate, self.training))


class Goodie(Plain):
    def __init__(self, x, y, edge_index, is_train, outputs, settings):
        super().__init__()
        self.x, self.y, self.is_train, self.settings = x, y, is_train, settings
        normalise = mean if settings["aggregation"] == "mean" else symmetric
        operator, width = normalise(edge_index, len(x)), settings["hidden"]
        self.label_branch = Conv(y.shape[1], width, operator)
        self.feature_branch = Conv(x.shape[1], width, operator)
        self.attention = glorot(width, 1)
        self.classifier = Conv(width * (1 + (settings["fusion"] == "concat")), outputs, operator)
        if settings["fusion"] == "random":
            self.drawn = torch.rand(len(x), 1)
        if settings["fusion"] == "random-half":
            self.drawn = (torch.randperm(len(x)) < len(x) // 2).to(x)[:, None]

    def forward(self):
        branches = [self.label_branch(self.y).relu(), self.feature_branch(self.x).relu()]
        scores = torch.cat([F.leaky_relu(h @ self.attention, 0.3) for h in branches], dim=1)
        match self.settings["fusion"]:
            case "attention":
                self.weights = scores.softmax(dim=1)
            case "random" | "random-half":
                self.weights = torch.cat([self.drawn, 1 - self.drawn], dim=1)
            case fusion:
                self.weights = torch.full_like(scores, 0.5 if fusion == "mean" else 1)
        parts = [self.weights[:, [i]] * branch for i, branch in enumerate(branches)]
        self.z = torch.cat(parts, dim=1) if self.settings["fusion"] == "concat" else sum(parts)
        logits = self.classifier(self.z)
        slope = self.settings["output_slope"] if self.settings["output_activation"] else 1
        return logits if slope == 1 else torch.where(logits > 0, logits, slope * logits)

    def penalty(self):
        z, train, tau = self.z, self.is_train, self.settings["tau"]
        labels = self.y.argmax(dim=1)
        temperature = tau if self.settings["tempered_confidence"] else 1
        confidence = torch.where(train, 1, (self.y / temperature).softmax(dim=1).amax(dim=1))
        match self.settings["contrast"] if self.settings["lambda"] else "none":
            case "none":
                return 0
            case "exact":
                loss = pseudocon(z, labels, confidence, tau)
            case "scaled":
                loss = scaled_pseudocon(z, labels, confidence, tau)
            case "repulsion":
                loss = scaled_pseudocon(z, labels, confidence, tau, repulsion_only=True)
            case "strong-only":
                loss = pseudocon(z, labels, confidence, tau, train[:, None] & train)
            case "neutral":
                loss = pseudocon(z, labels, confidence, tau, train[:, None] != train)
            case "supcon":
                loss = pseudocon(z[train], self.true_labels[train], confidence[train], tau)
            case "weak":
                loss = pseudocon(z, labels, confidence, tau, ~train[:, None] & ~train)
            case "strong":
                loss = pseudocon(z, labels, confidence, tau, train[:, None] | train)
        return self.settings["lambda"] * loss


def goodie(problem, settings, y=None):
    edge_index, is_train = problem.edge_index, problem.train_mask
    if y is None:
        y = propagate_labels(problem.one_hot(is_train), edge_index, settings["alpha"])
    x = propagate_features(problem.x, edge_index)
    model = Goodie(x, y, edge_index, is_train, problem.task.outputs, settings)
    model.true_labels = problem.y
    return model


def fp(problem, settings):
    x = propagate_features(problem.x, problem.edge_index)
    return GCN(x, problem.edge_index, problem.task.outputs, settings)


def train(model, problem, settings, on_epoch=None):
    """The outputs at the best validation epoch, and that epoch."""
    y, is_train, is_val = problem.y, problem.train_mask, problem.val_mask
    optimiser = torch.optim.Adam(model.to(y.device).parameters(), settings["learning_rate"])
    best, best_epoch, outputs = -1, 0, None
    for epoch in range(1, settings["max_epochs"] + 1):
        optimiser.zero_grad()
        loss = F.cross_entropy(model.train()()[is_train], y[is_train]) + model.penalty()
        loss.backward()
        optimiser.step()
        with torch.no_grad():
            logits = model.eval()()
        if (right := int((logits[is_val].argmax(dim=1) == y[is_val]).sum())) > best:
            best, best_epoch, outputs = right, epoch, logits
        if on_epoch:
            on_epoch(epoch)
        if epoch >= best_epoch + settings["patience"]:
            break
    return outputs, best_epoch
