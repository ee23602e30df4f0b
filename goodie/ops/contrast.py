"""The pseudo-label contrastive losses. What depends on the labels alone is prepared once."""

import math
from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor

from goodie.ops.partition import LogPartition
from goodie.ops.products import Sparse


def _classes(labels: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Each node's class, numbered without the empty ones, and the classes' sizes."""
    _, member_of, sizes = np.unique(labels.cpu().numpy(), return_inverse=True, return_counts=True)
    return member_of, sizes


def _class_sums(member_of: np.ndarray, weights: np.ndarray) -> Sparse:
    return Sparse(sp.csr_array((weights, (member_of, np.arange(len(member_of))))))


class PseudoCon:
    """mean_i (1 / |P(i)|) Σ_{p ∈ P(i)} w_i w_p (logsumexp_{a ≠ i} s_ia − s_ip).

    Here s = cosine / τ, and P(i) holds the other nodes with i's label. A pair's weight is a
    product, so the s_ip term comes from class sums in O(N·d). `without` has disjoint groups of
    nodes, and the pairs within each of them are left out.
    """

    def __init__(
        self,
        labels: Tensor,
        confidence: Tensor,
        tau: float,
        *,
        signed: bool = False,
        without: Sequence[Tensor] = (),
    ) -> None:
        self.tau = tau
        member_of, sizes = _classes(labels)
        per_positive = np.where(sizes > 1, 1 / np.maximum(sizes - 1, 1), 0)[member_of]
        terms = [(1, confidence)] + [(-1, confidence * group) for group in without]
        anchor, own = np.zeros((2, len(labels)))
        self.sums: list[tuple[int, Sparse]] = []
        for sign, weights in terms:
            w = weights.detach().cpu().double().numpy()
            anchor += sign * per_positive * w * (np.bincount(member_of, w)[member_of] - w)
            own += sign * per_positive * w * w
            self.sums.append((sign, _class_sums(member_of, w * np.sqrt(per_positive))))
        self.log_partition = LogPartition(torch.as_tensor(anchor).to(confidence), tau, signed)
        self.own = torch.as_tensor(own).to(confidence)

    def __call__(self, z: Tensor) -> Tensor:
        if len(z) < 2:
            return z.sum() * 0
        length = torch.linalg.vector_norm(z, dim=1)
        inverse = length.clamp(min=1e-12).reciprocal()
        unit = z * inverse[:, None]
        # A class sum's square holds every pair of the class, and each node paired with itself.
        pairs = sum(sign * (sums @ unit).square().sum() for sign, sums in self.sums)
        positives = (pairs - self.own @ (length * inverse).square()) / self.tau
        return (self.log_partition(unit) - positives) / len(z)


class ScaledPseudoCon:
    """mean_c Σ_k (logsumexp_{b ≠ c} s_cb − s_ck), between the classes' weighted mean embeddings.

    With `repulsion_only` it is the first term alone, which is Σ_c logsumexp_{b ≠ c} s_cb.
    """

    def __init__(
        self, labels: Tensor, confidence: Tensor, tau: float, *, repulsion_only: bool = False
    ) -> None:
        self.tau, self.repulsion_only = tau, repulsion_only
        member_of, sizes = _classes(labels)
        self.means = _class_sums(member_of, confidence.detach().cpu().numpy() / sizes[member_of])

    def __call__(self, z: Tensor) -> Tensor:
        prototypes = F.normalize(self.means @ z, dim=1)
        if len(prototypes) < 2:
            return prototypes.sum() * 0
        similarity = prototypes @ prototypes.T / self.tau
        itself = torch.eye(len(prototypes), dtype=torch.bool, device=z.device)
        others = similarity.masked_fill(itself, -math.inf).logsumexp(dim=1, keepdim=True)
        return others.sum() if self.repulsion_only else (others - similarity).sum(dim=1).mean()
