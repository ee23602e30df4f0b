"""What `predict`, `impute` and `link` share: the options for reading, and the methods' inputs."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

import torch

from goodie.ops.adjacency import Adjacency
from goodie.ops.features import Features
from goodie.tables.graph import NamedGraph, Tables
from goodie.tables.sheet import text_of
from goodie.training.device import pick_device


def several(given: Any) -> tuple[str, ...]:
    """One name or many."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(text_of, given if is_many else [] if given is None else [given]))


def tables_of(keywords: Mapping[str, Any], **changes: Any) -> Tables:
    """From a function's keywords, of which it takes those that say how to read."""
    given = {one.name: keywords[one.name] for one in fields(Tables) if one.name in keywords}
    given |= {name: several(given[name]) for name in ("ignore", "categorical", "missing")}
    ends = given["ends"]
    given["ends"] = several(ends.split(",") if isinstance(ends, str) else ends)
    return Tables(**given | changes)


def inputs_of(own: NamedGraph, device: Any) -> tuple[Adjacency, Features]:
    x = own.encoded.x.astype(torch.empty(0).numpy().dtype, copy=False)
    features = Features.from_sparse(x, pick_device(device), tuple(own.encoded.narrow))
    graph = Adjacency(own.edges, x.shape[0], weights=own.weights, directed=own.is_directed)
    return graph, replace(features, texts=own.encoded.texts)
