"""At rates 0 and 1 the paper's masks hide the same, so such trials are trained once."""

from collections.abc import Iterable
from dataclasses import replace

from goodie.data.masks import MASKS
from goodie.spec.trial import Trial

_ALIKE = [mask for mask in MASKS.values() if mask.plain_ends]


def equivalent_trials(trial: Trial) -> list[Trial]:
    """The same trial under the other masks that hide just what its own does."""
    others = (mask for mask in _ALIKE if trial.needs_no_mask and mask is not trial.mask)
    return [replace(trial, mask=mask) for mask in others]


def distinct(trials: Iterable[Trial]) -> list[Trial]:
    found = {(replace(t, mask=_ALIKE[0]) if t.needs_no_mask else t).identity: t for t in trials}
    return list(found.values())
