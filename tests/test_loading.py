"""The official formats, and downloads from a server on loopback."""

import json
import shutil
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from goodie.data.catalog import DATASETS
from goodie.data.graph import TEST, TRAIN, VAL
from goodie.data.load import download_folder, load
from goodie.errors import UserError
from tests.helpers import goodie, refused

FEATURES, LABELS = [[0.5, -1], [0, 2], [3, 0], [1, 1]], [0, 1, 1, 0]
WIKICS = json.dumps({"features": FEATURES, "labels": LABELS, "links": [[1, 0], [0, 2], [], []]})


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


def check_tiny(graph):
    """It stays whole: node 3 is isolated."""
    assert graph.edges.tolist() == [[0, 1], [1, 2]]
    assert (graph.labels.tolist(), graph.features.toarray().tolist()) == (LABELS, FEATURES)


def test_wikics_and_arxiv_are_read_without_writing(tmp_path):
    (tmp_path / "WikiCS" / "raw").mkdir(parents=True)
    (tmp_path / "WikiCS" / "raw" / "data.json").write_text(WIKICS)
    write_arxiv(tmp_path / "ogbn_arxiv")
    before, threads = set(tmp_path.rglob("*")), threading.active_count()
    for name in ("wikics", "ogbn-arxiv", "ogbn-arxiv"):
        check_tiny(graph := load(DATASETS[name], tmp_path))
    assert graph.parts.tolist() == [TRAIN, TRAIN, VAL, TEST]
    assert set(tmp_path.rglob("*")) == before
    assert not any("check_outdated" in thread.name for thread in threading.enumerate()[threads:])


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
    dataset = DATASETS[name]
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
        load(dataset)
    assert downloaded() == []

    server.answer = lambda _: (200, body, 0)
    check_tiny(load(dataset))
    server.answer = lambda _: (500, b"", 0)
    check_tiny(load(dataset))  # from the cache


def test_an_unreachable_server():
    with socket.socket() as closed, pytest.raises(UserError, match="failed"):
        closed.bind(("127.0.0.1", 0))
        load(served("cora", closed.getsockname()[1]))
    assert downloaded() == []


def test_cora_by_download_is_cora(server, data):
    server.answer = lambda path: (200, (data / "Cora" / "raw" / path[1:]).read_bytes(), 0)
    assert (
        load(served("cora", server.server_port)).fingerprint
        == load(DATASETS["cora"], data).fingerprint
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
