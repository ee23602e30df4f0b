"""Graphs as users have them: a node table with few labels, an edge table, and the truth."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from goodie.data.datasets import DATASETS
from goodie.paths import ROOT
from goodie.records import provenance
from goodie.study.runner import hardware

MEASURED = ROOT / "results" / "measured"
BUILT_IN = ("cora", "citeseer", "pubmed")
LABELLED, BLANKED = 0.1, 0.3  # of a built-in dataset's nodes and cells


@dataclass(frozen=True)
class Case:
    name: str
    nodes: pd.DataFrame
    edges: pd.DataFrame
    truth: pd.DataFrame  # for scoring only: the labels, and the columns that have gaps

    def redrawn(self, seed, column="label"):
        """With as many labels as before, on other nodes and from `column`, as its only label."""
        share = self.nodes["label"].notna().mean()
        kept = np.random.default_rng(seed).permutation(len(self.nodes)) < share * len(self.nodes)
        nodes = self.nodes.drop(columns=column).copy().assign(label=self.truth[column].where(kept))
        return replace(self, nodes=nodes, truth=self.truth.assign(label=self.truth[column]))


def built_in(data):
    for name in BUILT_IN:
        graph, random = DATASETS[name].load(data), np.random.default_rng(0)
        truth = pd.DataFrame(graph.features.toarray()).add_prefix("f")
        nodes = truth.mask(random.random(truth.shape) < BLANKED)
        truth["label"] = [f"c{label}" for label in graph.labels]
        nodes["label"] = truth["label"].where(random.random(graph.nodes) < LABELLED)
        edges = pd.DataFrame(graph.edges.T, columns=["source", "target"])
        yield Case(name, nodes.rename_axis("id").reset_index(), edges, truth)


def in_folder(data):
    """Each `tables/NAME` of the data, with nodes.csv.gz, edges.csv.gz and truth.csv.gz."""
    for folder in sorted(data.glob("tables/*")) if data else ():
        nodes, edges, truth = (
            pd.read_csv(folder / f"{name}.csv.gz") for name in ("nodes", "edges", "truth")
        )
        yield Case(folder.name, nodes, edges, truth.set_index("id").loc[nodes["id"]].reset_index())


def recorded(name, records, device):
    """Writes them beside the measured study's, and reads them back as the docs' test does."""
    frame = pd.DataFrame(records).assign(hardware=hardware(device), commit=provenance.commit())
    frame.to_csv(MEASURED / f"{name}.csv", index=False, float_format="%.6g")
    return pd.read_csv(MEASURED / f"{name}.csv")
