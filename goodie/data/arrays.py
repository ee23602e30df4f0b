"""A graph in one `.npz`, in the layout of Platonov et al. (ICLR 2023)."""

from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from goodie.data.graph import TEST, TRAIN, UNLABELLED, VAL, Graph
from goodie.errors import UserError

_NEEDED = ("node_features", "edges")
_MASKS = {"train_masks": TRAIN, "val_masks": VAL, "test_masks": TEST}


@dataclass(frozen=True)
class Arrays:
    """A user's file, as a dataset's source."""

    path: Path

    def files(self, data: Path | None) -> list[Path]:
        return [self.path]

    def load(self, title: str, data: Path | None) -> Graph:
        return read_arrays(self.path)


def read_arrays(path: Path) -> Graph:
    try:
        with np.load(path) as file:
            return _graph({name.lower(): file[name] for name in file})
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    except (ValueError, TypeError, EOFError, BadZipFile) as error:
        raise UserError(f"{path} is not an .npz of plain arrays: {error}") from None


def _graph(arrays: dict[str, np.ndarray]) -> Graph:
    has_splits = any("mask" in name for name in arrays)
    if absent := [
        name
        for name in (*_NEEDED, *(["node_labels", *_MASKS] if has_splits else []))
        if name not in arrays
    ]:
        raise UserError(f"it has no array '{absent[0]}', but {', '.join(arrays) or 'none'}.")
    x, has_labels = arrays["node_features"], "node_labels" in arrays  # links need none
    labels = _whole(arrays, "node_labels").squeeze() if has_labels else np.full(x.shape[:1], -1)
    if x.ndim != 2 or labels.shape != x.shape[:1]:
        raise UserError(
            f"node_features is {x.shape} and node_labels {labels.shape}, not N × F and N."
        )
    if x.dtype.kind not in "biuf" or (np.abs(x, dtype=float) > np.finfo(np.float32).max).any():
        raise UserError("node_features must be finite numbers, with NaN for a missing value.")
    known = labels >= 0
    classes, codes = np.unique(labels[known], return_inverse=True)
    if has_labels and len(classes) < 2:
        raise UserError("node_labels has fewer than two classes.")
    labels = np.full(len(labels), UNLABELLED)
    labels[known] = codes
    edges = _whole(arrays, "edges")
    if edges.ndim != 2 or 2 not in edges.shape or ((edges < 0) | (edges >= len(x))).any():
        raise UserError(f"edges must be E × 2 node numbers, from 0 to {len(x) - 1}.")
    parts = _parts(arrays, known) if has_splits else None
    return Graph.of(edges.T if edges.shape[1] == 2 else edges, labels, x.astype("float32"), parts)


def _whole(arrays: dict[str, np.ndarray], name: str) -> np.ndarray:
    values = arrays[name]
    if values.dtype.kind not in "biuf" or (values % 1 != 0).any():
        raise UserError(f"{name} must be whole numbers.")
    return values.astype(np.int64)


def _parts(arrays: dict[str, np.ndarray], known: np.ndarray) -> np.ndarray:
    given = [np.atleast_2d(arrays[name]) for name in _MASKS]
    given = [mask if mask.shape[-1] == len(known) else mask.T for mask in given]  # as PyG has them
    if any(m.shape != (len(given[0]), len(known)) or not np.isin(m, (0, 1)).all() for m in given):
        raise UserError(f"{', '.join(_MASKS)} must each be splits × {len(known)} true or false.")
    masks = np.stack(given).astype(bool)
    if not masks.any(axis=2).all():
        raise UserError("a split has no training, no validation or no test node.")
    if len(wrong := np.argwhere(masks.sum(axis=0) > known)):
        cause = "is in two parts" if known[wrong[0, 1]] else "has no label"
        raise UserError("in split {}, node {} {}.".format(*wrong[0], cause))
    return np.tensordot(list(_MASKS.values()), masks, 1)
