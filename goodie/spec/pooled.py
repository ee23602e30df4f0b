"""The settings for one set of labels: those of `goodie.fit`, and of a trial with pooled labels."""

from typing import Any

from goodie.spec.method import Method
from goodie.spec.settings import SHARED

MOST_EXACT = 5000  # nodes; past this the exact loss would take most of the time
DEFAULTS: dict[str, Any] = {name: setting.default for name, setting in SHARED.items()}
DEFAULTS |= {"learning_rate": 0.01, "max_epochs": 300, "patience": 100}
_EXACT, _SCALED = {"contrast": "exact", "lambda": 0.1}, {"contrast": "scaled", "lambda": 0.001}


def pooled_defaults(method: Method, nodes: int) -> dict[str, Any]:
    """A list holds the values that folds of the labels choose from."""
    loss = _EXACT if nodes <= MOST_EXACT else _SCALED
    grid = {name: [*some] if some[1:] else some[0] for name, some in method.user_grid.items()}
    return method.defaults("node", DEFAULTS | loss) | grid
