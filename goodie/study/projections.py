"""t-SNE coordinates of Z. They are kept beside the records, so that drawing needs no dataset."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from goodie.files import write_text
from goodie.study.store import Store

MOST_POINTS = 3000
_HEADER = "key,label,x,y\n"


def project(store: Store, key: str, z: np.ndarray, labels: np.ndarray) -> None:
    from sklearn.manifold import TSNE

    sample = np.sort(np.random.default_rng(0).permutation(len(z))[:MOST_POINTS])
    tsne = TSNE(perplexity=min(30, len(sample) / 4), random_state=0)
    points = zip(labels[sample], tsne.fit_transform(z[sample]), strict=True)
    rows = (f"{key},{label},{x:.1f},{y:.1f}\n" for label, (x, y) in points)
    write_text(store.projection_path(key), "".join(rows))


def gather(store: Store, keys: list[str], path: Path) -> None:
    """From the store into one file."""
    parts = (part for key in keys if (part := store.projection_path(key)).exists())
    write_text(path, _HEADER + "".join(part.read_text() for part in parts))


def split(path: Path) -> dict[str, str]:
    """That file's part for each key."""
    parts: dict[str, str] = defaultdict(str)
    for row in path.read_text().splitlines(keepends=True)[1:] if path.exists() else ():
        parts[row.partition(",")[0]] += row
    return parts
