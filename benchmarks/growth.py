"""Peak memory, and how it and the time grow with the graph. Each case has a process of its own."""

import os
import resource
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import torch

from benchmarks.epochs import clock, short_trial, tuned_epochs
from goodie import allocator
from goodie.data.datasets import DATASETS
from goodie.data.generated import generate
from goodie.data.graph import Graph
from goodie.study.runner import Runner


def _peak_megabytes(device):
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device) / 2**20
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def _measure(device, graph: Graph, name, method, rate, epochs, store, changes):
    torch.set_num_threads(1)
    Runner(generate(), device).run(short_trial(DATASETS["synthetic"], "goodie", 0.5, 1))
    trial = short_trial(DATASETS[name], method, rate, epochs, **changes)  # it can't be pickled
    idle, started = _peak_megabytes(device), clock(device)
    each = tuned_epochs(Runner(graph, device, store), trial)
    return statistics.median(each or [0]), clock(device) - started, idle, _peak_megabytes(device)


def measure(device, graph, name, method, rate, epochs=None, store=None, **changes):
    """Seconds for an epoch and for the trial, and the peak megabytes before it and with it."""
    os.environ.update(allocator.GLIBC | allocator.TORCH)  # as in a study's jobs
    # A child of the small fork server doesn't inherit this process's peak.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        given = (device, graph, name, method, rate, epochs, store, changes)
        return pool.submit(_measure, *given).result()


def growth(data, device):
    """A trial of 20 epochs on a synthetic graph and on one ten times the size, uniform 0.5."""
    yield "Method", "Nodes", "Epoch, ms", "Trial, s", "Added memory, MB"
    cases = [("fp", {}, 30_000), ("goodie", {"contrast": "scaled"}, 30_000)]
    cases += [("goodie", {"contrast": "exact"}, 2500)]
    for method, changes, nodes in cases:
        name, rows = " ".join([method, *changes.values()]), []
        for size in (nodes, 10 * nodes):
            graph = generate(size)
            epoch, whole, idle, peak = measure(
                device, graph, "synthetic", method, 0.5, 20, **changes
            )
            rows.append((1000 * epoch, whole, max(peak - idle, 1)))
            yield name, f"{size:,}", *(f"{value:,.1f}" for value in rows[-1])
        yield name, "10×", *(f"{large / small:.1f}×" for small, large in zip(*rows, strict=True))


def memory(data, device):
    """The peak of a whole process that trains a few epochs, uniform mask."""
    yield "Dataset", "Method", "Missing rate", "Peak, MB", "Trial, s"
    heavy = ("mlp", "gcn", "gcn-nm", "gcnmf", "pagnn", "gcn-lpa", "correct-smooth", "fp", "goodie")
    cases = {
        ("pubmed", 0.9999): ["goodie"],
        ("coauthor-cs", 0.995): ["pcfi", "fisf"],
        ("coauthor-physics", 0.5): heavy,
    }
    for (name, rate), methods in cases.items():
        graph = DATASETS[name].load(data)
        for method in methods:
            _, whole, _, peak = measure(device, graph, name, method, rate, 3)
            yield name, method, rate, f"{peak:,.0f}", f"{whole:.0f}"
