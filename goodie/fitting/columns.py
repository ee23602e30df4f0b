"""Fills each column with a quilt of its own, whose features are the other columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from goodie.fitting.classes import Learner
from goodie.fitting.folds import HeldOut
from goodie.fitting.gaps import levelled
from goodie.fitting.numbers import regress
from goodie.fitting.shift import Shift, find_shift
from goodie.fitting.traits import of_columns, of_degrees
from goodie.methods.quilt.views import Views
from goodie.tables.dummies import dummy_sets, single_one
from goodie.tables.encoding import NUMBERS, Variable
from goodie.tables.graph import NamedGraph
from goodie.tables.labels import MOST_CLASSES

GIVEN = "given values"


@dataclass(frozen=True)
class Guess:
    variable: Variable
    values: np.ndarray  # for each row
    held: HeldOut  # such values, for cells that were hidden
    shift: Shift
    is_dummy: bool = False  # its values fit those of the other flags of a set


def fill_each(
    views: Views, own: NamedGraph, targets: list[Variable], on_start: Callable[[str], None]
) -> Iterator[Guess]:
    """A set of dummies is one category, and has one model."""
    sets = {one: tuple(some) for some in dummy_sets(own.variables) for one in some}
    units = list(dict.fromkeys(sets.get(one, (one,)) for one in targets))
    traits = of_degrees(views.graph) + of_columns(own.variables)
    for number, unit in enumerate(units, 1):
        on_start(f"column {number} of {len(units)}")
        x = np.column_stack([one.by_row for one in unit])
        y = np.where((x == 1).any(axis=1), (x == 1).argmax(axis=1), np.nan) if unit[1:] else x[:, 0]
        others = np.flatnonzero(~np.isin(own.encoded.owners, [*map(own.variables.index, unit)]))
        features = levelled(views.features.columns(others), known := ~np.isnan(y), views.seed)[0]
        useful = [trait for trait in traits if trait.topic not in unit]
        shift = find_shift(views.graph, useful, known, views.seed, GIVEN)
        if unit[0].kind == NUMBERS:
            fitted = regress(views.seeing(features), y)
            yield Guess(unit[0], fitted.predictions, fitted.held, shift)
            continue
        common = pd.Series(y).value_counts().head(MOST_CLASSES)
        if common.iloc[0] == 1:  # nothing can be learned, nor held out
            continue
        learner = Learner(views.graph, features, common.index.get_indexer(y), views.seed)
        answer, values = learner.answer("auto"), common.index.to_numpy()
        if unit[1:]:
            spread = np.eye(len(unit))[values.astype(int)]
            held = replace(answer.held, answers=answer.held.answers @ spread)
            guesses = _dummies(unit, x, answer.probabilities @ spread, held, shift, views.seed)
            yield from (guess for guess in guesses if guess.variable in targets)
        else:
            held = replace(answer.held, answers=values[answer.held.answers.argmax(axis=1)])
            yield Guess(unit[0], values[answer.probabilities.argmax(axis=1)], held, shift)


def _dummies(
    flags: tuple[Variable, ...],
    x: np.ndarray,
    p: np.ndarray,
    held: HeldOut,
    shift: Shift,
    seed: int,
) -> Iterator[Guess]:
    """A held-out row is shown as much of the set as a row with a real gap in that flag."""
    gaps, filled = np.isnan(x), single_one(p, x)
    for at in np.flatnonzero(gaps.any(axis=0)):
        hidden = np.random.default_rng(seed).choice(gaps[gaps[:, at]], len(held.rows))
        said = single_one(held.answers, np.where(hidden, np.nan, filled[held.rows]))
        given = ~gaps[held.rows, at]
        scored = HeldOut(held.rows[given], said[given, at])
        yield Guess(flags[at], filled[:, at], scored, shift, is_dummy=True)
