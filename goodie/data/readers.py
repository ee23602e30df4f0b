"""The official file formats, through PyG's and OGB's readers. None of them writes anything.

The dataset classes are avoided: they write caches beside the data, and OGB's asks questions.
"""

import contextlib
import io
import json
import sys
import warnings
from pathlib import Path

import numpy as np

from goodie.data.arrays import read_arrays
from goodie.data.graph import TEST, TRAIN, VAL, Graph
from goodie.data.splits import stratified


def _planetoid(files: list[Path]) -> Graph:
    from torch_geometric.io import read_planetoid_data

    data = read_planetoid_data(str(files[0].parent), files[0].name.split(".")[1])
    return Graph.of(data.edge_index.numpy(), data.y.numpy(), data.x.numpy())


def _npz(files: list[Path]) -> Graph:
    from torch_geometric.io import read_npz

    data = read_npz(str(files[0]))
    return Graph.of(data.edge_index.numpy(), data.y.numpy(), data.x.numpy())


def _wikics(files: list[Path]) -> Graph:
    # PyG reads this format only inside its dataset class.
    data = json.loads(files[0].read_bytes())
    links = [(node, other) for node, others in enumerate(data["links"]) for other in others]
    return Graph.of(np.array(links).T, data["labels"], np.array(data["features"]))


def _ogb(files: list[Path]) -> Graph:
    # Without `outdated`, importing OGB doesn't go online to check its version.
    sys.modules.setdefault("outdated", None)  # type: ignore[arg-type]
    from ogb.io.read_graph_raw import read_csv_graph_raw

    def column(name: str) -> np.ndarray:
        path = next(file for file in files if file.name == f"{name}.csv.gz")
        return np.loadtxt(path, dtype=np.int64, ndmin=1)

    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        data = read_csv_graph_raw(str(files[0].parent))[0]
    parts = np.zeros(data["num_nodes"])
    for name, part in (("train", TRAIN), ("valid", VAL), ("test", TEST)):
        parts[column(name)] = part
    return Graph.of(data["edge_index"], column("node-label"), data["node_feat"], parts)


def _pickled(files: list[Path]) -> Graph:
    """A PyG `Data` with no split. Its pickle may build PyG's containers and nothing else."""
    import torch
    from torch_geometric.data.data import Data, DataEdgeAttr, DataTensorAttr
    from torch_geometric.data.storage import GlobalStorage

    with torch.serialization.safe_globals([Data, DataEdgeAttr, DataTensorAttr, GlobalStorage]):
        data = torch.load(files[0], map_location="cpu", weights_only=True)
    labels = data.y.numpy()
    return Graph.of(data.edge_index.numpy(), labels, data.x.numpy(), stratified(labels, 10))


_READERS = {"planetoid": _planetoid, "npz": _npz, "wikics": _wikics, "ogb": _ogb}
_READERS |= {"pickled": _pickled, "arrays": lambda files: read_arrays(files[0])}


def read(reader: str, files: list[Path]) -> Graph:
    # The pickles name modules that SciPy has deprecated.
    with warnings.catch_warnings(action="ignore"):
        graph = _READERS[reader](files)
    if graph.features.shape[0] != graph.nodes:
        raise ValueError(f"{graph.nodes} labels for {graph.features.shape[0]} rows of features")
    return graph
