"""`goodie.fit`: a label for every node of a PyG `Data`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from goodie.api.inputs import as_features, as_graph, as_labels, as_mask, as_seed
from goodie.errors import UserError, choose, enough_memory
from goodie.fitting.classes import CHOICES, Learner
from goodie.methods import METHODS
from goodie.tasks.metrics import accuracy
from goodie.training.device import pick_device

if TYPE_CHECKING:
    from torch_geometric.data import Data

# Class numbers that have no label and still get a column, as 0 does beside 1 and 2.
MOST_UNUSED = 64


@dataclass(frozen=True)
class Result:
    predictions: Tensor  # N class numbers
    probabilities: Tensor  # N × C
    embeddings: Tensor | None  # N × hidden: GOODIE's Z
    attention: Tensor | None  # N × 2: GOODIE's weights on the label and the feature branch
    method: str
    settings: dict[str, Any]
    held_out_accuracy: dict[str, float]  # in percent, under the name of the method
    held_out: int  # the number of labels behind those
    weights: dict[str, float] = field(default_factory=dict)  # of quilt's experts
    classes: Tensor | None = None  # the class of each column of `probabilities`


@enough_memory()
def fit(
    data: Data,
    method: str = "goodie",
    *,
    seed: int = 0,
    device: str | torch.device | None = None,
    on_start: Callable[[str], None] = lambda stage: None,
    **settings: Any,
) -> Result:
    """Give every node of a PyG `Data` a class.

    The labels in `data.train_mask` are trained on: without one, all of `data.y` that are not
    negative. Those in `data.val_mask` choose α and stop the training. Without that mask, folds of
    the training labels do, and a last fit uses them all. Quilt fits its experts' weights on them
    instead, and averages its folds. No other label is read.

    Parameters
    ----------
    data
        With `y` and `edge_index`. `x` may have NaN or be absent, and `edge_weight` is used.
    method
        "goodie", "lp", "fp", our own "quilt", or "auto": quilt or, past its limit, LP.
    seed
        Of the folds and the weights.
    device
        "cpu", "cuda" or "auto". The default is that of `data.y`.
    on_start
        Is called with the name of each stage.
    **settings
        The method's, as for `goodie run --set`, with `lambda_` for λ.

    Example
    -------
    >>> import goodie, torch
    >>> from torch_geometric.datasets import KarateClub
    >>> club = KarateClub()[0]
    >>> club.train_mask = torch.arange(34) % 2 == 0
    >>> goodie.fit(club, "lp", alpha=0.9).predictions.shape
    torch.Size([34])
    """
    if getattr(data, "y", None) is None:
        raise UserError("data.y is missing. It holds a class for each node, or -1 if unknown.")
    seed, labels = as_seed(seed), as_labels(data.y)
    home, labels = labels.device, labels.cpu()
    nodes, place = len(labels), pick_device(device or home)
    x = torch.empty(nodes, 0) if getattr(data, "x", None) is None else data.x
    features = as_features(x, torch.get_default_dtype(), place)
    if len(features.mask) != nodes:
        raise UserError(f"data.x has {len(features.mask)} rows and data.y has {nodes}.")

    method = choose("method", method, CHOICES)
    methods = ["quilt", "lp"] if method == "auto" else [method]
    known = {k: v for name in methods for k, v in METHODS[name].settings_for("node").items()}
    given = {choose("setting", key.rstrip("_"), sorted(known)): v for key, v in settings.items()}
    changes = {key: known[key].parse(key, value) for key, value in given.items()}

    train, val = _known_nodes(data, labels)
    rows, y = np.concatenate([train, val]), np.full(nodes, -1)
    used, y[rows] = np.unique(labels.numpy()[rows], return_inverse=True)
    graph = as_graph(getattr(data, "edge_index", None), nodes, getattr(data, "edge_weight", None))
    learner = Learner(graph, features, y, seed, val, changes, on_start)
    answer = learner.answer(method)

    unused = used[-1] + 1 - len(used)
    classes = used if unused > max(MOST_UNUSED, len(used)) else np.arange(used[-1] + 1)
    probabilities = np.zeros((nodes, len(classes)), answer.probabilities.dtype)
    probabilities[:, np.searchsorted(classes, used)] = answer.probabilities

    def returned(values: Any) -> Any:
        return None if values is None else torch.as_tensor(values).detach().to(home)

    return Result(
        returned(classes[probabilities.argmax(axis=1)]),
        returned(probabilities),
        returned(answer.fit.embedding),
        returned(answer.fit.attention),
        answer.method,
        dict(answer.settings),
        {answer.method: 100 * accuracy(y[answer.held.rows], answer.held.answers.argmax(axis=1))},
        len(answer.held.rows),
        dict(answer.fit.chosen),
        returned(classes),
    )


def _known_nodes(data: Data, labels: Tensor) -> tuple[np.ndarray, np.ndarray]:
    def mask(name: str, default: Tensor) -> Tensor:
        given = getattr(data, name, None)
        return default if given is None else as_mask(given, len(labels), name).cpu()

    labelled, nobody = labels >= 0, torch.zeros(len(labels), dtype=torch.bool)
    val = mask("val_mask", nobody) & labelled
    train = mask("train_mask", ~val & ~mask("test_mask", nobody)) & labelled
    if not train.any():
        raise UserError("No training node has a label.")
    if (train & val).any():
        raise UserError("train_mask and val_mask share a node.")
    return np.flatnonzero(train), np.flatnonzero(val)
