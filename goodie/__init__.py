"""Learning on graphs with missing features: GOODIE (Yun et al., KDD 2025), reproduced.

Tensors follow PyG's conventions, with NaN for a missing value.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goodie.api.fitting import Result as Result
    from goodie.api.fitting import fit as fit
    from goodie.api.functions import propagate_features as propagate_features
    from goodie.api.functions import propagate_labels as propagate_labels
    from goodie.api.functions import pseudocon_loss as pseudocon_loss
    from goodie.api.imputing import impute as impute
    from goodie.api.linking import Links as Links
    from goodie.api.linking import link as link
    from goodie.api.predicting import Prediction as Prediction
    from goodie.api.predicting import predict as predict
    from goodie.errors import UserError as UserError
    from goodie.methods.baselines.gcn import train_gcn as train_gcn
    from goodie.methods.goodie.network import Goodie as Goodie
    from goodie.training.loop import train as train
    from goodie.training.problem import Fit as Fit
    from goodie.training.problem import Problem as Problem

# Imported on first use, so that planning a study and --help don't wait for torch.
_NAMES = {
    "errors": ["UserError"],
    "api.fitting": ["Result", "fit"],
    "api.functions": ["propagate_features", "propagate_labels", "pseudocon_loss"],
    "api.imputing": ["impute"],
    "api.linking": ["Links", "link"],
    "api.predicting": ["Prediction", "predict"],
    "methods.baselines.gcn": ["train_gcn"],
    "methods.goodie.network": ["Goodie"],
    "training.loop": ["train"],
    "training.problem": ["Fit", "Problem"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'goodie' has no attribute '{name}'")
    return getattr(import_module(f"goodie.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
