"""Fills many columns at once, each with a weighted sum of three linear guesses."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from sklearn.utils.extmath import randomized_svd

from goodie.fitting.folds import HeldOut
from goodie.methods.quilt.views import Views
from goodie.tables.encoding import CATEGORIES, FLAGS, Variable
from goodie.tables.graph import NamedGraph

RANK = 64
HELD_OUT = 0.1  # of the cells fit the weights, and as many others are scored


def guesses(views: Views, z: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """3 × N × F: means of the neighbours and of a wider circle, and a low-rank regression."""
    z, found = z * seen, np.empty((3, *z.shape), np.float32)
    for at, spread in enumerate((views.links.times, lambda x: views.diffused(x, 0.85, 5))):
        sums, masses = (
            spread(torch.as_tensor(x).to(views.degrees)).cpu().numpy() for x in (z, seen)
        )
        found[at] = sums / (masses + 0.1 * masses.mean() + 1e-30)
    # Ridge regression of every column on the others, from one decomposition (Steck, 2019).
    _, lengths, axes = randomized_svd(z, min(RANK, *z.shape), n_iter=2, random_state=views.seed)
    kept = lengths**2 / (lengths**2 + np.mean(lengths**2) + 1e-30)
    found[2] = (z @ axes.T * kept) @ axes / (1 - kept @ axes**2).clip(0.01)
    return found


def fill_together(
    views: Views, own: NamedGraph, targets: list[Variable]
) -> Iterator[tuple[np.ndarray, HeldOut]]:
    x, owners = views.features.values.toarray(), own.encoded.owners
    seen = views.features.mask.expand(x.shape).numpy()
    # Whole cells are hidden, or a category's other 0/1 columns would give it away.
    draws = np.random.default_rng(views.seed).random((len(x), len(own.variables)), np.float32)
    fitting, scored = (seen & (draws // HELD_OUT == part)[:, owners] for part in (0, 1))
    shown = seen & ~fitting & ~scored
    means = (x * shown).sum(axis=0) / shown.sum(axis=0, dtype=np.float32).clip(1)
    z = (x - means) * seen

    found = guesses(views, z, shown)
    squares = np.einsum("anf,bnf->fab", found * fitting, found, dtype=float)
    moments = np.einsum("anf,nf->fa", found, z * fitting, dtype=float)
    # Each column's weights lean on those of all columns, as a rare word has few cells to fit them.
    squares, moments = squares + squares.mean(axis=0), moments + moments.mean(axis=0)
    weights = np.linalg.solve(squares + np.eye(3), moments[..., None])[..., 0].astype(np.float32)
    held_out = means + np.einsum("anf,fa->nf", found, weights)
    del found
    final = means + np.einsum("anf,fa->nf", guesses(views, z, seen), weights)

    places = {one: place for place, one in enumerate(own.variables)}
    for one in targets:
        block = np.flatnonzero(owners == places[one])
        rows = np.flatnonzero(scored[:, block[0]])
        values = _decoded(
            one, x[:, block], np.vstack([final[:, block], held_out[np.ix_(rows, block)]])
        )
        yield values[: len(x)], HeldOut(rows, values[len(x) :])


def _decoded(one: Variable, encoded: np.ndarray, said: np.ndarray) -> np.ndarray:
    given = one.by_row
    if one.kind == CATEGORIES:
        values = np.array([pd.Series(given[ones > 0]).mode()[0] for ones in encoded.T])
        return values[said.argmax(axis=1)]
    if one.kind == FLAGS:
        return (said[:, 0] > 0.5).astype(float)
    numbers = np.nanmean(given) + np.nanstd(given) * said[:, 0].astype(float)
    return numbers.clip(np.nanmin(given), np.nanmax(given))
