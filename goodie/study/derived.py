"""What a study keeps beside its records: random-walk embeddings, and t-SNE coordinates."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from goodie.data.graph import Graph
from goodie.files import atomic, digest, write_text
from goodie.methods import METHODS
from goodie.methods.baselines.skipgram import embed
from goodie.records.store import Store

MOST_POINTS = 3000


def embedding_path(graph: Graph, kind: str, seed: int, store: Store) -> Path:
    return store.embedding_path(digest(graph.structure, kind, METHODS[kind].revision, seed))


def embedding(graph: Graph, kind: str, seed: int, store: Store | None) -> np.ndarray:
    """Computed once for a graph and seed, and then shared."""
    if store is None:
        return embed(graph, kind, seed)
    path = embedding_path(graph, kind, seed, store)
    with suppress(FileNotFoundError, ValueError, EOFError):  # absent or damaged: compute it
        return np.load(path)
    vectors = embed(graph, kind, seed)
    with atomic(path) as draft:
        np.save(draft, vectors)
    return vectors


def project(store: Store, key: str, z: np.ndarray, labels: np.ndarray) -> None:
    """Kept, so that drawing needs no dataset."""
    from sklearn.manifold import TSNE

    sample = np.sort(np.random.default_rng(0).permutation(len(z))[:MOST_POINTS])
    tsne = TSNE(perplexity=min(30, len(sample) / 4), random_state=0)
    points = zip(labels[sample], tsne.fit_transform(z[sample]), strict=True)
    rows = (f"{key},{label},{x:.1f},{y:.1f}\n" for label, (x, y) in points)
    write_text(store.projection_path(key), "".join(rows))
