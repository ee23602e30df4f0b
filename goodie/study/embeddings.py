"""Random-walk embeddings, computed once for a graph and seed and then shared."""

from contextlib import suppress

import numpy as np

from goodie.data.graph import Graph
from goodie.files import atomic, digest
from goodie.methods.registry import METHODS
from goodie.study.store import Store


def embedding(graph: Graph, kind: str, seed: int, store: Store | None) -> np.ndarray:
    from goodie.methods.skipgram import embed

    if store is None:
        return embed(graph, kind, seed)
    path = store.embedding_path(digest(graph.structure, kind, METHODS[kind].revision, seed))
    with suppress(FileNotFoundError, ValueError, EOFError):  # absent or damaged: compute it
        return np.load(path)
    vectors = embed(graph, kind, seed)
    with atomic(path) as draft:
        np.save(draft, vectors)
    return vectors
