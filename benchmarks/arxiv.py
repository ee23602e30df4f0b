"""The planner's estimate on a graph with many edges, for which there are no records."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.epochs import short_trial
from benchmarks.growth import measure
from goodie.data.datasets import DATASETS
from goodie.data.graph import TEST, TRAIN, VAL, Graph
from goodie.errors import UserError
from goodie.records.store import Store
from goodie.study import cost, memory
from goodie.study.derived import embedding_path

NETWORKS = "mlp gcn gcn-nm gcnmf pagnn node2vec-gnn gcn-lpa correct-smooth fp goodie".split()  # noqa: SIM905
RATES, EPOCHS = (0.5, 0.9999), 7


def arxiv_graph(data):
    """OGBN-Arxiv's edges, labels and split, with Gaussian noise for its features."""
    if not (data and (folder := data / "arxiv-structure").is_dir()):
        raise UserError("This needs --data DIR, with the tables in DIR/arxiv-structure.")
    nodes, edges = (pd.read_csv(folder / f"{name}.csv.gz") for name in ("nodes", "edges"))
    parts = nodes["split"].map({"train": TRAIN, "val": VAL, "valid": VAL, "test": TEST})
    x = np.random.default_rng(0).normal(size=(len(nodes), DATASETS["ogbn-arxiv"].size.features))
    return Graph.of(edges.to_numpy().T, nodes["label"], x, parts)


def arxiv(data, device):
    """An epoch on OGBN-Arxiv's edges with synthetic features, uniform mask, and its estimate."""
    graph = arxiv_graph(data)
    yield "Method", "Missing rate", "Epoch, s", "Estimate, s", "Ratio", "Peak, MB", "Asks for, MB"
    with tempfile.TemporaryDirectory() as folder:
        walks = embedding_path(graph, "node2vec", 0, store := Store(Path(folder)))
        walks.parent.mkdir(parents=True)
        np.save(walks, graph.features[:, :64].toarray())  # noise costs an epoch the same
        for rate, method in product(RATES, NETWORKS):
            took, _, _, peak = measure(device, graph, "ogbn-arxiv", method, rate, EPOCHS, store)
            trial = short_trial(DATASETS["ogbn-arxiv"], method, rate, EPOCHS)
            guess, asked = cost.epoch_seconds(trial), memory.trial_megabytes(trial)
            times = (f"{seconds:.2f}" for seconds in (took, guess, took / guess))
            yield method, rate, *times, f"{peak:,.0f}", f"{asked:,}"
