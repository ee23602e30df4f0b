"""Predicting a number: its scale, its loss, and the interval around an answer."""

import numpy as np
from scipy.optimize import nnls

SHRINK = 1  # the penalty on the weights, in labels
COVERAGE = 0.9
RESIDUALS_A_BAND, MOST_BANDS = 150, 5


class NumberTask:
    """`y` is NaN where unknown."""

    def __init__(self, y: np.ndarray) -> None:
        self.known = np.flatnonzero(~np.isnan(y))
        self.strata = np.zeros(len(y), dtype=int)  # folds are drawn without regard to the values
        self._low, self._scale = y[self.known].min(), np.ptp(y[self.known]) or 1
        self._z = (y - self._low) / self._scale
        self._deviation = self._z[self.known].std() or 1

    def standard(self, train: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The labels of `rows`, in deviations from the mean of `train`."""
        return (self._z[rows] - self._z[train].mean()) / self._deviation

    def in_units(self, train: np.ndarray, standard: np.ndarray) -> np.ndarray:
        """No answer lies outside the range of the labels."""
        z = self._z[train]
        said = (z.mean() + self._deviation * standard).clip(z.min(), z.max())
        return self._low + self._scale * said


def least_squares(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The weights from 0 up, one for each column, that minimise the squared error."""
    count = scores.shape[1]
    penalised = np.vstack([scores, SHRINK**0.5 * np.eye(count)])
    return nnls(penalised, np.concatenate([targets, np.zeros(count)]), maxiter=1000)[0]


def effective_size(weights: np.ndarray) -> float:
    """The number of equal weights that would be as precise (Kish, 1965)."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def conformal(
    predictions: np.ndarray, said: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """2 × N: how far intervals reach below and above the predictions.

    That is the held-out errors' quantiles, within bands of like predictions.
    """
    count = min(MOST_BANDS, int(effective_size(weights)) // RESIDUALS_A_BAND)
    limits = np.quantile(said, np.arange(1, count) / max(1, count))
    bands, reach = np.searchsorted(limits, predictions), np.empty((2, len(predictions)))
    for band in np.unique(bands):
        near = np.searchsorted(limits, said) == band
        # Ties and weights can thin a band.
        near |= not near.any() or effective_size(weights[near]) <= RESIDUALS_A_BAND / 2
        below, above = _ends((truth - said)[near], weights[near])
        reach[:, bands == band] = [[max(-below, 0)], [max(above, 0)]]
    return reach


def _ends(errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """With equal weights, they are at the ranks p (n + 1)."""
    order, size = np.argsort(errors), effective_size(weights)
    shares = weights[order] / weights.sum()
    ranks = size * (shares.cumsum() - shares / 2) + 0.5
    return np.interp(np.array([1 - COVERAGE, 1 + COVERAGE]) / 2 * (size + 1), ranks, errors[order])
