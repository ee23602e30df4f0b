"""The datasets that goodie knows by name."""

import csv
from dataclasses import replace
from pathlib import Path
from typing import Any

from goodie.data.download import Download
from goodie.paths import PACKAGE, PUBLISHED
from goodie.spec.dataset import Dataset, Size, SplitRule

_PLANETOID = "https://github.com/kimiyoung/planetoid/raw/master/data"
_BENCHMARK = "https://github.com/shchur/gnn-benchmark/raw/master/data/npz"
_WIKICS_URL = "https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset"
_PLATONOV = "https://github.com/yandex-research/heterophilous-graphs/raw/a431395/data"
_FERRINI = "https://github.com/francescoferrini/gnnmim/raw/a84241b/data"
_ARXIV_URL = "https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip"
_ARXIV_FILES = (
    *(f"{name}.csv.gz" for name in ("edge", "node-feat", "node-label")),
    *(f"num-{name}-list.csv.gz" for name in ("node", "edge")),
    *(f"../split/time/{part}.csv.gz" for part in ("train", "valid", "test")),
)
_WIKICS = Download(
    *("wikics", "WikiCS", _WIKICS_URL, ("data.json",)),
    whole=True,
    class_sizes=(295, 413, 492, 667, 780, 865, 1424, 1933, 2153, 2679),
)
_ARXIV = Download(
    *("ogb", "ogbn_arxiv", _ARXIV_URL, _ARXIV_FILES, "ece20e8b6c978a02"),
    whole=True,
    split_sizes=(90941, 29799, 48603),
)
_SIX_DIGITS = ("7359aa939adc556c", -32.13014)  # the copy of PubMed behind the committed records
# Of the whole content, with the features. Those of WikiCS and OGBN-Arxiv have not been read.
_FINGERPRINTS = {
    "cora": "35e00f06096ca581",
    "citeseer": "3cfcca2c3017706c",
    "pubmed": _SIX_DIGITS[0],
    "coauthor-cs": "77297bc24c5d81d8",
    "coauthor-physics": "7bd2ad5cf49c0937",
    "amazon-photo": "147c6f9b77128348",
    "actor": "7009caf9ba24ae6f",
    "chameleon": "d5d9ce56d43c1e2b",
    "minesweeper": "228171a6d4c9e132",
    "tolokers": "621dcdf35363f001",
    "air": "9bf54aea50b28677",
    "electric": "9cf733483ca1d055",
}


class Generated:
    def files(self, data: Path | None) -> list[Path]:
        return [PACKAGE / "data" / "generated.py"]

    def load(self, title: str, data: Path | None) -> Any:
        from goodie.data.generated import generate

        return generate()


def _planetoid(title: str, size: Size, structure: str, **more: Any) -> Dataset:
    parts = ("x", "tx", "allx", "y", "ty", "ally", "graph", "test.index")
    names = tuple(f"ind.{title.lower()}.{part}" for part in parts)
    source = Download("planetoid", title, _PLANETOID, names, structure, **more)
    return Dataset(title.lower(), title, size, source)


def _shchur(title: str, size: Size, file: str, structure: str, *split: Any) -> Dataset:
    source = Download("npz", title.split()[1], _BENCHMARK, (f"{file}.npz",), structure)
    return Dataset(title.lower().replace(" ", "-"), title, size, source, *split)


def _with_splits(title: str, size: Size, file: str, structure: str, **more: Any) -> Dataset:
    """A whole graph with ten splits. The exact loss would take minutes a trial on the larger."""
    reader, url = ("arrays", _PLATONOV) if file.endswith(".npz") else ("pickled", _FERRINI)
    source = Download(reader, title, url, (file,), structure, whole=True)
    settings = {"contrast": "scaled"} if size.nodes > 5000 else {}
    return Dataset(title.lower(), title, size, source, None, settings, **more)


def _as_published(dataset: Dataset) -> Dataset:
    """With the paper's settings, if it has any for this dataset."""
    for row in csv.DictReader((PUBLISHED / "hyperparameters.csv").read_text("utf-8").splitlines()):
        if row["dataset"] == dataset.name:
            settings: dict[str, Any] = {name: float(row[name]) for name in ("alpha", "tau")}
            settings["lambda"] = float(row["lambda_uniform"])
            settings["contrast"] = "scaled" if row["scaled"] == "true" else "exact"
            by_mask = {"structural": {"lambda": float(row["lambda_structural"])}}
            return replace(dataset, settings=settings, by_mask=by_mask)
    return dataset


def _with_checks(dataset: Dataset) -> Dataset:
    if not isinstance(source := dataset.source, Download):
        return dataset
    published = _FINGERPRINTS.get(dataset.name, "")
    return replace(dataset, source=replace(source, size=dataset.size), published=published)


SYNTHETIC = "synthetic"
_CS, _SMALL = SplitRule(development=5000), SplitRule(development=250)
_PHOTO = "amazon_electronics_photo"
_AMAZON = _shchur("Amazon Photo", Size(7487, 119043, 745, 8), _PHOTO, "bfadd045aeaec1ae")
_QUICK = {"lambda": 0.1, "max_epochs": 200, "patience": 30}
_DATASETS = (
    _planetoid("Cora", Size(2485, 5069, 1433, 7), "a67e4fdb2df5812d"),
    _planetoid("CiteSeer", Size(2120, 3679, 3703, 6), "fcd1e27665c32535"),
    _planetoid("PubMed", Size(19717, 44324, 500, 3), "ea8124e1b3e7e2b6", rounded=_SIX_DIGITS),
    Dataset("wikics", "WikiCS", Size(11701, 215603, 300, 10), _WIKICS),
    _shchur("Coauthor CS", Size(18333, 81894, 6805, 15), "ms_academic_cs", "76223a67eae46fcd", _CS),
    _shchur(
        "Coauthor Physics", Size(34493, 247962, 8415, 5), "ms_academic_phy", "0b672ebffa5fc75d"
    ),
    Dataset("ogbn-arxiv", "OGBN-Arxiv", Size(169343, 1157799, 128, 40), _ARXIV, split=None),
    replace(_AMAZON, settings={"alpha": 0.9, "contrast": "scaled"}),  # chosen on validation
    _with_splits("Actor", Size(7600, 26659, 932, 5), "actor.npz", "659b74c1c18691f4"),
    _with_splits(
        "Chameleon", Size(890, 8854, 2325, 5), "chameleon_filtered.npz", "451a6052bd94ebd8"
    ),
    _with_splits(
        "Minesweeper", Size(10000, 39402, 7, 2), "minesweeper.npz", "6e5e49c7f22ba5fb", metric="auc"
    ),
    _with_splits(
        "Tolokers", Size(11758, 519000, 10, 2), "tolokers.npz", "6fd96333110fb7b0", metric="auc"
    ),
    _with_splits("Air", Size(430, 214, 7, 2), "air.pt", "840c53b9005257b7"),
    _with_splits("Electric", Size(2000, 1928, 5, 3), "electric.pt", "37f530f7fa82c220"),
    Dataset(SYNTHETIC, "Synthetic graph", Size(500, 1500, 64, 4), Generated(), _SMALL, _QUICK),
)
DATASETS = {dataset.name: _with_checks(_as_published(dataset)) for dataset in _DATASETS}
