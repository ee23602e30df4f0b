"""Brings a user's columns to the size that a network's weights start at."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from goodie.ops.features import Features

LARGEST, FAINTEST = 10, 0.01  # the value and the deviation past which a network can't use a column


def on_one_scale(features: Features) -> Features:
    """A column that is far from unit size is scaled, and centred unless sparse."""
    x, width = features.values.astype(float), features.width
    if not x.nnz:
        return features
    counts = np.broadcast_to(features.mask.count_nonzero(dim=0).numpy().clip(1), width)
    means, largest = x.sum(axis=0) / counts, abs(x).max(axis=0).toarray().ravel()
    zeros = counts - np.bincount(x.indices, minlength=width)
    squares = np.bincount(x.indices, (x.data - means[x.indices]) ** 2, width) + zeros * means**2
    deviations = np.sqrt(squares / counts)
    is_odd = (largest > LARGEST) | (deviations < FAINTEST)
    centred = is_odd & (2 * zeros < counts) & (deviations > 1e-7 * largest)
    scales = np.where(centred, deviations, np.where(largest > LARGEST, largest, 1))
    if (scales == 1).all():
        return features
    seen = sp.csr_array(features.mask.expand(x.shape)[:, np.flatnonzero(centred)].numpy())
    shifts = seen @ sp.diags_array(means, format="csr")[np.flatnonzero(centred)]
    values = (x - shifts) @ sp.diags_array(1 / scales)
    return replace(
        features, values=sp.csr_array(values, dtype=features.values.dtype).sorted_indices()
    )
