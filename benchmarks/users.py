"""Graphs as users have them: a node table with few labels, an edge table, and the truth."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from goodie.data.datasets import DATASETS
from goodie.paths import ROOT
from goodie.records import provenance
from goodie.study.runner import hardware

MEASURED = ROOT / "results" / "measured"
BUILT_IN = ("cora", "citeseer", "pubmed")
LABELLED, BLANKED = 0.1, 0.3  # of a built-in dataset's nodes and cells
ENDS = ["source", "target"]
PEOPLE = "POP_ESTIMATE_2016"  # a column of us-counties


@dataclass(frozen=True)
class Case:
    name: str
    nodes: pd.DataFrame
    edges: pd.DataFrame
    truth: pd.DataFrame  # for scoring only: the labels, and the columns that have gaps

    @property
    def is_number(self):
        return self.truth["label"].dtype.kind in "if"

    @property
    def asked(self):
        """True for the unlabelled nodes that have a true label."""
        return self.nodes["label"].isna() & self.truth["label"].notna()

    @cached_property
    def links(self):
        """The undirected adjacency, in the order of the rows."""
        ends = (pd.Index(self.nodes["id"]).get_indexer(self.edges[end]) for end in ENDS)
        a = sp.csr_array((np.ones(len(self.edges)), tuple(ends)), shape=(len(self.nodes),) * 2)
        return (a + a.T) > 0

    def labelled(self, rows, column="label"):
        """With the true values of `column` on those rows, as its only label."""
        truth = self.truth[column]
        label = truth.where(truth.index.isin(rows))
        nodes = self.nodes.drop(columns=column).copy().assign(label=label)
        return replace(self, nodes=nodes, truth=self.truth.assign(label=truth))

    def first(self, order, column="label"):
        """With as many labels as before, on the first nodes of `order` that have a true one."""
        order = order[self.truth[column].notna().to_numpy()[order]]
        return self.labelled(order[: self.nodes["label"].count()], column)


def built_in(data):
    for name in BUILT_IN:
        graph, random = DATASETS[name].load(data), np.random.default_rng(0)
        truth = pd.DataFrame(graph.features.toarray()).add_prefix("f")
        nodes = truth.mask(random.random(truth.shape) < BLANKED)
        truth["label"] = [f"c{label}" for label in graph.labels]
        nodes["label"] = truth["label"].where(random.random(graph.nodes) < LABELLED)
        edges = pd.DataFrame(graph.edges.T, columns=ENDS)
        yield Case(name, nodes.rename_axis("id").reset_index(), edges, truth)


def in_folder(data):
    """Each `tables/NAME` of the data, with nodes.csv.gz, edges.csv.gz and truth.csv.gz.

    The truth's second column is the label.
    """
    for folder in sorted(data.glob("tables/*")) if data else ():
        nodes, edges, truth = (
            pd.read_csv(folder / f"{name}.csv.gz") for name in ("nodes", "edges", "truth")
        )
        names = {truth.columns[1]: "label"}
        truth = truth.set_index("id").loc[nodes["id"]].reset_index()
        truth = truth[truth.columns.intersection(nodes.columns)]
        yield Case(folder.name, nodes.rename(columns=names), edges, truth.rename(columns=names))


def recorded(name, records, device):
    """Writes them beside the measured study's, and reads them back as the docs' test does."""
    frame = pd.DataFrame(records).assign(hardware=hardware(device), commit=provenance.commit())
    frame.to_csv(MEASURED / f"{name}.csv", index=False, float_format="%.6g")
    return pd.read_csv(MEASURED / f"{name}.csv")
