"""Check a CUDA card in eight minutes: run the CUDA tests, and time trials against the CPU.

Of goodie's libraries it needs only torch, PyG, pandas and scikit-learn, and it needs no network.
"""

import argparse
import json
import math
import os
import sys
import time
from contextlib import suppress
from functools import cache
from itertools import product
from multiprocessing import TimeoutError as OutOfTime
from multiprocessing import get_context
from operator import truediv
from pathlib import Path
from unittest.mock import patch

import torch

from benchmarks.agreement import CHECKS
from benchmarks.epochs import clock, short_trial
from goodie import allocator
from goodie.data.datasets import DATASETS
from goodie.data.generated import generate
from goodie.errors import UserError, is_out_of_memory
from goodie.ops import products
from goodie.records import provenance
from goodie.study.runner import Runner, hardware
from goodie.tasks.node import NodeLoss
from goodie.training.device import pick_device

CPU = torch.device("cpu")
GRAPHS, METHODS = (
    ("cora", "pubmed"),
    ("quilt", "fp", "resgnn", "gcnmf", "goodie"),
)  # the quick ones first
JOBS = (1, 2, 3, 4)
RATE, EPOCHS = 0.5, 50
SECONDS = 450  # what is unfinished by then reads "not measured"


@cache
def _graph(name, data):
    """The real one out of `data`, or else a synthetic one of its size."""
    if data:
        return DATASETS[name].load(data)
    size = DATASETS[name].size
    return generate(size.nodes, size.features, degree=2 * round(size.edges / size.nodes))


def _run(name, method, data, device):
    trial = short_trial(DATASETS[name], method, RATE, EPOCHS * (method != "quilt"))
    return Runner(_graph(name, data), device).run(trial)[0]


def _start_worker(barrier):
    global _together
    _together = barrier
    torch.set_num_threads(1)


def _loops(name, method, data, device):
    """The epochs' seconds without and with the replays and the pieces of long rows."""
    _run(name, method, data, device)
    with patch.object(NodeLoss, "replayable", False), patch.object(products, "GPU_ROW", math.inf):
        untuned = _run(name, method, data, device)["train_seconds"]
    return untuned, _run(name, method, data, device)["train_seconds"]


def _timed(name, method, data, device, takes_part):
    """A whole trial, with its mask and propagation. The workers start theirs together."""
    _graph(name, data)
    _run("synthetic", method, None, device)  # pays for imports, and for loading kernels
    if device.type == "cuda":
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats(device)
    _together.wait()
    if not takes_part:
        return None
    started = clock(device)
    record = _run(name, method, data, device)
    return {
        "seconds": round(clock(device) - started, 3),
        "loop_seconds": record["train_seconds"],
        "card_mb": torch.cuda.max_memory_reserved(device) >> 20 if device.type == "cuda" else None,
    }


def run_tests(device, deadline):
    found = {"passed": 0, "failed": {}, "not run": 0}
    for name, check in CHECKS.items():
        if time.monotonic() > deadline:
            found["not run"] += 1
            continue
        try:
            check(device)
            found["passed"] += 1
        except Exception as error:
            found["failed"][name] = f"{type(error).__name__}: {' '.join(str(error).split())}"[:300]
            print(f"FAILED {name}: {found['failed'][name]}", flush=True)
    return found


def measure(device, data, deadline):
    """One thing at a time, since a CPU that is timed beside other work flatters the card."""
    tests = run_tests(device, deadline)
    cases, seats = list(product(GRAPHS, METHODS)), range(max(JOBS))
    trials = [{"graph": name, "method": method, "cpu": None, "jobs": {}} for name, method in cases]

    def in_workers(function, work):
        return pool.starmap_async(function, work, 1).get(max(0, deadline - time.monotonic()))

    def slowest(case, place, jobs):
        each = in_workers(_timed, [(*case, data, place, seat < jobs) for seat in seats])
        return max(filter(None, each), key=lambda one: one["seconds"])

    os.environ.update(allocator.GLIBC | allocator.TORCH | {"OMP_NUM_THREADS": "1"})  # as in a job
    context = get_context("spawn")
    pool = context.Pool(len(seats), _start_worker, [context.Barrier(len(seats))])
    with pool, suppress(OutOfTime):
        for trial, case in zip(trials, cases, strict=True):
            for jobs in JOBS:
                try:
                    trial["jobs"][str(jobs)] = slowest(case, device, jobs)
                except RuntimeError as error:
                    if not is_out_of_memory(error):
                        raise
                    print(f"{jobs} jobs of {case[1]} on {case[0]} don't fit the card.", flush=True)
            if case[1] != "quilt":
                (trial["loops"],) = in_workers(_loops, [(*case, data, device)])
            trial["cpu"] = slowest(case, CPU, 1)
    return {"tests": tests, "trials": trials}


def rows(results):
    """Seconds for a trial. With several jobs, that is the time until all end, over their number."""
    yield (
        "Graph",
        "Method",
        "CPU core",
        *(f"{n} job{'s' * (n > 1)}" for n in JOBS),
        "Best ratio",
        "Tuning's gain",
    )
    for trial in results["trials"]:
        cpu = trial["cpu"] and trial["cpu"]["seconds"]
        card = [(one := trial["jobs"].get(str(n))) and one["seconds"] / n for n in JOBS]
        times = [f"{seconds:.2f}" if seconds else "not measured" for seconds in (cpu, *card)]
        ratio = f"{cpu / min(filter(None, card)):.1f}×" if cpu and any(card) else ""
        gain = "{:.1f}×".format(truediv(*trial["loops"])) if "loops" in trial else ""
        title = DATASETS[trial["graph"]].title
        title = f"synthetic, of {title}'s size" if results["synthetic"] else title
        yield title, trial["method"], *times, ratio, gain


def main(arguments=None):
    deadline = time.monotonic() + SECONDS
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda, cuda:N, or cpu to rehearse")
    parser.add_argument("--data", type=Path, help="time Cora and PubMed, not synthetic graphs")
    parser.add_argument("--out", type=Path, default=Path("gpu.json"))
    given = parser.parse_args(arguments)
    try:
        device = pick_device(given.device)
        for name in GRAPHS:
            _graph(name, given.data)
        given.out.touch()  # a wrong path fails now, and not after eight minutes
    except (UserError, OSError) as error:
        parser.error(str(error))
    torch.set_num_threads(1)
    results = {
        "device": hardware(device),
        "processor": provenance.processor(),
        "cores": os.cpu_count(),
        "versions": provenance.versions(),
        "synthetic": not given.data,
    }
    print(f"{results['device']}; {results['versions']}", flush=True)
    results |= measure(device, given.data, deadline)
    given.out.write_text(json.dumps(results, indent=1) + "\n")

    header, *body = rows(results)
    for row in (header, ["---"] * len(header), *body):
        print(f"| {' | '.join(row)} |")
    passed, failed, skipped = results["tests"].values()
    print(f"Tests: {passed} passed, {len(failed)} failed, {skipped} not run. Wrote {given.out}.")
    return int(bool(failed or skipped))


if __name__ == "__main__":
    sys.exit(main())
