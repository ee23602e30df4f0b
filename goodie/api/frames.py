"""What `predict` and `impute` share: the options for reading, and the methods' inputs."""

from collections.abc import Iterable
from typing import Any

import torch

from goodie.errors import choose
from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.tables.graph import NamedGraph, Tables
from goodie.tables.sheet import text_of
from goodie.training.device import pick_device

_SINGLE = ("id", "weight", "encoding")
_SEVERAL = ("ends", "ignore", "categorical", "missing")


def several(given: Any) -> tuple[str, ...]:
    """One name or many."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(text_of, given if is_many else [] if given is None else [given]))


def tables_of(nodes: Any, edges: Any, options: dict[str, Any], **more: Any) -> Tables:
    options = {choose("option", name, _SINGLE + _SEVERAL): given for name, given in options.items()}
    if isinstance(options.get("ends"), str):
        options["ends"] = options["ends"].split(",")
    options |= {name: several(options.get(name)) for name in _SEVERAL}
    return Tables(nodes, edges, **options, **more)


def inputs_of(own: NamedGraph, device: Any) -> tuple[Adjacency, Features]:
    x = own.encoded.x.astype(torch.empty(0).numpy().dtype, copy=False)
    features = Features.from_sparse(x, pick_device(device), tuple(own.encoded.narrow))
    return Adjacency(own.edges, x.shape[0], weights=own.weights), features
