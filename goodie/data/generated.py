"""A seeded synthetic graph whose edges and features both carry the class."""

import numpy as np

from goodie.data.graph import Graph


def generate(
    nodes: int = 500,
    features: int = 64,
    classes: int = 4,
    degree: int = 6,
    homophily: float = 0.6,
    seed: int = 0,
) -> Graph:
    """A planted partition with 0/1 features, of which each class favours its own share.

    An edge is drawn inside a class with probability `homophily`, and else between any two nodes.
    """
    random = np.random.RandomState(seed)  # its stream is frozen across NumPy releases
    labels = np.arange(nodes) % classes
    sources = np.repeat(np.arange(nodes), degree // 2)
    classmates = random.randint(nodes // classes, size=len(sources)) * classes + labels[sources]
    anyone = random.randint(nodes, size=len(sources))
    targets = np.where(random.rand(len(sources)) < homophily, classmates, anyone)
    favoured = np.arange(features) % classes == labels[:, None]
    x = random.rand(nodes, features) < np.where(favoured, 0.4, 0.08)
    return Graph.of(np.stack([sources, targets]), labels, x)
