"""Least squares and leading subspaces, for matrices that are only known by their products."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from goodie.ops.products import matmul, transposed_matmul

Product = Callable[[Tensor], Tensor]
MOST_STEPS = 200
TOLERANCE = 1e-4  # of each column's residual, relative to the column


def conjugate_gradients(product: Product, targets: Tensor, tolerance: float = TOLERANCE) -> Tensor:
    """Solves A X = `targets` for a positive definite A, every column at its own pace."""
    x, residual, direction = torch.zeros_like(targets), targets, targets
    energy = residual.square().sum(dim=0)
    enough = tolerance**2 * energy
    for _ in range(MOST_STEPS):
        if not (open_columns := energy > enough).any():
            break
        image = product(direction)
        step = torch.where(open_columns, energy / (direction * image).sum(dim=0), 0)
        x, residual = x + step * direction, residual - step * image
        before, energy = energy, residual.square().sum(dim=0)
        direction = residual + torch.where(open_columns, energy / before, 0) * direction
    return x


def kernel_ridge(kernel: Product, targets: Tensor, penalty: float) -> Tensor:
    """The dual weights (K + `penalty` I)⁻¹ `targets`."""
    return conjugate_gradients(lambda a: kernel(a) + penalty * a, targets)


def ridge(z: Tensor, rows: np.ndarray, targets: Tensor, penalty: float) -> Tensor:
    """Z W, fitted on `rows`. The penalty is in units of their mean squared length."""
    given = z[rows]
    square = _gram(given)
    square.diagonal().add_(penalty * square.trace() / len(rows) + 1e-12)
    moments = transposed_matmul(given, targets).cpu().double()
    return matmul(z, torch.linalg.solve(square, moments).to(z))


def ridge_of_others(z: Tensor, targets: Tensor, damping: float) -> Tensor:
    """Ridge regression on all rows of the centred Z, less each row's part in its own answer."""
    white = whitened(z - z.mean(dim=0), damping)
    leverage = white.norm(dim=1, keepdim=True).square()
    return matmul(white, transposed_matmul(white, targets)) - leverage * targets


def whitened(z: Tensor, damping: float = 1e-6) -> Tensor:
    """Z (ZᵀZ + δ I)^-½, where δ is `damping` × the mean eigenvalue.

    Unlike a QR factor, it has no sign to choose, and doesn't blow up a direction that Z lacks.
    """
    values, vectors = torch.linalg.eigh(_gram(z))
    inverse = (values.clamp(min=0) + damping * values.mean() + 1e-30).rsqrt()
    return matmul(z, (vectors * inverse @ vectors.T).to(z))


def leading(product: Product, start: Tensor, passes: int) -> Tensor:
    """Subspace iteration: orthonormal columns that lean towards A's leading eigenvectors."""
    for _ in range(passes):
        start = whitened(product(start))
    return start


def principal(z: Tensor, count: int) -> Tensor:
    """Z along its `count` longest axes, each turned one fixed way."""
    axes = torch.linalg.eigh(_gram(z))[1][:, -count:]
    return matmul(z, (axes * axes.sum(dim=0).sign()).to(z))


def _gram(z: Tensor) -> Tensor:
    """ZᵀZ, in double precision and on the CPU, where it is factored."""
    blocks = (rows.double() for rows in z.split(2**15))
    return torch.stack([rows.T @ rows for rows in blocks]).sum(dim=0).cpu()
