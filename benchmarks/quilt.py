"""Quilt's time against GOODIE's, its memory, and `goodie predict` on a million nodes."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.epochs import clock
from benchmarks.growth import measure
from goodie.data.datasets import DATASETS
from goodie.data.generated import generate
from goodie.data.masks import MASKS
from goodie.methods import METHODS
from goodie.spec.trial import make_trial
from goodie.study.runner import Runner

CASES = [("cora", 0.9999, 3, 20), ("cora", 0.5, 3, 20), ("pubmed", 0.9999, 1, 100)]
PATIENCE = 1.5  # FP is stopped once it has taken this many times as long as quilt


def _trial(name, method, rate, seed=0):
    return make_trial(DATASETS[name], METHODS[method], "node", MASKS["uniform"], rate, seed, {})


def quilt(data, device):
    """Whole trials with their split and mask, uniform mask, and the peak of a whole process."""
    yield "Dataset", "Missing rate", "GOODIE, s", "Quilt, s", "Ratio", "Target"
    Runner(generate(), device).run(_trial("synthetic", "quilt", 0.5))  # pays for the imports
    for name, rate, seeds, target in CASES:
        graph, times = DATASETS[name].load(data), {"goodie": [], "quilt": []}
        for seed in range(seeds):
            for method, seconds in times.items():
                started = clock(device)
                Runner(graph, device).run(_trial(name, method, rate, seed))
                seconds.append(clock(device) - started)
        slow, fast = map(statistics.mean, times.values())
        yield name, rate, f"{slow:.1f}", f"{fast:.2f}", f"{slow / fast:.0f}×", f"{target}×"
    name = "coauthor-physics"
    _, whole, _, peak = measure(device, DATASETS[name].load(data), name, "quilt", 0.5)
    yield name, 0.5, "", f"{whole:.0f}", f"peak {peak:,.0f} MB", "3,000 MB"


def write_tables(folder, nodes, classes):
    """Ten edges a node, 20 numeric columns with 30% gaps, and 10% of the labels."""
    graph, random = generate(nodes, 20, classes, 20, homophily=0.3), np.random.default_rng(0)
    x = random.normal(graph.features.toarray()).round(2)
    table = pd.DataFrame(np.where(random.random(x.shape) < 0.3, np.nan, x)).add_prefix("x")
    table["label"] = pd.Series(graph.labels, dtype="Int64").where(random.random(nodes) < 0.1)
    table.rename_axis("id").reset_index().to_parquet(folder / "nodes.parquet")
    pd.DataFrame(graph.edges.T, columns=["source", "target"]).to_parquet(folder / "edges.parquet")
    return graph.labels


def run_command(folder, words, device, limit=10**5):
    """On the folder's tables and one thread: its seconds, its peak in MB, and its status."""
    files = [f"--{name}={folder / name}.parquet" for name in ("nodes", "edges", "out")]
    command = [sys.executable, "-m", "goodie", *words, *files, f"--device={device}"]
    one_thread, started = os.environ | {"OMP_NUM_THREADS": "1"}, time.perf_counter()
    with subprocess.Popen(command, env=one_thread, stdout=subprocess.DEVNULL) as process:
        (timer := threading.Timer(limit, process.kill)).start()
        _, status, usage = os.wait4(process.pid, 0)
        timer.cancel()
    return time.perf_counter() - started, usage.ru_maxrss / 2**10, status


def _predict(folder, method, device, truth, limit=10**5):
    """The command's seconds, its peak in MB, and how it ended."""
    words = ["predict", "--label=label", f"--method={method}"]
    seconds, peak, status = run_command(folder, words, device, limit)
    if status:
        return seconds, peak, "stopped unfinished" if seconds > limit else "failed"
    out = pd.read_parquet(folder / "out.parquet")
    right = (out["prediction"].astype(int) == truth)[~out["given"]]
    return seconds, peak, f"{right.mean():.1%} right"


def million(data, device):
    """`goodie predict` on synthetic tables, from reading them to writing the answer (Linux)."""
    yield "Method", "Nodes", "Classes", "Seconds", "Peak, MB", "Outcome"
    with tempfile.TemporaryDirectory() as name:
        for nodes, classes in [(20_000, 1000), (100_000, 10), (1_000_000, 10)]:
            truth = write_tables(Path(name), nodes, classes)
            seconds, peak, outcome = _predict(Path(name), "quilt", device, truth)
            yield "quilt", f"{nodes:,}", f"{classes:,}", f"{seconds:.0f}", f"{peak:,.0f}", outcome
        seconds, peak, outcome = _predict(Path(name), "fp", device, truth, PATIENCE * seconds)
        yield "fp", f"{nodes:,}", classes, f"{seconds:.0f}", f"{peak:,.0f}", outcome
