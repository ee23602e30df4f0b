"""Traits of text and of direction. Like quilt, they count only where those go with the labels.

Else a serial number in a name, or edges listed from their lower end, would pass for a difference.
"""

import numpy as np
import scipy.sparse as sp

from goodie.fitting.traits import Trait
from goodie.methods.quilt.experts import sparse_ridge
from goodie.methods.quilt.known import Known
from goodie.methods.quilt.trees import telling_balance
from goodie.methods.quilt.views import Views
from goodie.ops.centred import Centred
from goodie.tables.variables import Variable

LIKELY = 2  # standard errors


def of_extras(views: Views, texts: dict[Variable, sp.csr_array], labels: np.ndarray) -> list[Trait]:
    if not (texts or views.ways):
        return []
    known, traits = Known.of(labels, views.degrees), []
    if telling_balance(views, known).size:
        words = "more edges in than out", "more edges out than in"
        traits.append(Trait.of("direction", *words, views.balance[:, 2]))
    for one, x in texts.items():
        traits += _of_text(one, x, known.rows) if _tells(x, known, views.seed) else []
    return traits


def _tells(x: sp.csr_array, known: Known, seed: int) -> bool:
    """Whether the terms of half of the known nodes predict the others' labels."""
    given, y = Centred.of_terms(x[known.rows], known.y.device), known.centred
    one, other = np.array_split(np.random.default_rng(seed).permutation(len(y)), 2)
    hits = (sparse_ridge(given, Known(one, y, one)) * y)[other].sum(dim=1)
    return bool(hits.sum() > LIKELY * hits.norm())


def _of_text(one: Variable, x: sp.csr_array, rows: np.ndarray) -> list[Trait]:
    """Its length, and how much of it is in terms that another known node has too."""
    holders = np.bincount(x[rows].indices, minlength=x.shape[1])
    shared = x @ (holders > 0)
    shared[rows] = x[rows] @ (holders > 1)
    lengths = one.column.mapped([len(text) or np.nan for text in one.column.texts])
    shares = np.where(lengths > 0, shared / x.sum(axis=1).clip(1e-12), np.nan).round(2)
    name = f"'{one.column.name}'"
    return [
        Trait.of(one, f"a shorter {name}", f"a longer {name}", lengths),
        Trait.of(one, f"other words in {name}", "", shares, overlap=2),
    ]
