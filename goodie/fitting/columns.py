"""Fills each column with a quilt of its own, whose features are the other columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from goodie.fitting.classes import Learner
from goodie.fitting.extra_traits import of_extras
from goodie.fitting.folds import HeldOut
from goodie.fitting.gaps import levelled
from goodie.fitting.numbers import regress
from goodie.fitting.ranges import with_ranges
from goodie.fitting.shift import Shift, find_shift
from goodie.fitting.traits import of_columns, of_degrees
from goodie.methods.quilt.views import Views
from goodie.tables.dummies import dummy_sets, single_one
from goodie.tables.graph import NamedGraph
from goodie.tables.labels import MOST_CLASSES
from goodie.tables.variables import Variable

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
        y = _category(x) if unit[1:] else x[:, 0]
        others = views.features.columns(own.features_but(unit))
        features = levelled(others, ~np.isnan(y), views.seed)[0]
        useful = [trait for trait in traits if trait.topic not in unit]
        shifts = {}
        for one in (one for one in unit if one in targets):
            known = ~np.isnan(values := one.by_row)
            values = values if one.is_amount else pd.factorize(values)[0].clip(max=MOST_CLASSES)
            compared = useful + of_extras(views, own.terms, values)
            shifts[one] = find_shift(views.graph, compared, known, views.seed, GIVEN)
        if (one := unit[0]).is_amount:
            fitted = regress(views.seeing(features), y)
            shift = with_ranges(shifts[one], own.variables, y)
            yield Guess(one, fitted.predictions, fitted.held, shift)
            continue
        common = pd.Series(y).value_counts().head(MOST_CLASSES)
        if common.iloc[0] == 1:  # nothing can be learned, nor held out
            continue
        labels = common.index.get_indexer(y)
        learner = Learner(views.graph, features, labels, views.seed).for_tables()
        answer, values = learner.answer("auto"), common.index.to_numpy()
        if unit[1:]:
            spread = np.eye(len(unit))[values.astype(int)]
            held = replace(answer.held, answers=answer.held.answers @ spread)
            filled = single_one(answer.probabilities @ spread, x)
            for flag, shift in shifts.items():
                scored = _held_flag(x, at := unit.index(flag), held, views.seed)
                yield Guess(flag, filled[:, at], scored, shift, is_dummy=True)
        else:
            held = replace(answer.held, answers=values[answer.held.answers.argmax(axis=1)])
            yield Guess(one, values[answer.probabilities.argmax(axis=1)], held, shifts[one])


def _category(x: np.ndarray) -> np.ndarray:
    """The place of each row's 1, where it is given or only one gap is left for it."""
    is_sure = (x == 1).any(axis=1) | (np.isnan(x).sum(axis=1) == 1)
    return np.where(is_sure, single_one(np.zeros(x.shape), x).argmax(axis=1), np.nan)


def _held_flag(x: np.ndarray, at: int, held: HeldOut, seed: int) -> HeldOut:
    """A held-out row is shown as much of its set as a row with a real gap in that flag."""
    gaps, truth = np.isnan(x), single_one(held.answers, x[held.rows])
    hidden = np.random.default_rng(seed).choice(gaps[gaps[:, at]], len(held.rows))
    said = single_one(held.answers, np.where(hidden, np.nan, truth))
    is_given = ~gaps[held.rows, at]
    return HeldOut(held.rows[is_given], said[is_given, at])
