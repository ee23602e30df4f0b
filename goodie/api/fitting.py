"""`goodie.fit`: a label for every node of a PyG `Data`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from goodie.api.inputs import as_features, as_graph, as_labels, as_mask
from goodie.api.selection import CHOICES, COMPARED, ENOUGH_HELD_OUT, FOLDS, Selection
from goodie.errors import UserError, choose
from goodie.methods import METHODS
from goodie.training.device import pick_device
from goodie.training.folds import folds

if TYPE_CHECKING:
    from torch_geometric.data import Data


@dataclass(frozen=True)
class Result:
    predictions: Tensor  # N class numbers
    probabilities: Tensor  # N × C
    embeddings: Tensor | None  # N × hidden: GOODIE's Z
    attention: Tensor | None  # N × 2: GOODIE's weights on the label and the feature branch
    method: str
    settings: dict[str, Any]
    held_out_accuracy: dict[str, float]  # in percent, for each method that was tried
    held_out: int  # the number of labels behind those
    weights: dict[str, float] = field(default_factory=dict)  # of quilt's experts


def fit(
    data: Data,
    method: str = "goodie",
    *,
    seed: int = 0,
    device: str | torch.device | None = None,
    on_start: Callable[[str], None] = lambda stage: None,
    **settings: Any,
) -> Result:
    """Train `goodie`, `lp` or `fp`, with `auto` the best of them, or our own method `quilt`.

    `data.x` may have NaN or be absent. The labels in `data.train_mask` are trained on: without
    one, all of `data.y` that are not negative. Those in `data.val_mask` choose α and stop the
    training. Without that mask, folds of the training labels do, and a last fit uses them all.
    Quilt fits its experts' weights on them instead, and averages its folds. No other label is
    read. `settings` are those of `goodie run --set`, with `lambda_` for λ.
    """
    if getattr(data, "y", None) is None:
        raise UserError("data.y is missing. It holds a class for each node, or -1 if unknown.")
    if not (isinstance(seed, Integral) and 0 <= seed < 2**32):
        raise UserError(f"seed must be a whole number from 0, and not {seed!r}.")
    seed, labels = int(seed), as_labels(data.y)
    home, labels = labels.device, labels.cpu()
    nodes, place = len(labels), pick_device(device or home)
    x = torch.empty(nodes, 0) if getattr(data, "x", None) is None else data.x
    if len(x) != nodes:
        raise UserError(f"data.x has {len(x)} rows and data.y has {nodes}.")
    features = as_features(x, torch.get_default_dtype(), place)

    method = choose("method", method, ("auto", *CHOICES))
    usable = [name for name in CHOICES if len(features.live) or not METHODS[name].needs_features]
    if method not in ("auto", *usable):
        raise UserError(f"{method} needs features, and there are none. Use {' or '.join(usable)}.")
    methods = [name for name in usable if name in COMPARED] if method == "auto" else [method]
    known = {k: v for name in methods for k, v in METHODS[name].settings_for("node").items()}
    given = {choose("setting", key.rstrip("_"), sorted(known)): v for key, v in settings.items()}
    changes = {key: known[key].parse(key, value) for key, value in given.items()}

    train, val = _known_nodes(data, labels)
    y = np.where(np.isin(np.arange(nodes), [*train, *val]), labels.numpy(), -1)
    parts = [(train, val)] if len(val) else folds(y, train, seed, FOLDS, ENOUGH_HELD_OUT)
    if not parts:
        raise UserError("There are too few labels to hold out: no class has two. Give a val_mask.")
    graph = as_graph(getattr(data, "edge_index", None), nodes)
    selection = Selection(graph, features, y, parts, seed, changes, on_start)
    at_once = METHODS[methods[0]].folds_itself
    tried = (
        [selection.at_once(method, (train, val))] if at_once else [*selection.candidates(methods)]
    )
    best = max(tried, key=lambda candidate: candidate.accuracy)

    final, chosen = best.fits[0], dict(best.settings)
    if not (len(val) or at_once):
        on_start(f"{best.method}, on all labels")
        chosen |= {"max_epochs": best.epochs} if final.epochs else {}
        final = selection.train(best.method, chosen, (train, val))
    scores, are_shares = final.scores.detach(), METHODS[best.method].scores == "shares"
    probabilities = _shares(scores, y[train]) if are_shares else scores.softmax(dim=1)

    def returned(tensor: Tensor | None) -> Any:
        return None if tensor is None else tensor.detach().to(home)

    return Result(
        returned(probabilities.argmax(dim=1)),
        returned(probabilities),
        returned(final.embedding),
        returned(final.attention),
        best.method,
        chosen,
        {candidate.method: candidate.accuracy for candidate in tried},
        best.held_out,
        dict(final.chosen),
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


def _shares(scores: Tensor, known: np.ndarray) -> Tensor:
    """Rows that sum to 1. A node that no label reaches gets the classes' shares of the labels."""
    prior = torch.as_tensor(np.bincount(known, minlength=scores.shape[1])).to(scores)
    scores = torch.where(scores.any(dim=1, keepdim=True), scores, prior)
    return scores / scores.sum(dim=1, keepdim=True)
