"""A logarithmic opinion pool: softmax(Σ w_e · scores_e), with one weight for each expert."""

import numpy as np
import torch
from torch import Tensor

MOST_STEPS = 50


def pool_weights(
    scores: Tensor, labels: Tensor, below_zero: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """The w that minimises the summed log-loss + Σ w_e², times `below_zero` where w_e < 0.

    `scores` is experts × nodes × classes. The loss is convex, and Newton's method needs few steps.
    """
    scores = scores.transpose(1, 2).double().contiguous()  # sums over classes then add whole rows
    flat = scores.flatten(1)
    of_labels = scores.gather(1, labels.expand(len(scores), 1, -1)).sum((1, 2)).cpu().numpy()

    def logits(w: np.ndarray) -> Tensor:
        return (torch.as_tensor(w).to(flat) @ flat).view(scores.shape[1:])

    def penalties(w: np.ndarray) -> np.ndarray:
        return np.where(w < 0, below_zero, 1)

    def loss(w: np.ndarray) -> float:
        return float(logits(w).logsumexp(dim=0).sum()) - of_labels @ w + penalties(w) @ w**2

    w, now = start, loss(start)
    for _ in range(MOST_STEPS):
        weighted = scores * logits(w).softmax(dim=0)
        expected = weighted.sum(dim=1)
        slope = expected.sum(dim=1).cpu().numpy() - of_labels + 2 * penalties(w) * w
        curvature = (weighted.flatten(1) @ flat.T - expected @ expected.T).cpu().numpy()
        step = np.linalg.solve(curvature + np.diag(2 * penalties(w)), -slope)
        if -slope @ step < 1e-3 and np.array_equal(penalties(w + step), penalties(w)):
            return w + step
        while (then := loss(w + step)) > now + 1e-9:
            step /= 2
        w, now = w + step, then
    return w
