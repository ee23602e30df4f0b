"""Predicting a number: its scale, its loss, and the interval around an answer."""

import numpy as np
import pandas as pd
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


def conformal(predictions: np.ndarray, said: np.ndarray, truth: np.ndarray) -> list[np.ndarray]:
    """The ends of intervals: the held-out errors' quantiles, within bands of like predictions."""
    count = min(MOST_BANDS, len(said) // RESIDUALS_A_BAND)
    limits = np.quantile(said, np.arange(1, count) / max(1, count))
    errors = pd.Series(truth - said).groupby(np.searchsorted(limits, said))
    ends = [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]
    low, high = np.empty((2, len(predictions)))
    bands = np.searchsorted(limits, predictions)
    for band in np.unique(bands):
        near = errors.get_group(band) if band in errors.groups else []
        near = near if len(near) > RESIDUALS_A_BAND / 2 else truth - said  # ties can thin a band
        below, above = np.quantile(near, ends, method="weibull")  # at ranks p (n + 1)
        low[bands == band], high[bands == band] = min(below, 0), max(above, 0)
    return [predictions + low, predictions + high]
