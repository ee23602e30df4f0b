"""A logarithmic opinion pool: softmax(Σ w_e · scores_e), with one weight for each expert."""

import numpy as np
import torch
from torch import Tensor

MOST_STEPS = 50
KNEE = 0.2  # c below
MANY_CLASSES, DRAWN = 64, 32
MOST_PASSES, SETTLED = 6, 0.1  # the latter is how far the last pass moves a weight


def pool_weights(
    scores: Tensor,
    labels: Tensor,
    defaults: np.ndarray,
    penalty: float,
    below_zero: np.ndarray | float = 0,
) -> np.ndarray:
    """The w that minimises the summed log-loss + `penalty` Σ 2c √((w_e − default_e)² + c²).

    That is a square near the default and linear far from it, so a default that is plainly wrong
    gives way, as one for alike neighbours must where they differ. A negative weight also costs
    `below_zero` w_e².
    `scores` is experts × nodes × classes. Of many classes, a node has evidence for only a few.
    """
    if scores.shape[2] <= MANY_CLASSES:
        return newton(scores, labels, defaults, penalty, below_zero, defaults)
    w, first = defaults, torch.zeros_like(labels)
    noise = 1 - torch.rand(scores.shape[1:], generator=torch.Generator().manual_seed(0))
    for _ in range(MOST_PASSES):
        few, offsets = _drawn(scores, labels, w, noise.to(scores))
        before, w = w, newton(few, first, defaults, penalty, below_zero, w, offsets)
        if np.abs(w - before).max() < SETTLED:
            return w
    return newton(scores, labels, defaults, penalty, below_zero, w)


def _drawn(scores: Tensor, labels: Tensor, w: np.ndarray, noise: Tensor) -> tuple[Tensor, Tensor]:
    """Each node's label and a priority sample of its other classes (Duffield et al., 2007).

    Half of the priority is by the probabilities under `w`, and half is even, in case `w` is far
    off. A class's offset is minus the log of its chance to be drawn.
    """
    logits = torch.tensordot(torch.as_tensor(w).to(scores), scores, 1)
    p = logits.scatter_(1, labels[:, None], -torch.inf).softmax(dim=1)
    priorities = p.add_(1 / p.shape[1]).scatter_(1, labels[:, None], torch.inf)
    keys, kept = (priorities / noise).topk(DRAWN + 1)
    offsets = (keys[:, -1:] / priorities.gather(1, kept := kept[:, :-1])).clamp_(min=1).log_()
    return scores.gather(2, kept.expand(len(scores), -1, -1)), offsets.T


def newton(
    scores: Tensor,
    labels: Tensor,
    defaults: np.ndarray,
    penalty: float,
    below_zero: np.ndarray | float,
    start: np.ndarray,
    offsets: Tensor | float = 0,
) -> np.ndarray:
    """The loss is convex, so few steps are needed. `offsets` to the logits are classes × nodes."""
    scores = scores.transpose(1, 2).double().contiguous()  # sums over classes then add whole rows
    flat = scores.flatten(1)
    of_labels = scores.gather(1, labels.expand(len(scores), 1, -1)).sum((1, 2)).cpu().numpy()

    def logits(w: np.ndarray) -> Tensor:
        return (torch.as_tensor(w).to(flat) @ flat).view(scores.shape[1:]).add_(offsets)

    def distances(w: np.ndarray) -> np.ndarray:
        return np.hypot(w - defaults, KNEE)

    def walls(w: np.ndarray) -> np.ndarray:
        return below_zero * (w < 0)

    def loss(w: np.ndarray) -> float:
        log_loss = float(logits(w).logsumexp(dim=0).sum()) - of_labels @ w
        return log_loss + 2 * penalty * KNEE * distances(w).sum() + walls(w) @ w**2

    w, now = start, loss(start)
    for _ in range(MOST_STEPS):
        weighted = scores * logits(w).softmax(dim=0)
        expected = weighted.sum(dim=1)
        ease = KNEE / distances(w)
        pull = 2 * penalty * ease * (w - defaults) + 2 * walls(w) * w
        slope = expected.sum(dim=1).cpu().numpy() - of_labels + pull
        curvature = (weighted.flatten(1) @ flat.T - expected @ expected.T).cpu().numpy()
        step = np.linalg.solve(curvature + np.diag(2 * penalty * ease**3 + 2 * walls(w)), -slope)
        if -slope @ step < 1e-3 and np.array_equal(walls(w + step), walls(w)):
            return w + step
        while (then := loss(w + step)) > now + 1e-9:
            step /= 2
        w, now = w + step, then
    return w
