"""An epoch and a whole trial against the plain PyG version."""

import statistics
import time
from itertools import pairwise

import torch

from benchmarks import plain
from goodie.data.datasets import DATASETS
from goodie.data.masks import MASKS
from goodie.methods import METHODS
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
            problem, slow, fast = runner.data(trial).problem, [], []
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
            problem = Runner(graph, device).data(trial).problem
            _plain_epochs(getattr(plain, method)(problem, trial.settings), problem, trial.settings)
            before, after = clock(device) - between, between - started
            yield method, rate, f"{before:.1f}", f"{after:.2f}", f"{before / after:.1f}×"
