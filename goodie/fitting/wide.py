"""Fills many columns at once, each with a weighted sum of three linear guesses."""

from collections.abc import Iterator

import numpy as np
import torch
from sklearn.utils.extmath import randomized_svd

from goodie.fitting.columns import GIVEN, Guess
from goodie.fitting.folds import HeldOut
from goodie.fitting.gaps import missing_together, patterns
from goodie.fitting.ranges import with_ranges
from goodie.fitting.shift import Shift, find_shift
from goodie.fitting.traits import comparable, of_columns, of_degrees
from goodie.methods.quilt.views import Views
from goodie.tables.dummies import dummy_sets, single_one
from goodie.tables.graph import NamedGraph
from goodie.tables.variables import Variable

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
    held_out, final = _weighted_sums(views, x, seen, fitting, scored)

    plain = views.features.plain
    blocks = {one: plain[owners[plain] == place] for place, one in enumerate(own.variables)}
    sets = dummy_sets(own.variables)
    for some in sets:
        # A flag that is spelled in words has a feature for no before that for yes.
        noes, ones = ([blocks[one][end] for one in some] for end in (0, -1))
        for said, shown in ((final, seen), (held_out, seen & ~scored)):
            chosen = single_one(said[:, ones], np.where(shown[:, ones], x[:, ones], np.nan))
            said[:, noes], said[:, ones] = 1 - chosen, chosen

    dummies = {one for some in sets for one in some}
    for one, shift in _shifts(views, dict(zip(own.variables, groups, strict=True)), targets):
        rows = np.flatnonzero(scored[:, (block := blocks[one])[0]])
        said = np.vstack([final[:, block], held_out[np.ix_(rows, block)]])
        values, held = np.split(own.encoded.transformers[one].inverse_transform(said), [len(x)])
        yield Guess(one, values, HeldOut(rows, held), shift, one in dummies)


def _weighted_sums(
    views: Views, x: np.ndarray, seen: np.ndarray, fitting: np.ndarray, scored: np.ndarray
) -> list[np.ndarray]:
    """Every cell's guess without the `scored` cells, and with them."""
    shown = seen & ~fitting & ~scored
    means = (x * shown).sum(axis=0) / shown.sum(axis=0, dtype=np.float32).clip(1)
    z = (x - means) * seen
    found = guesses(views, z, shown)
    squares = np.einsum("anf,bnf->fab", found * fitting, found, dtype=float)
    moments = np.einsum("anf,nf->fa", found, z * fitting, dtype=float)
    del found
    # Each column's weights lean on those of all columns, as a rare word has few cells to fit them.
    squares, moments = squares + squares.mean(axis=0), moments + moments.mean(axis=0)
    weights = np.linalg.solve(squares + np.eye(3), moments[..., None])[..., 0].astype(np.float32)
    return [
        means + np.einsum("anf,fa->nf", guesses(views, z, cells), weights)
        for cells in (seen & ~scored, seen)
    ]


def _shifts(
    views: Views, groups: dict[Variable, int], targets: list[Variable]
) -> Iterator[tuple[Variable, Shift]]:
    most = max(FEWEST_COMPARED, COMPARISONS // len(targets))
    degrees = of_degrees(views.graph)
    compared = {one: of_columns([one]) for one in comparable([*groups])[:most]}
    for one in targets:
        others = [other for other in compared if groups[other] != groups[one]]
        traits = degrees + [trait for other in others for trait in compared[other]]
        shift = find_shift(views.graph, traits, ~np.isnan(y := one.by_row), views.seed, GIVEN)
        yield one, with_ranges(shift, others, y) if one.is_amount else shift
