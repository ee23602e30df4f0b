"""The parts of a split, and the splits that we draw for a dataset that has none."""

from dataclasses import dataclass

import numpy as np

from goodie.data.graph import TEST, TRAIN, VAL


@dataclass(frozen=True)
class Split:
    train: np.ndarray
    val: np.ndarray
    test: np.ndarray


def stratified(labels: np.ndarray, count: int) -> np.ndarray:
    """`count` rows of `Graph.parts`, each 70 / 10 / 20 within every class."""
    parts = np.empty((count, len(labels)), np.int8)
    for seed, row in enumerate(parts):
        random = np.random.RandomState(seed)
        for label in np.unique(labels):
            members = random.permutation(np.flatnonzero(labels == label))
            cuts = [round(share * len(members)) for share in (0.7, 0.8)]
            for part, some in zip((TRAIN, VAL, TEST), np.split(members, cuts), strict=True):
                row[some] = part
    return parts
