"""The official formats, and downloads from a server on loopback."""

import json
import pickle
import re
import shutil
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
import torch

from benchmarks.arxiv import arxiv_graph
from goodie.data import readers
from goodie.data.datasets import DATASETS
from goodie.data.download import download_folder
from goodie.data.graph import TEST, TRAIN, VAL, Graph
from goodie.errors import UserError
from goodie.spec.dataset import Size
from goodie.study import steps
from tests.helpers import environment, goodie, plan, refused

FEATURES, LABELS = [[0.5, -1], [0, 2], [3, 0], [1, 1]], [0, 1, 1, 0]
WIKICS = json.dumps({"features": FEATURES, "labels": LABELS, "links": [[1, 0], [0, 2], [], []]})
READ_ARXIV = """
from pathlib import Path
from goodie.data.datasets import DATASETS
from goodie.data.readers import read
assert read("ogb", DATASETS["ogbn-arxiv"].source.files(Path())).nodes == 4
"""


def write_arxiv(folder):
    files = {
        "raw/edge": [[0, 1], [1, 0], [2, 1]],
        "raw/node-feat": FEATURES,
        "raw/node-label": LABELS,
        "raw/num-node-list": [4],
        "raw/num-edge-list": [3],
        "split/time/train": [0, 1],
        "split/time/valid": [2],
        "split/time/test": [3],
    }
    for name, rows in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(folder / f"{name}.csv.gz", rows, "%g", ",")


def tiny(name, **expected):
    """The dataset, as if the files above were the published ones."""
    counts = {"structure": "", "size": Size(4, 2, 2, 2), "class_sizes": (2, 2), "split_sizes": ()}
    dataset = DATASETS[name]
    return replace(dataset, source=replace(dataset.source, **counts | expected))


def check_tiny(graph):
    """It stays whole: node 3 is isolated."""
    assert graph.edges.tolist() == [[0, 1], [1, 2]]
    assert (graph.labels.tolist(), graph.features.toarray().tolist()) == (LABELS, FEATURES)


def test_wikics_and_arxiv_are_read_without_writing(tmp_path):
    (tmp_path / "WikiCS" / "raw").mkdir(parents=True)
    (tmp_path / "WikiCS" / "raw" / "data.json").write_text(WIKICS)
    write_arxiv(tmp_path / "ogbn_arxiv")
    before = set(tmp_path.rglob("*"))
    for name in ("wikics", "ogbn-arxiv", "ogbn-arxiv"):
        check_tiny(graph := tiny(name).load(tmp_path))
    assert graph.parts.tolist() == [TRAIN, TRAIN, VAL, TEST]
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("dataset", "words"),
    [
        (
            DATASETS["wikics"],
            r"are \(4, 2, 2, 2\), and the published ones \(11701, 215603",
        ),
        (DATASETS["ogbn-arxiv"], r"published ones \(169343, 1157799, 128, 40\)"),
        (tiny("wikics", class_sizes=(1, 3)), "class sizes"),
        (tiny("ogbn-arxiv", split_sizes=(1, 2, 1)), r"split sizes are \(2, 1, 1\)"),
        (tiny("ogbn-arxiv", structure="0123"), "edges or labels"),
    ],
)
def test_another_graph_in_the_right_format_is_refused(dataset, words, tmp_path):
    (tmp_path / "WikiCS" / "raw").mkdir(parents=True)
    (tmp_path / "WikiCS" / "raw" / "data.json").write_text(WIKICS)
    write_arxiv(tmp_path / "ogbn_arxiv")
    with pytest.raises(UserError, match=words):
        dataset.load(tmp_path)


def test_the_checks_pass_the_real_edges_and_labels_of_wikics_and_arxiv(data, monkeypatch):
    nodes, edges = (pd.read_csv(data / f"wikics-structure/{n}.csv.gz") for n in ("nodes", "edges"))
    wikics = Graph.of(edges.to_numpy().T, nodes["label"], np.ones((len(nodes), 300)))
    for name, graph in (("wikics", wikics), ("ogbn-arxiv", arxiv_graph(data))):
        monkeypatch.setattr(readers, "read", lambda *_, graph=graph: graph)
        assert DATASETS[name].source._parse(data) is graph


@pytest.mark.parametrize(("code", "asks"), [("import ogb", True), (READ_ARXIV, False)])
def test_reading_arxiv_never_asks_for_ogbs_version(code, asks, tmp_path):
    """A stand-in takes the place of the library that would go online."""
    write_arxiv(tmp_path / "ogbn_arxiv")
    (tmp_path / "outdated.py").write_text("def check_outdated(*_): open('asked', 'w').close()")
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment(), check=True)
    assert (tmp_path / "asked").exists() == asks


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, missing = web.answer(self.path)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body) + missing))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    web = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=web.serve_forever, args=[0.01], daemon=True).start()
    yield web
    web.shutdown()
    web.server_close()


def served(name, port, file=""):
    dataset = DATASETS[name] if DATASETS[name].published else tiny(name)
    return replace(dataset, source=replace(dataset.source, url=f"http://127.0.0.1:{port}{file}"))


def downloaded():
    return [path.name for path in download_folder().iterdir() if path.suffix != ".lock"]


@pytest.mark.parametrize("name", ["wikics", "ogbn-arxiv"])
@pytest.mark.parametrize("fault", ["cut off", "short", "error page", "not found"])
def test_a_bad_download_is_never_taken_for_data(name, fault, server, tmp_path):
    write_arxiv(tmp_path / "arxiv")
    shutil.make_archive(tmp_path / "arxiv", "zip", tmp_path, "arxiv")
    body = WIKICS.encode() if name == "wikics" else (tmp_path / "arxiv.zip").read_bytes()
    dataset = served(name, server.server_port, "" if name == "wikics" else "/arxiv.zip")
    server.answer = lambda _: {
        "cut off": (200, body[:50], len(body) - 50),
        "short": (200, body[:50], 0),
        "error page": (200, b"<html>Please log in</html>", 0),
        "not found": (404, body, 0),
    }[fault]
    with pytest.raises(UserError, match=r"download from .* failed.*--data"):
        dataset.load()
    assert downloaded() == []

    server.answer = lambda _: (200, body, 0)
    check_tiny(dataset.load())
    server.answer = lambda _: (500, b"", 0)
    check_tiny(dataset.load())  # from the cache


def test_an_unreachable_server():
    with socket.socket() as closed, pytest.raises(UserError, match="failed"):
        closed.bind(("127.0.0.1", 0))
        served("cora", closed.getsockname()[1]).load()
    assert downloaded() == []


def test_cora_by_download_is_cora(server, data):
    server.answer = lambda path: (200, (data / "Cora" / "raw" / path[1:]).read_bytes(), 0)
    assert (
        served("cora", server.server_port).load().fingerprint
        == DATASETS["cora"].load(data).fingerprint
    )


@pytest.mark.parametrize("content", [b"", b"<html>", "citeseer"])
def test_a_damaged_file_is_named(content, data, tmp_path):
    shutil.copytree(data / "Cora", tmp_path / "Cora", copy_function=shutil.copyfile)
    if content == "citeseer":
        content = (data / "CiteSeer" / "raw" / "ind.citeseer.graph").read_bytes()
    (tmp_path / "Cora" / "raw" / "ind.cora.graph").write_bytes(content)
    result = goodie(
        "run", "--dataset", "cora", "--method", "lp", "--data", tmp_path, "--out", tmp_path / "out"
    )
    refused(result, "damaged", tmp_path / "Cora")
    assert not (tmp_path / "out").exists()


@pytest.mark.filterwarnings("ignore")
def test_pubmed_with_all_its_digits_is_the_committed_pubmed(data, tmp_path):
    """The official values are stood in for by undoing the rounding at random."""
    raw = (
        shutil.copytree(data / "PubMed", tmp_path / "PubMed", copy_function=shutil.copyfile) / "raw"
    )
    x = pickle.loads((raw / "ind.pubmed.allx").read_bytes(), encoding="latin1")
    last_digit = 10 ** (np.floor(np.log10(x.data)) - 5)
    x.data += last_digit * np.random.default_rng(0).uniform(-0.5, 0.5, x.nnz)
    (raw / "ind.pubmed.allx").write_bytes(pickle.dumps(x))
    (study := tmp_path / "mine.yaml").write_text("datasets: pubmed\nmethods: lp\n")

    def planned():
        return plan(study, tmp_path / "out", data=tmp_path, reuse="measured")

    steps.prepare(planned().request, "pubmed")
    committed, own = planned().fingerprints("pubmed")
    assert (committed, planned().pending) == ("7359aa939adc556c", [])

    # The first release keyed the records of the official files by their own hash.
    trial = planned().selected[0]
    older = planned().record(trial) | {"key": trial.key(own), "fingerprint": own}
    planned().store.put(older)
    assert plan(study, tmp_path / "out").record(trial) == older

    x.data[0] += 0.01
    (raw / "ind.pubmed.allx").write_bytes(pickle.dumps(x))
    assert len(planned().pending) == 10


@pytest.mark.parametrize(
    "name", ["actor", "chameleon", "minesweeper", "tolokers", "air", "electric"]
)
def test_a_graph_with_ten_splits_downloads_as_declared(name, server, data):
    dataset = DATASETS[name]
    assert re.search(r"/raw/[0-9a-f]{7}/", dataset.source.url)  # a commit, and not a branch
    server.answer = lambda path: (200, (data / dataset.title / "raw" / path[1:]).read_bytes(), 0)
    graph = served(name, server.server_port).load()
    assert (graph.size, graph.fingerprint) == (dataset.size, dataset.published)
    assert len(np.unique(graph.parts, axis=0)) == 10
    assert graph.parts.all()


def test_a_pickle_that_would_run_code_is_refused(tmp_path):
    class Sly:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    (tmp_path / "Air" / "raw").mkdir(parents=True)
    torch.save(Sly(), tmp_path / "Air" / "raw" / "air.pt")
    with pytest.raises(UserError, match="damaged"):
        DATASETS["air"].load(tmp_path)
    assert not (tmp_path / "ran").exists()
