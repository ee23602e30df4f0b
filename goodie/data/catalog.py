"""The datasets that goodie knows by name, and the shape of a user's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from goodie.errors import choose

_PLANETOID = "https://github.com/kimiyoung/planetoid/raw/master/data"
_BENCHMARK = "https://github.com/shchur/gnn-benchmark/raw/master/data/npz"
_WIKICS = "https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset"
_OGB = "https://snap.stanford.edu/ogb/data/nodeproppred"


@dataclass(frozen=True)
class Size:
    """Enough to estimate a trial's cost before the dataset is there."""

    nodes: int
    edges: int
    features: int


@dataclass(frozen=True)
class Source:
    """Files that `DATA/folder/raw/` holds, or that are downloaded from `url`."""

    reader: str
    folder: str
    url: str
    files: tuple[str, ...]
    structure: str = ""  # `Graph.structure` of a sound copy, where one has been read
    whole: bool = False  # not cut down to the largest component

    def paths(self, folder: Path) -> list[Path]:
        return [folder / "raw" / name for name in self.files]


@dataclass(frozen=True)
class Tables:
    """A user's graph as a node table and an edge table."""

    nodes: Path
    edges: Path
    label: str
    id: str | None = None
    split: str | None = None
    ignore: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dataset:
    name: str
    title: str
    size: Size
    source: Source | Tables | None  # None: generated
    development: int = 1500  # nodes that training and validation share
    settings: Mapping[str, Any] = field(default_factory=dict)  # its defaults, if not the paper's
    notes: tuple[str, ...] = ()  # how a user's tables were read

    def files(self, data: Path | None) -> list[Path]:
        """What it is read from, unless it is generated or downloaded."""
        if isinstance(self.source, Tables):
            return [self.source.nodes, self.source.edges]
        return self.source.paths(data / self.source.folder) if self.source and data else []


def _planetoid(folder: str, structure: str) -> Source:
    parts = ("x", "tx", "allx", "y", "ty", "ally", "graph", "test.index")
    files = tuple(f"ind.{folder.lower()}.{part}" for part in parts)
    return Source("planetoid", folder, _PLANETOID, files, structure)


def _benchmark(folder: str, file: str, structure: str) -> Source:
    return Source("npz", folder, _BENCHMARK, (file,), structure)


_ARXIV_FILES = (
    *(f"{name}.csv.gz" for name in ("edge", "node-feat", "node-label")),
    *(f"num-{name}-list.csv.gz" for name in ("node", "edge")),
    *(f"../split/time/{part}.csv.gz" for part in ("train", "valid", "test")),
)

SYNTHETIC = "synthetic"
DATASETS = {
    dataset.name: dataset
    for dataset in (
        Dataset("cora", "Cora", Size(2485, 5069, 1433), _planetoid("Cora", "a67e4fdb2df5812d")),
        Dataset(
            "citeseer",
            "CiteSeer",
            Size(2120, 3679, 3703),
            _planetoid("CiteSeer", "fcd1e27665c32535"),
        ),
        Dataset(
            "pubmed", "PubMed", Size(19717, 44324, 500), _planetoid("PubMed", "ea8124e1b3e7e2b6")
        ),
        Dataset(
            "wikics",
            "WikiCS",
            Size(11701, 215603, 300),
            Source("wikics", "WikiCS", _WIKICS, ("data.json",), whole=True),
        ),
        Dataset(
            "coauthor-cs",
            "Coauthor CS",
            Size(18333, 81894, 6805),
            _benchmark("CS", "ms_academic_cs.npz", "76223a67eae46fcd"),
            development=5000,
        ),
        Dataset(
            "coauthor-physics",
            "Coauthor Physics",
            Size(34493, 247962, 8415),
            _benchmark("Physics", "ms_academic_phy.npz", "0b672ebffa5fc75d"),
        ),
        Dataset(
            "ogbn-arxiv",
            "OGBN-Arxiv",
            Size(169343, 1157799, 128),
            Source("ogb", "ogbn_arxiv", f"{_OGB}/arxiv.zip", _ARXIV_FILES, whole=True),
        ),
        Dataset(
            "amazon-photo",
            "Amazon Photo",
            Size(7487, 119043, 745),
            _benchmark("Photo", "amazon_electronics_photo.npz", "bfadd045aeaec1ae"),
            settings={"alpha": 0.9, "lambda": 0.001, "contrast": "scaled"},  # chosen on validation
        ),
        Dataset(
            SYNTHETIC,
            "Synthetic graph",
            Size(500, 1500, 64),
            None,
            development=250,
            settings={"lambda": 0.1, "max_epochs": 200, "patience": 30},
        ),
    )
}


def dataset_named(name: str) -> Dataset:
    return DATASETS[choose("dataset", name, DATASETS)]
