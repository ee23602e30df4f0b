"""An epoch and a whole trial against the plain PyG version, and PseudoCon against a product."""

import statistics
import time
from itertools import pairwise

import torch

from benchmarks import plain
from goodie.data.datasets import DATASETS
from goodie.data.masks import MASKS
from goodie.methods import METHODS
from goodie.ops.contrast import PseudoCon
from goodie.ops.products import matmul
from goodie.spec.trial import make_trial
from goodie.study.runner import Runner
from goodie.training.loop import isolated, on_epoch

ROUNDS = 3  # the two versions take turns, so that a busy spell slows both
MUST_REACH = {"goodie": (7, 5, 5), "fp": (18, 3.5, 3.5)}


def clock(device):
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter()


def short_trial(dataset, method, rate, epochs, **changes):
    limits = {"max_epochs": epochs, "patience": epochs} if epochs else {}
    return make_trial(dataset, METHODS[method], "node", MASKS["uniform"], rate, 0, limits | changes)


def _each_epoch(device, train):
    ends = []
    train(lambda epoch: ends.append(clock(device)))
    return [end - start for start, end in pairwise(ends[2:])]


def tuned_epochs(runner, trial):
    """The seconds of each epoch after the first few."""

    def train(note):
        token = on_epoch.set(note)
        runner.run(trial)
        on_epoch.reset(token)

    return _each_epoch(runner.device, train)


def _plain_epochs(model, problem, settings):
    with isolated(0, problem.device):  # it too is spared slow denormals
        return _each_epoch(problem.device, lambda note: plain.train(model, problem, settings, note))


def epochs(data, device):
    """One epoch on Cora, uniform mask, validation included."""
    runner = Runner(DATASETS["cora"].load(data), device)
    yield "Method", "Missing rate", "Plain, ms", "Tuned, ms", "Ratio", "Target"
    for method, targets in MUST_REACH.items():
        for rate, target in zip((0.9999, 0.5, 0.0), targets, strict=True):
            trial = short_trial(DATASETS["cora"], method, rate, 40)
            problem, slow, fast = runner.exam(trial).problem, [], []
            model = getattr(plain, method)(problem, trial.settings)
            for _ in range(ROUNDS):
                slow += _plain_epochs(model, problem, {**trial.settings, "max_epochs": 12})
                fast += tuned_epochs(runner, trial)
            before, after = (1000 * statistics.median(times) for times in (slow, fast))
            yield (
                method,
                rate,
                f"{before:.1f}",
                f"{after:.2f}",
                f"{before / after:.1f}×",
                f"{target}×",
            )


def trials(data, device):
    """A whole trial of 100 epochs on Cora with its mask and propagation, uniform mask."""
    graph = DATASETS["cora"].load(data)
    yield "Method", "Missing rate", "Plain, s", "Tuned, s", "Ratio"
    for method in MUST_REACH:
        for rate in (0.9999, 0.5):
            trial, started = short_trial(DATASETS["cora"], method, rate, 100), clock(device)
            Runner(graph, device).run(trial)
            between = clock(device)
            problem = Runner(graph, device).exam(trial).problem
            _plain_epochs(getattr(plain, method)(problem, trial.settings), problem, trial.settings)
            before, after = clock(device) - between, between - started
            yield method, rate, f"{before:.1f}", f"{after:.2f}", f"{before / after:.1f}×"


def pseudocon(data, device):
    """Exact PseudoCon with its gradient, on PubMed's labels and 64 live units."""
    labels = torch.as_tensor(DATASETS["pubmed"].load(data).labels, device=device)
    nodes, square = len(labels), torch.rand(2048, 2048, device=device)
    z = torch.randn(nodes, 64, device=device).relu().requires_grad_()
    loss = PseudoCon(labels, torch.rand(nodes, device=device), 0.01)
    # The products that it runs: half of the similarities twice, and the gradient.
    work = {
        "PseudoCon": (4 * 64 * nodes**2, lambda: loss(z).backward()),
        "torch.mm": (2 * 2048**3, lambda: square @ square),
        "goodie's product kernel": (2 * 2048**3, lambda: matmul(square, square)),
    }
    rates = dict.fromkeys(work, 0)
    with isolated(0, device):
        for name, (operations, run) in [*work.items()] * ROUNDS:
            started = clock(device)
            run()
            rates[name] = max(rates[name], operations / (clock(device) - started) / 1e9)
    yield "Work", "GFLOP/s", "PseudoCon's share", "Target"
    for name, rate in rates.items():
        is_product = name != "PseudoCon"
        yield (
            name,
            f"{rate:.0f}",
            f"{rates['PseudoCon'] / rate:.0%}" * is_product,
            "55%" * is_product,
        )
