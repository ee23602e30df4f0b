"""DeepWalk (Perozzi et al., 2014) and node2vec (Grover and Leskovec, 2016) embeddings."""

import numpy as np
import scipy.sparse as sp

from goodie.data.graph import Graph

WALKS_PER_NODE = 10
WALK_LENGTH = 20
RETURN_AND_IN_OUT = {"deepwalk": (1.0, 1.0), "node2vec": (1.0, 0.5)}  # p and q


def random_walks(graph: Graph, p: float, q: float, random: np.random.Generator) -> np.ndarray:
    """All walks advance together. The bias comes from rejection, so no table of edges is built."""
    alone = np.setdiff1d(np.arange(graph.nodes), graph.edges)  # these walk on the spot
    ends = np.hstack([graph.edges, graph.edges[::-1], [alone, alone]])
    links = sp.csr_array((np.ones(ends.shape[1], bool), tuple(ends)), (graph.nodes,) * 2)
    degrees, highest = np.diff(links.indptr), max(1 / p, 1, 1 / q)

    steps = [np.concatenate([random.permutation(graph.nodes) for _ in range(WALKS_PER_NODE)])]
    while len(steps) < WALK_LENGTH:
        following, waiting = np.empty_like(steps[-1]), np.arange(len(steps[-1]))
        while len(waiting):
            here = steps[-1][waiting]
            following[waiting] = there = links.indices[
                links.indptr[here] + random.integers(degrees[here])
            ]
            if len(steps) == 1:
                break
            before = steps[-2][waiting]
            weight = np.select([there == before, links[before, there]], [1 / p, 1], 1 / q)
            waiting = waiting[random.random(len(waiting)) * highest >= weight]
        steps.append(following)
    return np.stack(steps, axis=1)


def embed(graph: Graph, kind: str, seed: int) -> np.ndarray:
    from gensim.models import Word2Vec

    walks = random_walks(graph, *RETURN_AND_IN_OUT[kind], np.random.default_rng(seed))
    names = np.arange(graph.nodes).astype(str).astype(object)
    model = Word2Vec(
        names[walks].tolist(),
        vector_size=64,
        window=10,
        sg=1,
        negative=5,
        epochs=5,
        min_count=1,
        sample=0,
        workers=1,  # more would not be repeatable
        seed=seed,
    )
    return np.asarray(model.wv[names.tolist()])
