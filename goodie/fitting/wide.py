"""Fills many columns at once, each with a weighted sum of three linear guesses."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from sklearn.utils.extmath import randomized_svd

from goodie.fitting.columns import GIVEN, Guess
from goodie.fitting.folds import HeldOut
from goodie.fitting.gaps import missing_together, patterns
from goodie.fitting.shift import find_shift
from goodie.fitting.traits import of_columns, of_degrees
from goodie.methods.quilt.views import Views
from goodie.tables.dummies import dummy_sets, single_one
from goodie.tables.encoding import CATEGORIES, FLAGS, Variable
from goodie.tables.graph import NamedGraph

RANK = 64
HELD_OUT = 0.1  # of the cells fit the weights, and as many others are scored
COMPARISONS, FEWEST_COMPARED = 3000, 8  # of one column's gaps with another's values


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


def fill_together(views: Views, own: NamedGraph, targets: list[Variable]) -> Iterator[Guess]:
    x, owners = views.features.values.toarray(), own.encoded.owners
    seen = views.features.mask.expand(x.shape).numpy()
    # Whole cells are hidden, or a category's other 0/1 columns would give it away.
    gaps = np.column_stack([np.isnan(one.by_row) for one in own.variables])
    groups, random = missing_together(gaps), np.random.default_rng(views.seed)
    parts = random.random((len(x), groups.max() + 1), np.float32)[:, groups] // HELD_OUT
    alike = patterns(gaps, groups, random)
    fitting, scored = (seen & (alike & (parts == part))[:, owners] for part in (0, 1))
    shown = seen & ~fitting & ~scored
    means = (x * shown).sum(axis=0) / shown.sum(axis=0, dtype=np.float32).clip(1)
    z = (x - means) * seen

    found = guesses(views, z, shown)
    squares = np.einsum("anf,bnf->fab", found * fitting, found, dtype=float)
    moments = np.einsum("anf,nf->fa", found, z * fitting, dtype=float)
    # Each column's weights lean on those of all columns, as a rare word has few cells to fit them.
    squares, moments = squares + squares.mean(axis=0), moments + moments.mean(axis=0)
    weights = np.linalg.solve(squares + np.eye(3), moments[..., None])[..., 0].astype(np.float32)
    del found
    shown = seen & ~scored  # the fewer cells are hidden, the more a scored one is like a gap
    held_out, final = (
        means + np.einsum("anf,fa->nf", guesses(views, z, cells), weights)
        for cells in (shown, seen)
    )

    places = {one: place for place, one in enumerate(own.variables)}
    sets = dummy_sets(own.variables)
    for some in sets:
        block = np.flatnonzero(np.isin(owners, [places[one] for one in some]))
        for said, visible in ((final, seen), (held_out, shown)):
            said[:, block] = single_one(
                said[:, block], np.where(visible[:, block], x[:, block], np.nan)
            )

    degrees = of_degrees(views.graph)
    columns = of_columns(own.variables, max(FEWEST_COMPARED, COMPARISONS // len(targets)))
    group_of: dict[object, int] = dict(zip(own.variables, groups, strict=True))
    for one in targets:
        others = [trait for trait in columns if group_of[trait.topic] != group_of[one]]
        shift = find_shift(views.graph, degrees + others, ~gaps[:, places[one]], views.seed, GIVEN)
        block = np.flatnonzero(owners == places[one])
        rows = np.flatnonzero(scored[:, block[0]])
        values = _decoded(
            one, x[:, block], np.vstack([final[:, block], held_out[np.ix_(rows, block)]])
        )
        held, is_dummy = HeldOut(rows, values[len(x) :]), any(one in some for some in sets)
        yield Guess(one, values[: len(x)], held, shift, is_dummy)


def _decoded(one: Variable, encoded: np.ndarray, said: np.ndarray) -> np.ndarray:
    given = one.by_row
    if one.kind == CATEGORIES:
        values = np.array([pd.Series(given[ones > 0]).mode()[0] for ones in encoded.T])
        return values[said.argmax(axis=1)]
    if one.kind == FLAGS:
        return (said[:, 0] > 0.5).astype(float)
    numbers = np.nanmean(given) + np.nanstd(given) * said[:, 0].astype(float)
    return numbers.clip(np.nanmin(given), np.nanmax(given))
